// Headroom's scheduler, as a library. It has no clock and does no I/O: tell it what was submitted
// and removed, ask for a pass, and it says what to evict and what to start, and where.
//
// Times are microseconds on any clock that starts at 0 or later, and never goes back. Even a call
// that is refused moves it. An amount left at zero, `cpus` too, is none; a bound left at zero, or a
// NULL text, is any. Texts are copied. One thread at a time may use a scheduler.
#ifndef HEADROOM_H
#define HEADROOM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define HEADROOM_NEVER INT64_MAX

// Like nodes. All the pools' nodes are numbered from 0, in order.
struct headroom_pool {
    int64_t nodes;
    double cpus;
    int64_t memory; // bytes; 0 if it is never the limit
    int64_t gpus;
    const char *gpu_model;
};

// The names are those of a scenario's policy; the default preset is `easy`.
struct headroom_policy {
    const char *preset, *order, *backfill, *placement;
    int preempts;
    int64_t min_runtime;
    uint64_t seed;
};

struct headroom_job {
    int64_t tasks; // default 1
    double cpus;   // this and the next two for each task
    int64_t memory;
    double gpus; // whole, or a fraction of one
    int64_t nodes, max_per_node;
    const char *gpu_model, *user;
    int64_t priority;
    int64_t limit; // for planning: it is up to the caller to end the job
};

struct headroom_device {
    int32_t number; // on its node
    double share;
};

struct headroom_place {
    uint32_t node;
    int64_t tasks;
    size_t device_count;
    const struct headroom_device *devices;
};

struct headroom_decision {
    int64_t ticket;
    size_t place_count; // 0 for an eviction: the job must stop, and waits again
    const struct headroom_place *places;
};

struct headroom_decisions {
    size_t count;
    const struct headroom_decision *items; // the evictions come first
    int64_t wake;                          // when to pass again even if nothing happens
};

struct headroom;

// Never NULL. If headroom_error then has a text, it is good only for destroying. Where memory runs
// out, the process ends.
struct headroom *headroom_create(const struct headroom_pool *pools, size_t pool_count,
                                 const struct headroom_policy *policy);
void headroom_destroy(struct headroom *scheduler);

// Why the last call failed; NULL if it did not.
const char *headroom_error(const struct headroom *scheduler);

// Returns a ticket, which is used again once the job is removed; or -1 if the job can never run,
// or an argument is wrong. What is kept of removed jobs is freed from time to time; of the users
// who then have no job, the 10,000 with the most past use are remembered for fair share.
int64_t headroom_submit(struct headroom *scheduler, const struct headroom_job *job, int64_t now);

// The job has ended or is cancelled. Returns 0, or -1 if there is no such job.
int headroom_remove(struct headroom *scheduler, int64_t ticket, int64_t now);

// Pass after every submit, removal and change of a node, or after several at one time.
// These two return what is valid until the next call of either; or NULL.
const struct headroom_decisions *headroom_pass(struct headroom *scheduler, int64_t now);
const struct headroom_decisions *headroom_set_down(struct headroom *scheduler, uint32_t node,
                                                   int is_down, int64_t now);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
