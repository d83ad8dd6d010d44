// Writes the report as one HTML page, which needs no other file and runs no script.
#pragma once

#include "cli/report/plot.h"
#include "cli/summary/sheet.h"

// `warnings` has one warning to a line, and `scenario` is YAML. Either may be empty. The caller
// checks the file for errors.
void page_write(const struct sheet *sheet, const struct gallery *gallery, const char *warnings,
                const char *scenario, FILE *file);
