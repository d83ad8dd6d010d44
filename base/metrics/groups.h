// A run's delays are given for all jobs, and again for each group of jobs: for a partition, an
// account, a stream and so on. This finds the groups in a summary, whatever their grouping.
#pragma once

#include "base/io/json.h"
#include "base/util/arena.h"
#include "base/util/array.h"

struct job_group {
    const char *grouping; // "partitions"; NULL for `gpu_jobs` and `cpu_jobs`, which stand alone
    const char *name;     // "debug"
    const char *place;    // its dotted name in the summary: "partitions.debug"
    double jobs;
};

typedef ARRAY(struct job_group) job_group_list;

// The groups that have jobs, but not single users. The caller frees the list, whose texts live in
// the arena and the summary.
job_group_list groups_of(const json_t *summary, struct arena *arena);

// The delay that a figure is a value of: "wait.p95", both for that and for accounts.lab.wait.p95.
// It is NULL for a figure that groups do not have. The text is the end of `figure`.
const char *groups_delay_of(const char *figure);

struct worst_served {
    struct job_group group;
    const char *figure; // "partitions.debug.wait.p95"; NULL if no group stands out
    double value;
};

// The group that fares worst by the same delay as `figure`, if it fares worse than that figure and
// than all jobs together. For a figure that is no delay, groups are judged by wait.p95. A group of
// a handful of jobs among many is passed over.
struct worst_served groups_worst_served(const json_t *summary, const char *figure,
                                        struct arena *arena);
