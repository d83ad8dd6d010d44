// Reads YAML, and therefore also JSON, into a tree.
#pragma once

#include "base/io/doc.h"

// Reads a text that holds at most one document. `start` is where the text begins; if its line is 0,
// the tree's origins have no lines either.
//
// An empty text or `null` gives a NULL tree, and an item whose value is `null` is left out. The
// tree lives in `arena`, and borrows `start.source`.
bool doc_read(const char *text, struct origin start, struct arena *arena, const struct doc **root,
              struct error *error);

// Whether YAML reads this word as null when it is not quoted.
bool doc_is_null_word(const char *text);
