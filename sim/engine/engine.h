// The discrete-event engine: it plays the world's part against the scheduler.
//
// At each instant jobs end or are cancelled, nodes go down or up, jobs arrive, and the scheduler
// makes a pass.
// Arrivals come from a cursor over the sorted jobs, and a second one follows it as the head takes
// them in; the heap has one entry for each job that is running, or waiting with a time to cancel.
#pragma once

#include "base/util/error.h"
#include "scheduler/cluster.h"
#include "scheduler/policy.h"
#include "sim/engine/progress.h"
#include "sim/engine/schedule.h"
#include "sim/scenario/head_model.h"
#include "workloads/model/workload.h"

struct engine;

// Either function may be NULL. The second may change the scheduler, which is not used again.
struct observer {
    void (*see)(struct observer *observer, const struct engine *engine);      // after each pass
    void (*see_last)(struct observer *observer, const struct engine *engine); // at the end
};

struct sim_config {
    const struct cluster *cluster;
    const struct policy *policy;
    const struct head_model *head; // or NULL
    const struct workload *workload;
    uint64_t seed;
    int64_t until, warmup;
    int64_t max_attempts; // that nodes may end in a row, with nothing saved
    bool keeps_history;
    bool explains;             // gives idle GPUs their causes
    struct observer *observer; // or NULL
    struct progress *progress; // gains STEPS_PER_RUN; or NULL
};

// The caller frees the schedule, even after a failure.
bool engine_run(const struct sim_config *config, struct schedule *schedule, struct error *error);

// Simulates nothing: the schedule has no jobs, but says which requests would be rejected.
void engine_screen(const struct sim_config *config, struct schedule *schedule);

static inline struct head_model sim_config_head(const struct sim_config *config)
{
    return config->head ? *config->head : PERFECT_HEAD;
}

// When the time that use and cost are of ends, unless the run does first; or NEVER.
static inline int64_t sim_config_measured_until(const struct sim_config *config)
{
    return config->workload->period_end ? config->workload->period_end : NEVER;
}

// How much of the time from `from` to `to` counts towards use and cost.
static inline int64_t sim_config_measured_time(const struct sim_config *config, int64_t from,
                                               int64_t to)
{
    return max_i64(min_i64(to, sim_config_measured_until(config)) - max_i64(from, config->warmup),
                   0);
}

// When the run is over for use and cost. A stated period counts whole, even if its jobs end early.
static inline int64_t sim_config_measured_end(const struct sim_config *config,
                                              const struct schedule *schedule)
{
    return config->workload->period_end ? min_i64(config->workload->period_end, config->until)
                                        : schedule->makespan;
}

// One of the workload's requests, without what the scheduler does not see.
static inline struct request sim_config_seen_request(const struct sim_config *config, size_t index)
{
    struct request request = *workload_request(config->workload, index);
    request.gpu_busy = 0;
    request.gpu_memory = policy_respects_gpu_memory(config->policy) ? request.gpu_memory : 0;
    return request;
}

// For observers.
int64_t engine_now(const struct engine *engine);
struct scheduler *engine_scheduler(const struct engine *engine);

struct standing {
    bool is_waiting; // for its first start; if not, the rest is not set
    uint8_t cause;
    uint32_t shape;
    uint32_t first_in_line; // a job; NO_INDEX while the head has yet to take this one
};

struct standing engine_standing(const struct engine *engine, size_t job);

// The same run, with nothing recorded or reported beside its schedule.
static inline struct sim_config sim_config_bare(const struct sim_config *config)
{
    struct sim_config bare = *config;
    bare.keeps_history = bare.explains = false;
    bare.observer = NULL;
    bare.progress = NULL;
    return bare;
}
