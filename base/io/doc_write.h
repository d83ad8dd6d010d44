// Writes a tree as YAML that reads back as the same tree.
#pragma once

#include "base/io/doc.h"

// Returns the YAML, without a last line end; the caller frees it. Returns NULL with an error if the
// tree has text that is not UTF-8.
//
// The top `block_depth` levels get a line for each item, and deeper ones are written inline. With
// 0, the whole tree is one line.
char *doc_to_yaml(const struct doc *doc, size_t block_depth, struct error *error);
