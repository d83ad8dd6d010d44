// What happened in one simulation. Jobs are numbered as in the workload.
#pragma once

#include <stdbool.h>

#include "base/util/arena.h"
#include "base/util/array.h"
#include "base/util/numbers.h"
#include "scheduler/job_state.h"
#include "sim/engine/causes.h"

enum failure {
    FAILURE_NONE,
    FAILURE_SUBMIT,
    FAILURE_HEAD_MEMORY,
    FAILURE_GPU_MEMORY,
    FAILURE_ATTEMPTS,
    FAILURE_NODES_DOWN,
    FAILURES
};

// "its submit timed out", and so on.
extern const char *const FAILURE_WORDS[FAILURES];

struct outcome {
    int64_t start, end; // the first start, and the last end; NEVER where there is none
};

// The cluster from `time` until the next moment.
struct moment {
    int64_t time;
    uint32_t waiting, running;
    int64_t cpus, gpus;             // as asked for
    double memory;                  // on the nodes that state theirs
    double allocated, booked, busy; // as in struct gpu_levels
    uint8_t idle_cause;
};

enum interruption { INTERRUPTION_NONE, INTERRUPTION_EVICTION, INTERRUPTION_NODE, INTERRUPTIONS };

// One time that a job ran.
struct attempt {
    uint32_t job;
    enum interruption interruption;
    int64_t start, end; // the second is NEVER if the clock stopped first
    int64_t length;     // of the work that it had left, with the checkpoints
    size_t first_attempt_node, attempt_node_count;
};

// An attempt's holding on one node.
struct attempt_node {
    uint32_t attempt, node;
    uint32_t tasks, part, share_count;
    size_t first_share;
};

struct downtime {
    int64_t time;
    uint32_t node;
    bool is_down;
};

// Idle GPUs that waiting jobs claimed for one cause, from the moment of this time until the next.
struct blamed_gpus {
    int64_t time, gpus;
    uint8_t cause;
};

// The detail that only result files and the audit need.
struct history {
    ARRAY(struct attempt) attempts; // in order of start
    ARRAY(struct attempt_node) attempt_nodes;
    ARRAY(struct device_alloc) shares;
    ARRAY(struct moment) moments;
    ARRAY(struct blamed_gpus) blames; // in order; only where the run explains
    ARRAY(struct downtime) downtimes; // in order
};

// What the jobs of one shape waited for while too few GPUs were free.
struct shortage {
    const uint8_t *usable; // as in struct gpu_shortage; NULL if they never did
    double gpu_time;
};

// Amounts in use times microseconds, after the warm-up.
struct usage {
    wide_int cpus, gpus;
    double memory;
    double allocated, booked, busy;
    double lost, checkpoints, down;
    double *by_user; // GPUs; or CPUs if no job wants a GPU
    size_t interruptions[INTERRUPTIONS], node_failures;
    double idle[CAUSES];        // only where the run explains
    struct shortage *shortages; // likewise; by shape
    size_t shortage_count;
};

struct schedule {
    size_t submitted; // the first so many jobs; `until` may come before the rest
    struct outcome *outcomes;
    uint8_t *states;
    uint8_t *prospects;      // NULL unless `until` stopped the clock; see schedule_prospect
    uint8_t *failures;       // NULL if no job failed
    double *added;           // the run time that each lost to being slowed; NULL if none can be
    const char **rejections; // by request: why it can never run, or NULL
    int64_t makespan;
    bool cut_off; // by `until`
    struct usage usage;
    struct history history;
    struct arena arena;
};

// Makes room for what so many jobs usually leave, which spares moving it later.
void history_expect(struct history *history, size_t jobs);

// Returns the number of the attempt.
size_t history_add_start(struct history *history, struct attempt attempt,
                         const struct start *start);

// It replaces one of the same time.
void history_add_moment(struct history *history, const struct moment *moment);

void schedule_free(struct schedule *schedule);

// For a job that never started: until it was cancelled, or until the clock stopped.
static inline int64_t schedule_wait_end(const struct schedule *schedule, size_t job)
{
    const struct outcome *outcome = &schedule->outcomes[job];
    return min_i64(min_i64(outcome->start, outcome->end), schedule->makespan);
}

static inline int64_t schedule_end(const struct schedule *schedule, size_t job)
{
    return min_i64(schedule->outcomes[job].end, schedule->makespan);
}

// The job's state; but if the clock stopped while it was bound to time out, fail or be rejected,
// then that state.
static inline enum job_state schedule_prospect(const struct schedule *schedule, size_t job)
{
    return schedule->prospects ? schedule->prospects[job] : schedule->states[job];
}

static inline double schedule_added(const struct schedule *schedule, size_t job)
{
    return schedule->added ? schedule->added[job] : 0;
}
