// What the twin's files share.
#pragma once

#include "scheduler/scheduler.h"
#include "tests/support/twin.h"

struct free_node {
    bool is_down;
    int64_t cpus, memory, licences;
    int64_t shares[TWIN_GPUS], gpu_memory[TWIN_GPUS];
};

struct view {
    struct free_node nodes[TWIN_NODES];
};

// Nodes in some order, and what each of them is offered or given.
struct lineup {
    int count;
    int nodes[TWIN_NODES];
    int64_t keys[TWIN_NODES];
};

struct twin {
    const struct sim_config *config;
    struct twin_job *jobs;
    int job_count, node_count;
    uint64_t sequences[TWIN_JOBS], submissions;
    bool is_down[TWIN_NODES];
    double mean_use[TWIN_JOBS]; // of each job's user
    int64_t now, wake;
    int blocked; // the head, once it has tried to evict in this pass
    bool gave_up;
};

#define NOW INT64_MIN

static inline const struct job *given(const struct twin *twin, int job)
{
    return &twin->config->workload->jobs.items[job];
}

static inline const struct request *request_of(const struct twin *twin, int job)
{
    return workload_request(twin->config->workload, given(twin, job)->request);
}

static inline bool follows(const struct twin *twin, enum policy_part part, const char *rule)
{
    return strcmp(policy_rule_name(twin->config->policy, part), rule) == 0;
}

static inline bool is_in(const struct twin *twin, int job, enum job_state state)
{
    return twin->jobs[job].submitted && twin->jobs[job].state == state;
}

static inline int64_t planned(const struct twin *twin, int job)
{
    return given(twin, job)->limit == NEVER ? PLANNED_WITHOUT_LIMIT : given(twin, job)->limit;
}

static inline const struct request_ext *terms_of(const struct twin *twin, int job)
{
    return request_ext(request_of(twin, job));
}

// In twin_fit.c.

void take(struct free_node *node, const struct request *request, const struct twin_part *part);
void keep_lesser(struct free_node *room, const struct free_node *other);

// What is free once every job planned to end by `time` has; or NOW.
struct view free_at(const struct twin *twin, int64_t time);
int64_t next_planned_end(const struct twin *twin, int64_t after);
int64_t slots(const struct twin *twin, const struct view *view, int node,
              const struct request *request);

// Keeps the lineup sorted by key; a later node goes after its equals.
void line_up(struct lineup *lineup, int node, int64_t key);
bool share_out(const struct twin *twin, const struct view *view, const struct lineup *order,
               const struct request *request, int64_t tasks[TWIN_NODES]);
bool fits(const struct twin *twin, const struct view *view, int job);
struct twin_part part_on(const struct pool *pool, const struct free_node *room,
                         const struct free_node *now, const struct request *request, int64_t tasks);
int64_t level_of(const struct twin *twin, const struct view *now, int node);
void start(struct twin *twin, int job, const struct view *view);

// In twin_sharing.c.

bool shares_idle_first(const struct pool *pool);
bool any_shares_idle_first(const struct twin *twin);
int64_t idle_devices(const struct pool *pool, const struct free_node *free);
int64_t all_shares(const struct free_node *free);

// What the request could have of the view without sharing a device.
struct view without_busy_devices(const struct twin *twin, const struct view *view,
                                 const struct request *request);

// For a job that fits only by sharing.
void share_least_booked(const struct twin *twin, const struct view *view,
                        const struct request *request, int64_t tasks[TWIN_NODES]);

// In twin_backfill.c.

// EASY: returns the head's time, and what a job that runs past it may use.
int64_t reserve(const struct twin *twin, int head, struct view *spare);

// True if it must begin again.
bool walk_conservatively(struct twin *twin, const int *queue, int count);

// In twin_tenants.c.

// With what its user holds now, or alone.
bool is_within_quota(const struct twin *twin, int job, bool is_alone);
void remember_use(struct twin *twin, int64_t until);
int queue_of(const struct twin *twin, int queue[TWIN_JOBS]);
void interrupt(struct twin *twin, int job);
bool preempt_for(struct twin *twin, int job);
