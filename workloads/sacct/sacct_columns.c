// To read another column, give it a name in enum sacct_column and a row here. A text or a date also
// needs its member in struct sacct_record. Both readers, of text and of JSON, then fill it in.
#include "workloads/sacct/sacct_columns.h"

#include <stddef.h>

#define STORED(name, key) .member = offsetof(struct sacct_record, name), .json_key = (key)
#define JOB_FIELD(name) .is_job_field = true, .field = (name)

_Static_assert(offsetof(struct sacct_record, line) == 0, "no column may be stored at offset 0");

const struct sacct_column_info SACCT_COLUMNS[SACCT_COLUMN_COUNT] = {
    [SACCT_ID] = {"jobid", .type = CELL_CODE, .is_distinctive = true},
    [SACCT_RAW_ID] = {"jobidraw", .type = CELL_CODE, .is_distinctive = true},
    [SACCT_STATE] = {"state", .type = CELL_STATE},

    // The job's size. Each of these stands in for others; see read_size in sacct_row.c.
    [SACCT_ALLOC_TRES] = {"alloctres", .type = CELL_TRES, .is_distinctive = true},
    [SACCT_REQ_TRES] = {"reqtres", .type = CELL_TRES, .is_distinctive = true},
    [SACCT_ALLOC_CPUS] = {"alloccpus", .type = CELL_COUNT, .is_distinctive = true},
    [SACCT_CPUS] = {"ncpus", .type = CELL_COUNT, .is_distinctive = true},
    [SACCT_REQ_CPUS] = {"reqcpus", .type = CELL_COUNT, .is_distinctive = true},
    [SACCT_ALLOC_NODES] = {"allocnodes", .type = CELL_COUNT, .is_distinctive = true},
    [SACCT_NODES] = {"nnodes", .type = CELL_COUNT, .is_distinctive = true},
    [SACCT_REQ_NODES] = {"reqnodes", .type = CELL_COUNT, .is_distinctive = true},
    [SACCT_REQ_MEMORY] = {"reqmem", .type = CELL_MEMORY, .is_distinctive = true},
    [SACCT_ALLOC_GRES] = {"allocgres", .type = CELL_GRES, .is_distinctive = true},
    [SACCT_REQ_GRES] = {"reqgres", .type = CELL_GRES, .is_distinctive = true},

    // Dates.
    [SACCT_SUBMIT] = {"submit", .type = CELL_DATE, STORED(submit, "time.submission")},
    [SACCT_ELIGIBLE] = {"eligible", .type = CELL_DATE, STORED(eligible, "time.eligible")},
    [SACCT_START] = {"start", .type = CELL_DATE, STORED(start, "time.start")},
    [SACCT_END] = {"end", .type = CELL_DATE, STORED(end, "time.end")},

    // Durations. The raw limit is in minutes, and the raw elapsed time in seconds.
    [SACCT_LIMIT] = {"timelimit", .type = CELL_DURATION, .is_distinctive = true},
    [SACCT_RAW_LIMIT] = {"timelimitraw", .type = CELL_COUNT, .is_distinctive = true},
    [SACCT_ELAPSED] = {"elapsed", .type = CELL_DURATION, .is_distinctive = true},
    [SACCT_RAW_ELAPSED] = {"elapsedraw", .type = CELL_COUNT},
    [SACCT_SUSPENDED] = {"suspended", .type = CELL_DURATION},

    // Texts.
    [SACCT_USER] = {"user", .type = CELL_NAME, STORED(user, "user"), JOB_FIELD(FIELD_USER)},
    [SACCT_ACCOUNT] = {"account", .type = CELL_NAME, STORED(account, "account"),
                       JOB_FIELD(FIELD_ACCOUNT)},
    [SACCT_QOS] = {"qos", .type = CELL_NAME, .may_be_unknown = true, STORED(qos, "qos"),
                   JOB_FIELD(FIELD_QOS)},
    [SACCT_RESERVATION] = {"reservation", .type = CELL_NAME, .may_be_unknown = true,
                           STORED(reservation, "reservation.name"), JOB_FIELD(FIELD_RESERVATION)},
    [SACCT_CLUSTER] = {"cluster", .type = CELL_NAME, STORED(cluster, "cluster")},
    [SACCT_NAME] = {"jobname", .type = CELL_FREE_TEXT, .is_distinctive = true,
                    STORED(name, "name")},
    [SACCT_PARTITION] = {"partition", .type = CELL_NAME_LIST, STORED(partition, "partition"),
                         JOB_FIELD(FIELD_PARTITION)},
    [SACCT_NODE_LIST] = {"nodelist", .type = CELL_NAME_LIST, .may_be_unknown = true,
                         STORED(node_list, "nodes"), JOB_FIELD(FIELD_RECORDED_NODES)},
    [SACCT_CONSTRAINTS] = {"constraints", .type = CELL_FREE_TEXT, .may_be_unknown = true,
                           STORED(constraint, "constraints"), JOB_FIELD(FIELD_CONSTRAINT)},

    // These are never read. Knowing them helps to recognise the header, and to split a row whose
    // free text holds the delimiter.
    [SACCT_EXIT_CODE] = {"exitcode", .type = CELL_CODE, .is_distinctive = true},
    [SACCT_SUBMIT_LINE] = {"submitline", .type = CELL_FREE_TEXT},
    [SACCT_COMMENT] = {"comment", .type = CELL_FREE_TEXT},
    [SACCT_ADMIN_COMMENT] = {"admincomment", .type = CELL_FREE_TEXT},
    [SACCT_WORK_DIR] = {"workdir", .type = CELL_FREE_TEXT},
};
