// What happened in one simulation. Jobs are numbered as in the workload.
#pragma once

#include <stdbool.h>

#include "base/util/arena.h"
#include "base/util/array.h"
#include "base/util/numbers.h"
#include "scheduler/instance.h"
#include "scheduler/job_state.h"
#include "scheduler/lifecycle/lifecycle.h"
#include "sim/engine/causes.h"

// Why a job failed.
enum failure {
    FAILURE_NONE,
    FAILURE_SUBMIT,      // its client gave up before the head answered
    FAILURE_HEAD_MEMORY, // the head had no room for one more running job
    FAILURE_GPU_MEMORY,  // it overflowed a device's memory as it started
    FAILURE_ATTEMPTS,    // nodes ended `max_attempts` attempts in a row, with nothing saved
    FAILURE_NODES_DOWN,  // the nodes that it needs were never up together
    FAILURE_NODE_DOWN,   // one of its nodes went down, and it may not be requeued
    FAILURE_PREEMPTED,   // it may not be requeued, and the policy fails such victims
    FAILURE_OWN,         // it did its work, and the workload says that it `fails`
    FAILURES
};

// "its submit timed out", and so on.
extern const char *const FAILURE_WORDS[FAILURES];

struct outcome {
    int64_t start; // of its first attempt; NEVER if it had none
    int64_t end;   // NEVER if it was rejected, or the clock stopped first
};

// The cluster from `time` until the next moment.
struct moment {
    int64_t time;
    uint32_t waiting; // jobs, with held ones and those that the head has yet to take
    uint32_t running;

    // What the running jobs hold.
    int64_t cpus;
    int64_t gpus;  // as asked for
    double memory; // on the nodes that state theirs

    // Physical GPUs, as in struct gpu_levels.
    double allocated;
    double booked;
    double busy;

    uint8_t idle_cause; // the cause that most idle GPUs are blamed on, if the run explains
};

// One time that a job ran.
struct attempt {
    uint32_t job;
    enum interruption interruption;
    enum preempt_mode mode; // what became of the job, if the attempt was interrupted
    int64_t start;
    int64_t deadline;          // when the reservation that it ran in ended; NEVER for no such time
    int64_t end;               // NEVER if the clock stopped first
    int64_t notice;            // how long before its end it was told that a node would go; or 0
    int64_t length;            // of the work that the job had left, with the checkpoints
    size_t first_attempt_node; // in the history's `attempt_nodes`
    size_t attempt_node_count;
};

// An attempt's allocation on one node.
struct attempt_node {
    uint32_t attempt;
    uint32_t node;
    uint32_t tasks;
    uint32_t part;             // of the job's request, as for request_part
    uint32_t device_count;     // how many device allocations it has
    size_t first_device_alloc; // where those begin in the history's `shares`
};

// A node goes down, or comes back.
struct downtime {
    int64_t time;
    uint32_t node;
    bool is_down;
};

// Idle GPUs that waiting jobs claimed for one cause, from the moment of this time until the next.
struct blamed_gpus {
    int64_t time;
    int64_t gpus;
    uint8_t cause;
};

// The detail that only result files and the audit need. Each list is in order of time.
struct history {
    ARRAY(struct attempt) attempts; // by their starts
    ARRAY(struct attempt_node) attempt_nodes;
    ARRAY(struct device_alloc) devices;
    ARRAY(struct moment) moments;
    ARRAY(struct blamed_gpus) blames; // empty unless the run explains
    ARRAY(struct downtime) downtimes;
};

// What the jobs of one shape waited for while too few GPUs were free.
struct shortage {
    const uint8_t *usable; // as in struct gpu_shortage; NULL if they never waited for that
    double gpu_time;
};

// What was allocated of one pool, in the units of struct usage.
struct pool_usage {
    double cpus;
    double memory;
    double gpus; // physical ones
};

// What was used after the warm-up. Each amount is multiplied by the microseconds that it lasted.
struct usage {
    wide_int cpus;
    wide_int gpus; // as asked for
    double memory;
    double *by_user; // GPUs; or CPUs if no job wants a GPU

    // By the cluster's pools. Both are NULL if nothing was simulated.
    struct pool_usage *by_pool; // also NULL if there is only one pool
    double *waiting_by_pool;    // the jobs that waited for room there; see pool_blame.h

    const struct instance_usage *of_instances; // NULL unless a pool scales, and jobs were simulated

    // Physical GPUs, as in struct gpu_levels.
    double allocated;
    double booked;
    double busy;

    // GPUs that did no useful work.
    double lost;        // on work that an interruption undid
    double checkpoints; // on finished checkpoints
    double down;        // on nodes that were down

    double across_racks; // GPUs, for the run time that spanning racks added

    // These are plain counts.
    size_t interruptions[INTERRUPTIONS];
    size_t cancelled_victims;
    size_t spanning_jobs; // that had an attempt on more than one rack
    size_t node_failures;

    // These are filled in only if the run explains.
    double idle[CAUSES];        // GPUs
    struct shortage *shortages; // by shape
    size_t shortage_count;
};

// What became of the jobs that ran, but made no progress until their peers did too.
struct peer_waits {
    double gpu_time;      // that they held meanwhile
    size_t timed_out;     // how many met their limit meanwhile
    size_t deadlocked;    // how many would wait for ever
    size_t first;         // the first of those, if there is one
    int64_t gpus_blocked; // that those hold
};

struct schedule {
    size_t submitted; // the jobs below this number have arrived; `until` may come before the rest

