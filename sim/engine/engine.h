// The discrete-event engine: it plays a workload against the scheduler, and records the schedule.
//
// At each instant, in this order: jobs end or are cancelled, nodes change their state, held
// jobs are released, jobs arrive, the head node answers submits, the scheduler makes a pass, and
// the autoscaler launches and removes nodes. The engine keeps a record only of the jobs that are
// under way. Once its arrays have grown, it allocates only for jobs that have a dependency.
#pragma once

#include "base/util/error.h"
#include "scheduler/cluster.h"
#include "scheduler/policy.h"
#include "sim/engine/progress.h"
#include "sim/engine/schedule.h"
#include "sim/scenario/head_model.h"
#include "workloads/model/workload.h"

struct engine;

// Watches a run from the inside. Either function may be NULL.
struct observer {
    // Called before the first instant, and after each one.
    void (*after_instant)(struct observer *observer, const struct engine *engine);

    // Called when the run is over. It may change the scheduler, which is not used again.
    void (*after_run)(struct observer *observer, const struct engine *engine);
};

// All that one simulation needs. It borrows what it points to.
struct sim_config {
    const struct cluster *cluster;
    const struct policy *policy;
    const struct head_model *head; // NULL for a head that holds nothing up
    const struct workload *workload;
    uint64_t seed;
    int64_t until;        // when the clock stops; NEVER to run until every job has ended
    int64_t warmup;       // what happens before this time is not measured
    int64_t max_attempts; // a job fails once nodes have ended so many in a row with nothing saved
    bool keeps_history;   // whether to fill in the schedule's `history`
    bool explains;        // whether to give idle GPUs their causes
    struct observer *observer; // or NULL
    struct progress *progress; // gains STEPS_PER_RUN in the course of the run; or NULL
};

// Runs the simulation. The caller frees the schedule, even after a failure.
bool engine_run(const struct sim_config *config, struct schedule *schedule, struct error *error);

// A run in steps, whose schedule is never finished: it has each job's times and state so far, but
// no totals. The caller closes the engine, and frees the schedule.
struct engine *engine_open(const struct sim_config *config, struct schedule *schedule);
void engine_close(struct engine *engine);

// Plays the instants up to and including that time, but not beyond the config's `until`.
void engine_play_until(struct engine *engine, int64_t time);

// Plays only the next of those instants. Returns false if there is none.
bool engine_play_next(struct engine *engine, int64_t last);

// The workload may have gained this request, for a job that has yet to arrive and that keeps its
// dependency and its holds. The run must not be one that explains.
void engine_note_request(struct engine *engine, uint32_t request);

// Simulates nothing: the schedule has no jobs, but says which requests would be rejected. The
// caller frees it.
void engine_find_rejections(const struct sim_config *config, struct schedule *schedule);

// The model of the head node, even if the config names none.
static inline struct head_model sim_config_head(const struct sim_config *config)
{
    if (!config->head)
        return PERFECT_HEAD;
    return *config->head;
}

// Use and cost are measured until this time, unless the run ends first. It may be NEVER.
static inline int64_t sim_config_measured_until(const struct sim_config *config)
{
    if (config->workload->period_end == 0)
        return NEVER;
    return config->workload->period_end;
}

// How much of the time from `from` to `to` counts towards use and cost.
static inline int64_t sim_config_measured_time(const struct sim_config *config, int64_t from,
                                               int64_t to)
{
    int64_t measured_from = max_i64(from, config->warmup);
    int64_t measured_to = min_i64(to, sim_config_measured_until(config));
    return max_i64(measured_to - measured_from, 0);
}

// When the run is over for use and cost. A stated period counts whole, even if its jobs end early.
static inline int64_t sim_config_measured_end(const struct sim_config *config,
                                              const struct schedule *schedule)
{
    if (config->workload->period_end == 0)
        return schedule->makespan;
    return min_i64(config->workload->period_end, config->until);
}

// The same run, with nothing recorded or reported beside its schedule.
static inline struct sim_config sim_config_unobserved(const struct sim_config *config)
{
    struct sim_config bare = *config;
    bare.keeps_history = false;
    bare.explains = false;
    bare.observer = NULL;
    bare.progress = NULL;
    return bare;
}

// What follows is for observers.

int64_t engine_now(const struct engine *engine);

// The engine owns the scheduler.
struct scheduler *engine_scheduler(const struct engine *engine);

// NULL if no pool scales.
struct provider *engine_provider(const struct engine *engine);

// The job of the workload that waits or runs under this ticket.
size_t engine_job_of_ticket(const struct engine *engine, uint32_t ticket);

// Whether a job is waiting for its first start, and why.
struct wait_status {
    bool is_waiting; // if not, the other members are not set
    uint8_t cause;   // as in causes.h
    uint32_t shape;

    // Each is NO_INDEX until the job is in the queue.
    uint32_t ticket;
    uint32_t first_job; // the first job in the queue
};

struct wait_status engine_wait_status(const struct engine *engine, size_t job);

// Names the dependency, hold, limit, licence or reservation that a waiting job waits for. False if
// it has another cause.
bool engine_wait_obstacle(const struct engine *engine, size_t job, struct error *words);
