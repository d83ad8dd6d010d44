// The columns of sacct that Headroom knows, and what each of them holds.
#pragma once

#include "workloads/sacct/sacct.h"

// The order decides only which of a row's bad cells is reported.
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
    SACCT_SUSPENDED,
    SACCT_USER,
    SACCT_ACCOUNT,
    SACCT_QOS,
    SACCT_RESERVATION,
    SACCT_CLUSTER,
    SACCT_STATE,
    SACCT_EXIT_CODE,
    SACCT_PARTITION,
    SACCT_NODE_LIST,
    SACCT_NAME,
    SACCT_CONSTRAINTS,
    SACCT_SUBMIT_LINE,
    SACCT_COMMENT,
    SACCT_ADMIN_COMMENT,
    SACCT_WORK_DIR,
    SACCT_COLUMN_COUNT,
};

// What a column's cells look like.
enum sacct_cell_type {
    CELL_NAME,      // any text without a delimiter in it
    CELL_NAME_LIST, // may hold commas and spaces
    CELL_FREE_TEXT, // may hold anything at all, even the delimiter
    CELL_CODE,      // starts with a digit, as in 24_3.batch or 0:15
    CELL_STATE,     // COMPLETED, or CANCELLED by 2002
    CELL_COUNT,     // 4, or 1.50K
    CELL_MEMORY,    // 16G, or 4000Mc
    CELL_TRES,      // cpu=4,mem=16G
    CELL_GRES,      // gpu:2
    CELL_DATE,
    CELL_DURATION,
};

struct sacct_column_info {
    const char *title; // in lower case
    enum sacct_cell_type type;
    bool is_distinctive; // other tables rarely have this title, so it helps to recognise sacct's

    // A text or a date that goes into the record as it stands needs only these, and no code.
    size_t member;        // its offset in struct sacct_record; 0 if it is not stored this way
    const char *json_key; // its path in a job of sacct --json; set whenever `member` is
    bool may_be_unknown;  // a text such as None means that there is no value
    bool is_job_field;    // the text becomes `field` of the job
    enum field field;
};

extern const struct sacct_column_info SACCT_COLUMNS[SACCT_COLUMN_COUNT];

static inline bool sacct_column_stores_date(const struct sacct_column_info *column)
{
    return column->member != 0 && column->type == CELL_DATE;
}

static inline bool sacct_column_stores_text(const struct sacct_column_info *column)
{
    return column->member != 0 && column->type != CELL_DATE;
}

// The member of the record in which a column is stored.
static inline int64_t *sacct_record_date(struct sacct_record *record,
                                         const struct sacct_column_info *column)
{
    return (int64_t *)((char *)record + column->member);
}

static inline const char **sacct_record_text(struct sacct_record *record,
                                             const struct sacct_column_info *column)
{
    return (const char **)((char *)record + column->member);
}