    // By job.
    struct outcome *outcomes;
    uint8_t *states;           // enum job_state
    uint8_t *prospects;        // NULL unless jobs were left unfinished; see schedule_prospect
    uint8_t *failures;         // enum failure; NULL if no job failed
    uint8_t *endings;          // enum ending; NULL if all are the usual one
    double *added;             // the run time that it lost to its GPUs' pace; NULL if no job can
    double *rack_added;        // the run time that it lost to spanning racks; NULL if no job can
    double *hardware_added;    // the same, to its nodes' speed; it is negative on fast nodes
    int64_t *eligible;         // NULL if no job has a dependency or a hold; see schedule_eligible
    const char **reasons;      // NULL if no job has one; see schedule_reason
    bool *lost_dependents;     // see lost_dependents.h; NULL if there are none
    uint32_t *parts;           // of its request, in its last attempt; NULL if all are 0
    uint32_t *queue_positions; // from 1, or 0; NULL unless the history is kept and jobs still wait

    // Those of the pools that scale, in order of launch. Any of their times may lie after the end
    // of the run, so clip them to sim_config_measured_end.
    ARRAY(struct instance) instances;

    const char **rejections; // by request: why it can never run, or NULL
    int64_t makespan;        // when the last job ended, or the clock stopped
    bool cut_off;            // whether the clock stopped while events were left
    size_t stranded;         // jobs that were left waiting because nothing could happen any more
    size_t moved_jobs;       // running jobs that could not have the nodes that they were on
    const char *unknown_dependency; // the first id that a dependency names and no job has; or NULL
    struct peer_waits peer_waits;
    struct usage usage;
    struct history history;
    struct arena arena; // holds the texts, `rejections`, and what `usage` points to
};

// Makes room for the history that so many jobs usually leave, which spares moving it later.
void history_expect(struct history *history, size_t jobs);

// Adds an attempt with a copy of its allocations. Returns the number of the attempt.
size_t history_add_start(struct history *history, struct attempt attempt,
                         const struct start *start);

// Adds a moment, in place of the last one if that has the same time.
void history_add_moment(struct history *history, const struct moment *moment);

// Leaves the schedule zeroed.
void schedule_free(struct schedule *schedule);

// When the job's first wait ended: at its start, or else when it ended or the clock stopped.
static inline int64_t schedule_wait_end(const struct schedule *schedule, size_t job)
{
    const struct outcome *outcome = &schedule->outcomes[job];
    return min_i64(min_i64(outcome->start, outcome->end), schedule->makespan);
}

// When the job ended, or else when the clock stopped.
static inline int64_t schedule_end(const struct schedule *schedule, size_t job)
{
    return min_i64(schedule->outcomes[job].end, schedule->makespan);
}

// The job's state; but if the clock stopped while it was bound to time out, fail or be rejected,
// then that state. A job that is stranded in the queue is as good as rejected.
static inline enum job_state schedule_prospect(const struct schedule *schedule, size_t job)
{
    if (!schedule->prospects)
        return schedule->states[job];
    return schedule->prospects[job];
}

// When the job first joined the queue, or would have but for the head; NEVER if it never did.
static inline int64_t schedule_eligible(const struct schedule *schedule, size_t job, int64_t submit)
{
    if (!schedule->eligible)
        return submit;
    return schedule->eligible[job];
}

// The part of its request with which the job last ran, as for request_part; 0 if it never ran.
static inline uint32_t schedule_part(const struct schedule *schedule, size_t job)
{
    if (!schedule->parts)
        return 0;
    return schedule->parts[job];
}

static inline enum ending schedule_ending(const struct schedule *schedule, size_t job)
{
    if (!schedule->endings)
        return ENDING_USUAL;
    return schedule->endings[job];
}

// For a job that was refused although its request is not rejected: why. For one that was left
// waiting: what it waits for, if that can be named. Else NULL.
static inline const char *schedule_reason(const struct schedule *schedule, size_t job)
{
    if (!schedule->reasons)
        return NULL;
    return schedule->reasons[job];
}

// Why a job of this request was rejected, or is bound to be; NULL if it is not.
static inline const char *schedule_rejection(const struct schedule *schedule, size_t job,
                                             uint32_t request)
{
    if (schedule->rejections[request])
        return schedule->rejections[request];
    if (job < schedule->submitted && schedule->states[job] == JOB_REJECTED)
        return schedule_reason(schedule, job);
    return NULL;
}

// The run time that the job lost to shared GPUs, or to a slow GPU slice.
static inline double schedule_slowed_by_gpus(const struct schedule *schedule, size_t job)
{
    if (!schedule->added)
        return 0;
    return schedule->added[job];
}

// The run time that the job lost to slow nodes; negative if its nodes were fast.
static inline double schedule_slowed_by_hardware(const struct schedule *schedule, size_t job)
{
    if (!schedule->hardware_added)
        return 0;
    return schedule->hardware_added[job];
}

// Whether any job may have taken another time than its run time.
static inline bool schedule_can_slow_jobs(const struct schedule *schedule)
{
    return schedule->added || schedule->rack_added || schedule->hardware_added;
}

// The run time that the job lost to being slowed, for any cause.
static inline double schedule_slowed_by(const struct schedule *schedule, size_t job)
{
    double added =
        schedule_slowed_by_gpus(schedule, job) + schedule_slowed_by_hardware(schedule, job);
    if (schedule->rack_added)
        added += schedule->rack_added[job];
    return added;
}
