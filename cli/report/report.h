// Draws a result folder's report from the files in it.
#pragma once

#include "base/io/folder.h"
#include "base/util/warnings.h"

// A saved scenario starts with this and the name that the user gave it, which the page shows.
#define REPORT_SOURCE_MARK "# From "

// Fails unless the folder has a summary that a report can be drawn of.
bool report_check(const char *path, struct error *error);

// Adds report.html, and in plots/ each plot with its data and script. Without gnuplot it leaves
// out the pictures alone, and warns.
bool report_write(struct folder *folder, struct warnings *warnings, struct error *error);
