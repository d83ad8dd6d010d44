// What happened in one simulation. Jobs are numbered as in the workload.
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/numbers.h"
#include "scheduler/holding.h"

enum job_state {
    JOB_COMPLETED,
    JOB_TIMEOUT,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_REJECTED,
    JOB_PENDING,
    JOB_RUNNING,
    JOB_STATES,
};

extern const char *const JOB_STATE_NAMES[JOB_STATES];

struct outcome {
    int64_t start, end; // NEVER where there is none
};

// The cluster from `time` until the next moment.
struct moment {
    int64_t time;
    uint32_t waiting, running;
    int64_t cpus, gpus;
    double memory; // on the nodes that state theirs
};

// A job's part on one node.
struct berth {
    uint32_t job, node;
    uint32_t tasks, share_count;
    size_t first_share;
};

// The detail that only result files and the audit need.
struct history {
    ARRAY(struct berth) berths; // in order of start; a job's are together
    ARRAY(struct share) shares;
    ARRAY(struct moment) moments;
};

// Amounts in use times microseconds, after the warm-up.
struct usage {
    wide_int cpus, gpus;
    double memory;
};

struct schedule {
    size_t submitted; // the first so many jobs; `until` may come before the rest
    struct outcome *outcomes;
    uint8_t *states;
    const char **rejections; // by request: why it can never run, or NULL
    int64_t makespan;
    bool cut_off; // by `until`
    struct usage usage;
    struct history history;
    struct arena arena;
};

void schedule_free(struct schedule *schedule);

// For a job that never started: until it was cancelled, or until the clock stopped.
static inline int64_t schedule_wait_end(const struct schedule *schedule, size_t job)
{
    const struct outcome *outcome = &schedule->outcomes[job];
    return least(least(outcome->start, outcome->end), schedule->makespan);
}

static inline int64_t schedule_end(const struct schedule *schedule, size_t job)
{
    return least(schedule->outcomes[job].end, schedule->makespan);
}
