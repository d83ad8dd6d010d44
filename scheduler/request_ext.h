// What a request may say beyond its identical tasks. Most have none of it.
// These are compared byte by byte, so they have no padding.
#pragma once

#include <stdbool.h>

#include "base/util/units.h"

// How many nodes of its range a job takes.
enum extent {
    EXTENT_ANY,
    EXTENT_WIDEST,
    EXTENT_ELASTIC, // the most, and it gains a task for each beyond the least
};

// How Slurm's choice of nodes sizes them up for a job.
enum sizing {
    SIZING_BY_CPUS,
    SIZING_BY_COUNT,    // all that have room are alike
    SIZING_BY_GPUS,     // the most free first; the lightest are filled first
    SIZING_BY_ALL_GPUS, // the same, but they are filled in the cluster's order
};

// How a job's part on one node differs from the sum of its tasks there. Zeroed if it does not.
struct layout {
    int64_t cpus, memory; // once on each node
    int64_t memory_per_cpu;
    int64_t cpu_sharers; // so many jobs may be given one CPU; or 0
    int64_t max_nodes;   // makes the request's `nodes` the least of a range; or 0
    uint8_t extent;
    bool gpus_are_per_node;
    bool takes_cores;   // its CPUs are rounded up to whole cores
    bool skips_threads; // each CPU that it asks for takes a core
    bool takes_node;    // all the CPUs and GPUs
    bool takes_memory;  // all of it
    bool uses_mps;
    uint8_t sizing;
};

enum strategy {
    STRATEGY_NONE,
    STRATEGY_PACK,
    STRATEGY_SPREAD,
    STRATEGY_STRICT_PACK,
    STRATEGY_STRICT_SPREAD,
};

// Zeroed for a job without one.
struct partition_attrs {
    const uint8_t *pools; // by pool: whether it belongs
    int32_t tier;
    int32_t prefers_idle; // Slurm's LLN
    double factor;        // from 0 to 1
};

struct checkpoint {
    int64_t every, cost; // `every` is 0 for none
};

// In the units of base/util/units.h. They are not whole numbers, for a job may ask for absurdly
// much.
struct request_totals {
    double cpus, memory, gpus;
};

struct request_ext {
    const char *user; // NULL unless the policy tells users apart
    int64_t priority;
    int64_t nice; // where `priority` is minus sbatch's --nice; else 0
    struct checkpoint checkpoint;
    int64_t max_running; // of the jobs with this very request; or 0
    const char *refusal; // why the site would not run it; or NULL

    struct layout layout;
    struct request_totals total; // where that is not simply its tasks' sum; else zeroed
    const uint8_t *pools;        // by pool: whether it may run there; NULL for all
    const char *const *hosts, *const *excluded_hosts; // nodes' names, ending with NULL; or NULL
    struct partition_attrs partition;

    // With a strategy, the next group of bundles; without, what to try if this does not fit.
    const struct request *next;
    int64_t strategy;

    // The job fields that all this was made from, to write them out again.
    const char *sbatch, *bundles, *partition_name, *throttle, *constraint;
    int64_t shards, mps;
};

extern const struct request_ext NO_REQUEST_EXT;

// None comes at the very end of the work.
static inline int64_t checkpoints_in(struct checkpoint checkpoint, int64_t work)
{
    return checkpoint.every && work > 0 ? (work - 1) / checkpoint.every : 0;
}

// The time that so much work takes, or the most that a duration can be.
static inline int64_t length_with(struct checkpoint checkpoint, int64_t work)
{
    wide_int length = work + (wide_int)checkpoints_in(checkpoint, work) * checkpoint.cost;
    return length > DURATION_MAX ? DURATION_MAX : (int64_t)length;
}
