// Draws the report of a result folder. It uses only the files in the folder, so a report can be
// drawn later, or on another machine.
#pragma once

#include "base/io/folder.h"
#include "base/util/warnings.h"

// The first line of a saved scenario is this mark and the scenario's name, which the page shows.
#define REPORT_SOURCE_MARK "# From "

// Fails unless the folder at `path` has a summary from which a report can be drawn.
bool report_check(const char *path, struct error *error);

// Adds report.html to the folder, and in plots/ each plot's picture, data and script. These replace
// any earlier report. Without gnuplot it warns, and leaves out only the pictures.
bool report_write(struct folder *folder, struct warnings *warnings, struct error *error);
