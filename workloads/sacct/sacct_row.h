// Turns a row of sacct's text, already split into cells, into a record.
#pragma once

#include "workloads/sacct/sacct_cells.h"

struct sacct_row {
    const char *cells[SACCT_COLUMN_COUNT]; // NULL for a column that the file lacks
    size_t line;
    struct notation notation;
};

// Begins another export. Fails if its columns are too few to make jobs of. Of the header's cells it
// only matters which are NULL.
bool sacct_begin_export(struct sacct *sacct, const struct sacct_row *header, struct error *error);

// Adds the record of a job's row. The row of a job step is only counted.
bool sacct_add_row(struct sacct *sacct, const struct sacct_row *row, struct error *error);
