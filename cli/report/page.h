// Writes the report as one HTML page, which needs no other file and runs no script.
#pragma once

#include "cli/report/plot.h"
#include "cli/summary/sheet.h"

struct page {
    const struct sheet *sheet;
    struct gallery *gallery;
    const char *warnings; // one to a line; may be empty
    const char *scenario; // YAML; may be empty
    const char *date;     // on which the report is drawn
};

// The caller checks the file for errors.
void page_write(const struct page *page, FILE *file);
