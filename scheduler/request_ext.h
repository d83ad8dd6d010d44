// What a request may say beyond its identical tasks: how the queue treats the job, which nodes it
// may use, how it is laid out on them, and what follows it in a chain. Most requests have none of
// this, and point to no extension at all.
#pragma once

#include <stdbool.h>

#include "base/util/intern.h"
#include "base/util/units.h"

struct pod;

// How many nodes a job takes when it names a range, as Slurm's `-N 2-4` does.
enum node_range_rule {
    NODE_RANGE_ANY,     // whichever number the placement rule arrives at
    NODE_RANGE_WIDEST,  // as many as have room
    NODE_RANGE_ELASTIC, // as many as have room, with one more task for each beyond the minimum
};

// How Slurm's placement compares nodes for a job.
enum sizing {
    SIZING_BY_CPUS,
    SIZING_BY_COUNT,    // all nodes that have room are alike
    SIZING_BY_GPUS,     // most free GPUs first; tasks go first to the nodes of lowest weight
    SIZING_BY_ALL_GPUS, // most free GPUs first; tasks go to the nodes in the cluster's order
};

// Ray's strategies for the bundles of a placement group.
enum strategy {
    STRATEGY_NONE,
    STRATEGY_PACK,
    STRATEGY_SPREAD,
    STRATEGY_STRICT_PACK,
    STRATEGY_STRICT_SPREAD,
};

// The names that a job carries in the queue. Each may be NULL.
enum queue_name {
    QUEUE_NAME_USER,     // ignored unless the policy tells users apart
    QUEUE_NAME_THROTTLE, // as written, such as "sweep%4"
    QUEUE_NAME_ACCOUNT,  // whoever builds the request has put in the default, here and for the QOS
    QUEUE_NAME_QOS,
    QUEUE_NAME_RESERVATION,
    QUEUE_NAME_FLAVORS, // whose quota this part takes, joined by '|'; the builder sets it
    QUEUE_NAME_COUNT,
};

BEGIN_COMPARED_AS_BYTES

struct checkpoint {
    int64_t every; // the work between two checkpoints; 0 for none
    int64_t cost;  // the time that one takes
};

// What decides when it is a job's turn, and what an eviction would cost it. The scheduler copies
// and compares all its names and numbers, so a new one of those needs no code there.
struct queue_attrs {
    const char *names[QUEUE_NAME_COUNT];
    int64_t priority;
    int64_t nice;        // sbatch's --nice, if `priority` was made from that; else 0
    int64_t max_running; // the throttle's cap on running jobs of this shape; 0 for none
    struct checkpoint checkpoint;
    const struct resource *licences; // for the whole job, from those of the whole cluster; or NULL
    int64_t no_requeue;              // if it would be requeued, it is cancelled instead
    int64_t never_preempts;          // it waits for room, whatever its priority
    int64_t switch_wait; // the layout's `max_switches` lapses after so long in the queue

    // A log recorded the job, so the site took its submit, and let it into the reservation it
    // names.
    int64_t was_admitted;

    // It is known to run already, so no limit on the size of a job rejects it.
    int64_t is_known_to_run;

    // Only the scheduler sets these, in the variants that it makes of a shape; see core/variants.h.
    int64_t variant;
    int64_t limit; // of all the variant's jobs, where their rank or their limits depend on it; or 0
};

// The nodes that a job may use.
struct node_filter {
    const uint8_t *pools;              // by pool: whether the job may run there; NULL for all
    const char *const *hosts;          // only these nodes; ends with NULL; NULL for all
    const char *const *excluded_hosts; // none of these nodes; ends with NULL; or NULL

    // Only the scheduler sets these, for reservations.
    const uint8_t *open_nodes; // by node: whether the job may start there now; NULL for all
    int64_t is_confined;       // those are the nodes of a reservation that the job is in
};

// How what a job takes of one node differs from the sum of its tasks there. Zeroed if it does not.
struct layout {
    int64_t cpus;           // taken once on each node
    int64_t memory;         // taken once on each node
    int64_t memory_per_cpu; // for each CPU that the job is given
    int64_t jobs_per_cpu;   // how many jobs may be given one CPU; 0 if CPUs are not shared
    int64_t max_nodes;      // makes the request's `nodes` the minimum of a range; or 0
    int32_t max_switches;   // leaf switches that it may span, as with --switches; 0 for any
    int32_t binds_sockets;  // it may have only cores of its GPUs' sockets: enforce-binding
    uint8_t node_range;     // enum node_range_rule
    uint8_t sizing;         // enum sizing
    bool gpus_are_per_node; // the request's `gpus` are for each node, not for each task
    bool takes_cores;       // its CPUs are rounded up to whole cores
    bool skips_threads;     // each CPU that it asks for takes a whole core
    bool takes_node;        // it takes all the CPUs and GPUs, as with --exclusive
    bool takes_memory;      // it takes all the memory, as with --mem=0
    bool uses_mps;          // it needs a device that offers MPS
};

// The partition that a job is in. Zeroed if it is in none.
struct partition_attrs {
    const char *name;
    const uint8_t *pools; // by pool: whether the pool is in the partition
    int32_t tier;         // Slurm's PriorityTier
    int32_t prefers_idle; // Slurm's LLN: the least loaded nodes come first
    double factor;        // the partition's priority factor, from 0 to 1
};

// In the units of base/util/units.h. They are doubles because a job may ask for absurdly much.
struct request_totals {
    double cpus;
    double memory;
    double gpus;
};

struct request_ext {
    struct queue_attrs queue;
    struct node_filter filter;
    struct layout layout;
    struct partition_attrs partition;
    struct request_totals total; // zeroed where the total is simply the sum of the tasks
    const struct pod *pod;       // see pod.h; or NULL
    const char *refusal;         // why the site would refuse the job; or NULL

    // A request can be the first of a chain of parts. At most one of these two is set.
    const struct request *alternative; // what to try if this part does not fit
    const struct request *next_group;  // further bundles, which start together with these
    int64_t strategy;                  // enum strategy
};

END_COMPARED_AS_BYTES

extern const struct request_ext NO_REQUEST_EXT;

// How many checkpoints fall within so much work. None comes at its very end.
static inline int64_t checkpoints_in(struct checkpoint checkpoint, int64_t work)
{
    if (checkpoint.every == 0 || work <= 0)
        return 0;
    return (work - 1) / checkpoint.every;
}

// The time that so much work takes with its checkpoints, up to DURATION_MAX.
static inline int64_t length_with_checkpoints(struct checkpoint checkpoint, int64_t work)
{
    wide_int length = work + (wide_int)checkpoints_in(checkpoint, work) * checkpoint.cost;
    if (length > DURATION_MAX)
        return DURATION_MAX;
    return (int64_t)length;
}
