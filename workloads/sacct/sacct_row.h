// From a row of sacct's text to a record.
#pragma once

#include "workloads/sacct/sacct_cells.h"

struct sacct_row {
    const char *cells[SACCT_COLUMNS]; // NULL for a column that the file lacks
    size_t line;
    struct notation notation;
};

// For the row of a header, which begins another output.
bool sacct_begin_dump(struct sacct *sacct, const struct sacct_row *header, struct error *error);
bool sacct_add_row(struct sacct *sacct, const struct sacct_row *row, struct error *error);
