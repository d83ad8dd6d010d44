// Headroom's scheduler, as a library. It has no clock and does no I/O: tell it what was submitted
// and removed, ask for a pass, and it says what to evict and what to start, and where.
//
// Times are microseconds on any clock that starts at 0 or later and never goes back. Even a call
// that is refused moves that clock.
//
// Members may be left at zero. A zero amount, even of `cpus`, asks for none. A zero bound or a NULL
// text allows any. Texts are copied. One thread at a time may use a scheduler.
#ifndef HEADROOM_H
#define HEADROOM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define HEADROOM_NEVER INT64_MAX

// Nodes that are alike. The nodes of all the pools are numbered from 0, in order.
struct headroom_pool {
    int64_t nodes;

    // Of each node.
    double cpus;
    int64_t memory; // bytes; 0 if it is never the limit
    int64_t gpus;
    const char *gpu_model;
};

// The names are those of a scenario's policy. A rule that is NULL is taken from the preset.
struct headroom_policy {
    const char *preset; // `easy` by default
    const char *order;
    const char *backfill;
    const char *placement;
    int preempts;        // whether a job may evict those of lower priority
    int64_t min_runtime; // how long a job runs before it may be evicted
    uint64_t seed;       // for a placement that draws at random
};

// Identical tasks that start together.
struct headroom_job {
    int64_t tasks;        // 1 by default
    double cpus;          // for each task
    int64_t memory;       // bytes, for each task
    double gpus;          // for each task: a whole number, or a fraction of one
    int64_t nodes;        // exactly this many
    int64_t max_per_node; // tasks
    const char *gpu_model;
    const char *user;
    int64_t priority; // higher goes first
    int64_t limit;    // for planning: it is up to the caller to end the job
};

// What a job is given of one GPU.
struct headroom_device {
    int32_t number; // on its node
    double share;   // 1 for the whole GPU
};

// What a job is given on one node.
struct headroom_place {
    uint32_t node;
    int64_t tasks;
    size_t device_count;
    const struct headroom_device *devices;
};

// A start, or an eviction.
struct headroom_decision {
    int64_t ticket;
    size_t place_count; // 0 for an eviction: the job must stop, and waits again
    const struct headroom_place *places;
};

struct headroom_decisions {
    size_t count;
    const struct headroom_decision *items; // the evictions come first
    int64_t wake; // when to pass again even if nothing happens; or HEADROOM_NEVER
};

// A job as a callback sees it. Its times are exact for the clock's first 60 years.
struct headroom_waiting_job {
    int64_t ticket;
    int64_t submit;
    int64_t limit; // HEADROOM_NEVER if it has none

    // As in struct headroom_job.
    int64_t tasks;
    double cpus;
    int64_t memory;
    double gpus;
    const char *user;
    int64_t priority;

    // For how many seconds its user has had the whole cluster, with a half-life of 7 days. Under
    // the order slurm it is NaN.
    double user_service;
    double user_gpus; // that its user's running jobs hold
};

// A node that has room for a task of the job.
struct headroom_free_node {
    uint32_t node;
    const char *gpu_model;
    double free_cpus;
    int64_t free_memory; // INT64_MAX if it is never the limit
    double free_gpus;
};

// An order and a placement of your own. One that is NULL is taken from the policy. The highest
// number goes first, and NaN last; ties fall as under fifo and first-fit. A callback must not call
// the scheduler, nor keep its arguments.
struct headroom_rules {
    // Asked of each waiting job in each pass.
    double (*priority)(void *context, const struct headroom_waiting_job *job, int64_t now);
    int ranks_after_each_start; // it is asked again within a pass, as for a rule on `user_gpus`

    // Asked of each node on which a starting job could run.
    double (*score)(void *context, const struct headroom_free_node *node,
                    const struct headroom_waiting_job *job);

    void *context;
};

struct headroom;

// Makes a scheduler; `policy` may be NULL. The result is never NULL, but if headroom_error has a
// text for it, it is good only for destroying. If memory runs out, here or later, the process ends.
struct headroom *headroom_create(const struct headroom_pool *pools, size_t pool_count,
                                 const struct headroom_policy *policy);

// The same with rules of your own, which are copied; `rules` may be NULL.
struct headroom *headroom_create_with_rules(const struct headroom_pool *pools, size_t pool_count,
                                            const struct headroom_policy *policy,
                                            const struct headroom_rules *rules);

void headroom_destroy(struct headroom *scheduler); // it may be NULL

// Why the last call failed; NULL if it did not. The text lasts until the next call.
const char *headroom_error(const struct headroom *scheduler);

// Queues a job. Returns its ticket, which is used again once the job is removed; or -1 if the job
// can never run, or an argument is wrong.
//
// From time to time this frees what was kept for removed jobs. Of the users who then have no job,
// fair share remembers the 10,000 with the most past use.
int64_t headroom_submit(struct headroom *scheduler, const struct headroom_job *job, int64_t now);

// The job has ended or is cancelled. Returns 0, or -1 if there is no such job.
int headroom_remove(struct headroom *scheduler, int64_t ticket, int64_t now);

// These two return decisions that are valid until the next call of either; or NULL if an argument
// is wrong.

// Decides what to evict and what to start. Call it after every submit, removal and change of a
// node, or once after several at one time.
const struct headroom_decisions *headroom_pass(struct headroom *scheduler, int64_t now);

// Takes a node down, which evicts its jobs, or brings it back.
const struct headroom_decisions *headroom_set_down(struct headroom *scheduler, uint32_t node,
                                                   int is_down, int64_t now);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
