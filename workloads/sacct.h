// What the readers of sacct's text and of its JSON share.
#pragma once

#include "workloads/trace.h"

#define SACCT_COMMAND                                                                              \
    "sacct -a -X -D -P -S now-30days "                                                             \
    "--format=JobID,User,Partition,State,Submit,Eligible,Start,End,Elapsed,Timelimit,NNodes,"      \
    "ReqTRES,AllocTRES"

// A job's record. Amounts are its totals. What is not known is -1, or NULL.
struct sacct_record {
    size_t line;
    const char *id, *user, *partition, *gpu_model;
    int64_t submit, eligible, start, end, elapsed, limit;
    int64_t cpus, memory, gpus, nodes;
    bool is_running, has_shards;
};

struct sacct {
    struct trace *trace;
    struct intern seen; // ids with their starts
    size_t running;
};

struct sacct_record sacct_blank(size_t line);
bool sacct_add(struct sacct *sacct, const struct sacct_record *record, struct error *error);
void sacct_finish(struct sacct *sacct);

// The columns of the text forms.
enum sacct_column {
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
    SACCT_USER,
    SACCT_PARTITION,
    SACCT_STATE,
    SACCT_EXIT_CODE,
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
bool sacct_cell_fits(enum sacct_column column, const char *cell);

// `cells` has NULL for a column that the file lacks.
bool sacct_check_columns(const struct sacct *sacct, const char *const *cells, size_t line,
                         struct error *error);
bool sacct_add_row(struct sacct *sacct, const char *const *cells, size_t line, struct error *error);
