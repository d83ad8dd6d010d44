// The inside of the engine, for its own files.
#pragma once

#include "scheduler/lifecycle/lifecycle.h"
#include "sim/engine/contention.h"
#include "sim/engine/engine.h"
#include "sim/engine/idle_blame.h"
#include "sim/engine/job_terms.h"
#include "sim/engine/node_events.h"
#include "sim/engine/pool_blame.h"
#include "sim/engine/pool_use.h"
#include "sim/engine/running_jobs.h"
#include "sim/engine/scaling.h"
#include "sim/engine/shapes.h"
#include "sim/engine/simulated_head.h"
#include "sim/engine/stall.h"

// A job that has got through the head and has not ended. Its record is then used for another job.
struct active_job {
    struct lifecycle_job life; // first, so that the two have one address
    uint32_t index;            // in the workload

    // These are copied from the workload, whose own record has long left the processor's cache by
    // the time that the job ends.
    uint32_t user;
    const struct request *request;

    uint32_t wasted_attempts; // how many in a row a node has ended before their first checkpoint
    enum failure failure;     // why its attempt is failing, or why it is being given up
    bool has_spanned_racks;

    // What its present attempt holds.
    struct start start;
    int64_t cpus;
    int64_t gpus;
    double memory;        // on the nodes that state theirs
    size_t history_index; // the attempt's number in the history, if one is kept
};

struct engine {
    const struct sim_config *config;
    const struct job *jobs; // the workload's
    size_t job_count;
    struct schedule *schedule;
    struct moment now;

    struct shapes shapes;
    struct lifecycle lifecycle;
    int64_t next_pass; // when the scheduler wants another pass; or NEVER

    struct arena active_jobs;
    ARRAY(struct active_job *) spare_jobs; // the records whose jobs have ended

    // By job: its slot in the life cycle, while it has one. NULL unless there is an observer.
    uint32_t *slots;

    struct workload_terms *terms; // NULL if no job has any
    const char *array_rejection;  // the verdict on the last submit, which may be of an array
    uint32_t array_request;       // of that submit

    struct intern reasons;             // the texts that the schedule's `reasons` have so far
    ARRAY(const char *) reason_copies; // by those texts: the schedule's own copy

    struct running_jobs running_jobs;
    struct simulated_head head;
    struct node_events node_events;
    struct scaling scaling;
    struct stall stall;
    struct peers *peers;           // NULL if no job has any; see peers.h
    struct contention *contention; // NULL if no job can slow another
    struct idle_blame *blame;      // NULL unless the run explains
    struct pool_use *pool_use;     // NULL if there is only one pool
    struct pool_blame pool_blame;

    bool follows_instants;  // whether contention, blame, history or an observer needs each instant
    bool counts_gpus;       // whether a user's use is counted in GPUs, and not in CPUs
    int64_t steps_reported; // to the config's `progress`
};

// The queued or running job that has this ticket; NULL if none has.
static inline struct active_job *engine_find_job(const struct engine *engine, size_t ticket)
{
    return (struct active_job *)lifecycle_find(&engine->lifecycle, ticket);
}

// The shape of a job of the workload.
static inline uint32_t engine_shape_of(const struct engine *engine, size_t index)
{
    return engine->shapes.of_request[engine->jobs[index].request];
}

// Whether the scheduler is to be asked for passes. Held jobs do not count.
static inline bool engine_has_queue(const struct engine *engine)
{
    return scheduler_has_waiting(engine->shapes.scheduler) ||
           engine->head.answered < engine->schedule->submitted;
}

// Gives the job a copy of the text as its schedule_reason.
void engine_record_reason(struct engine *engine, size_t index, const char *reason);

// Makes the run last until now. Nodes may go on failing after the last job has ended, and that
// does not count, so their figures are copied to the schedule only here.
static inline void engine_extend_makespan(struct engine *engine)
{
    engine->schedule->makespan = engine->now.time;
    engine->schedule->usage.down = engine->node_events.gpu_time_down;
    engine->schedule->usage.node_failures = engine->node_events.failures;
}

// As engine_wait_obstacle, also in a run that has no observer. `life` is that of the job.
bool engine_describe_obstacle(const struct engine *engine, size_t job,
                              const struct lifecycle_job *life, struct error *words);
