// The columns of sacct's text, and what their cells mean.
#pragma once

#include "workloads/sacct.h"

enum sacct_column {
    // The titles of these tell sacct's output from other tables.
    SACCT_ID,
    SACCT_RAW_ID,
    SACCT_ALLOC_TRES,
    SACCT_REQ_TRES,
    SACCT_ALLOC_CPUS,
    SACCT_CPUS,
    SACCT_NODES,
    SACCT_LIMIT,
    SACCT_RAW_LIMIT,
    SACCT_REQ_CPUS,
    SACCT_ALLOC_NODES,
    SACCT_REQ_NODES,
    SACCT_REQ_MEMORY,
    SACCT_ALLOC_GRES,
    SACCT_REQ_GRES,

    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_RAW_ELAPSED,
    SACCT_SUSPENDED,
    SACCT_USER,
    SACCT_CLUSTER,
    SACCT_STATE,
    SACCT_EXIT_CODE,

    // These may hold a comma.
    SACCT_PARTITION,
    SACCT_NODE_LIST,

    // These may hold anything at all.
    SACCT_NAME,
    SACCT_CONSTRAINTS,
    SACCT_SUBMIT_LINE,
    SACCT_COMMENT,
    SACCT_ADMIN_COMMENT,
    SACCT_WORK_DIR,
    SACCT_COLUMNS,
};

extern const char *const SACCT_TITLES[SACCT_COLUMNS];

struct sacct_row {
    const char *cells[SACCT_COLUMNS]; // NULL for a column that the file lacks
    size_t line;
    struct notation notation;
};

// Whether the cell could stand in that column.
bool sacct_cell_fits(const struct sacct_row *row, enum sacct_column column, const char *cell);

// For the row of a header, which begins another output.
bool sacct_begin_dump(struct sacct *sacct, const struct sacct_row *header, struct error *error);
bool sacct_add_row(struct sacct *sacct, const struct sacct_row *row, struct error *error);
