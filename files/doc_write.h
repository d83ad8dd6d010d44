// Writes a tree as YAML that reads back as the same tree.
#pragma once

#include <stdio.h>

#include "files/doc.h"

// Parts deeper than `open_depth` are written on one line: with 0, all of it. Fails on text that is
// not UTF-8; the caller checks the file for write errors.
bool doc_write(const struct doc *doc, size_t open_depth, FILE *file, struct error *error);
