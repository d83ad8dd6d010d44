// Reads YAML, and so JSON, into a tree.
#pragma once

#include "base/io/doc.h"

// `start` is where the text begins; if its line is 0, the tree's origins have no lines either.
// An empty text, or `null`, gives a NULL tree, and a key whose value is `null` is left out.
// The tree lives in `arena`, and borrows `start.source`.
bool doc_read(const char *text, struct origin start, struct arena *arena, const struct doc **root,
              struct error *error);

// Whether YAML takes this, when it is not quoted, for no value at all.
bool doc_is_null_word(const char *text);
