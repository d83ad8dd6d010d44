// The columns of sacct's text, and what their cells mean.
#pragma once

#include "workloads/sacct/sacct.h"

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

// Whether the cell could stand in that column.
bool sacct_cell_fits(enum sacct_column column, const char *cell, const struct notation *notation);

// The functions below take NULL for the cell of a column that the file lacks.

bool sacct_cell_is_unknown(const char *cell);
bool sacct_cell_is_cut(const char *cell);

// Each gives -1 if the cell is of another kind, or says that it is unknown.
int64_t sacct_cell_count(const char *cell);
int64_t sacct_cell_bare_number(const char *cell); // in millionths
int64_t sacct_cell_duration(const char *cell);
int64_t sacct_cell_date(const char *cell, const struct notation *notation);
int64_t sacct_cell_memory(const char *cell,
                          const struct tres *tres); // of ReqMem, for the whole job

struct tres sacct_cell_tres(struct sacct *sacct, const char *list);
