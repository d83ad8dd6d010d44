// Writes the report as one HTML page that needs no other file, and runs no script.
#pragma once

#include "cli/report/plot.h"
#include "cli/summary/sheet.h"

// `warnings` has one to a line; `scenario` is YAML. Either may be empty.
void page_write(const struct sheet *sheet, const struct gallery *gallery, const char *warnings,
                const char *scenario, FILE *file);
