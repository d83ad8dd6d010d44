// Writes a tree as YAML that reads back as the same tree.
#pragma once

#include "base/io/doc.h"

// Parts deeper than `open_depth` are written on one line: with 0, all of it. There is no last line
// end. The caller frees the text; it is NULL, with an error, if the tree is not all UTF-8.
char *doc_yaml(const struct doc *doc, size_t open_depth, struct error *error);
