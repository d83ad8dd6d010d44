// A shape is a request made ready for one cluster. Its names are resolved, so that fitting it is
// plain arithmetic. All jobs with equal requests share one shape, and they fit or fail together.
//
// A request with alternatives, or with several groups of bundles, becomes a chain of shapes, one
// for each part. The first part stands for the whole.
#pragma once

#include "scheduler/accounts.h"
#include "scheduler/nodes/catalog.h"

// How it is decided whether a shape fits. fit.c has a row for each.
enum fit_method {
    FIT_GANG,    // identical tasks: the nodes' slots are added up
    FIT_BUNDLES, // Ray's bundles, where they differ or must be spread: placed one by one
    FIT_METHOD_COUNT,
};

BEGIN_COMPARED_AS_BYTES

// For a shape whose fit on a node is more than the sum of its tasks.
struct node_constraints {
    struct layout layout;
    const uint8_t *suits_node; // by node; NULL unless the job names or excludes nodes
    int64_t names_hosts;       // whether it names nodes, rather than only excluding some
    int64_t is_only_reserved; // the job has no constraint of its own: only reservations close nodes
};

END_COMPARED_AS_BYTES

// Shapes that differ only in memory, and so share a queue; see queue/job_class.h.
struct job_class {
    uint32_t number;
    struct shape *smallest; // the one that asks for the least memory
    struct shape *largest;  // the one that asks for the most
};

// Answers about a shape that other files remember. Each `as_of` is 0 while there is none.
struct shape_cache {
    // fit.c: every node that had a slot when the node log stood at `candidates_as_of`.
    ARRAY(uint32_t) candidates;
    uint64_t candidates_as_of;

    // core/queue_refresh.c: whether the shape would fit the nodes that are up, were they empty.
    bool fits_up_nodes;
    uint64_t fits_up_nodes_as_of; // a count of changes to nodes' states

    // core/wait_cause.c: why the shape does not fit, and a copy that asks for one thing less.
    uint8_t cause;
    uint64_t cause_as_of; // a position in the node log
    struct shape *relaxed;

    const uint8_t *usable_gpus;    // eligible_pools.c
    struct shape *on_idle_devices; // placement/idle_first.c
};

struct shape {
    // What it asks for. The amounts are for each task.
    int64_t tasks;
    int64_t min_nodes;    // 0 for any
    int64_t max_nodes;    // 0 for any
    int64_t max_per_node; // never 0
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
    int64_t gpu_memory;             // on each device; 0 unless the catalog counts it
    const int64_t *resources;       // in the catalog's order; NULL for none
    struct cpu_gpu_count min_total; // the whole chain cannot fit with less than this free

    // Where it may run.
    const uint8_t *suits_pool;                  // by pool, as from pool_kinds_suiting
    const struct node_constraints *constraints; // or NULL
    const struct network *network;              // NULL unless the switches limit its nodes
    bool needs_idle_devices;                    // only on the copies of placement/idle_first.c
    enum fit_method fit_method;
    enum strategy strategy;
    const char *rejection; // why it can never run; or NULL

    // Its place in the chain, and among the scheduler's shapes.
    struct shape *alternative;
    struct shape *next_group;
    uint32_t part;               // as for request_part
    uint32_t number;             // the same for all parts
    struct job_class *job_class; // NULL on later parts

    // How the queue treats it.
    const struct request *request; // this part's
    struct job_accounting accounting;
    const struct shape_limits *limits;    // those that hold for this part; see limits/limits.h
    const struct cohort_charges *charges; // NULL without nominal quotas; see limits/cohorts.h
    struct shape *original;               // of a variant, as in core/variants.h; else NULL
    struct queue_attrs attrs;
    struct partition_attrs partition;
    uint32_t user;              // in the user table; NO_INDEX if users are not told apart
    struct cpu_gpu_count total; // what one job counts against its user's quota
    int64_t dominant_share;     // its share of the cluster's GPUs or CPUs, whichever is greater
    uint32_t share_node;        // in the share tree; NO_INDEX if users are not told apart
    int64_t use;                // what one running job adds to that node's use

    int64_t running_jobs;
    int64_t jobs_learned; // how many of its jobs the placement rule has been told of
    struct shape_cache cache;
};

// Resolves one part of a request. The caller links the chain, calls shape_set_min_total, and sets
// the numbers, `rejection` and the user's part. The shape borrows the request.
struct shape shape_from_request(struct catalog *catalog, const struct request *request);

// Call it after a change to the shape's amounts or to the parts after it.
void shape_set_min_total(struct shape *shape);

// Frees what the caches of the whole chain hold.
void shape_free_caches(struct shape *shape);

// A copy of this one part, which fits by itself and remembers nothing, so that it may be changed.
struct shape shape_copy_part(const struct shape *shape);

// As shape_copy_part, but the copy may use any node of its pools, whichever the job names or
// excludes. It points to `storage`.
struct shape shape_on_any_node(const struct shape *shape, struct node_constraints *storage);

// As shape_copy_part, but the copy binds sockets, or does not. It may point to `storage`.
struct shape shape_with_binding(const struct shape *shape, bool binds_sockets,
                                struct node_constraints *storage);

// The next alternative or group; NULL after the last part.
static inline struct shape *shape_next_part(const struct shape *shape)
{
    if (shape->alternative)
        return shape->alternative;
    return shape->next_group;
}

// NULL if the shape lacks that part, as when an alternative could never run.
static inline const struct shape *shape_part(const struct shape *shape, uint32_t part)
{
    while (shape && shape->part != part)
        shape = shape_next_part(shape);
    return shape;
}

// Never NULL.
static inline const struct layout *shape_layout(const struct shape *shape)
{
    if (!shape->constraints)
        return &NO_REQUEST_EXT.layout;
    return &shape->constraints->layout;
}

// By node: whether the job may run there. NULL if it neither names nor excludes any node.
static inline const uint8_t *shape_allowed_nodes(const struct shape *shape)
{
    if (!shape->constraints)
        return NULL;
    return shape->constraints->suits_node;
}

// Whether it takes just the sum of its tasks on a node, and the user has said nothing of its nodes.
static inline bool shape_is_plain(const struct shape *shape)
{
    return !shape->constraints || shape->constraints->is_only_reserved;
}

static inline bool shape_names_hosts(const struct shape *shape)
{
    return shape->constraints && shape->constraints->names_hosts;
}

// Whether no other job may run on its nodes.
static inline bool shape_is_exclusive(const struct shape *shape)
{
    return shape_layout(shape)->takes_node;
}

// Whether its cores must be on the sockets of its GPUs, on the nodes that have sockets.
static inline bool shape_binds_sockets(const struct shape *shape)
{
    return shape_layout(shape)->binds_sockets && shape->gpus > 0;
}

// Whether a plan must keep all later jobs off its nodes. Even a job that takes no CPU would keep a
// node from being idle, and any job might take the very cores that a bound one needs.
static inline bool shape_reserves_whole_nodes(const struct shape *shape)
{
    return shape_is_exclusive(shape) || shape_binds_sockets(shape);
}

// Whether a bound on its racks can keep it waiting.
static inline bool shape_has_max_switches(const struct shape *shape)
{
    return shape->network && shape_layout(shape)->max_switches > 0;
}

// Whether any nodes will do whose slots add up to its tasks. If not, only a gang can tell.
static inline bool shape_fits_by_sum(const struct shape *shape)
{
    return shape->max_nodes == 0 && !shape->network;
}

// No node with fewer CPUs free has a slot.
static inline int64_t shape_min_cpus(const struct shape *shape)
{
    if (shape->constraints && shape->constraints->layout.jobs_per_cpu > 1)
        return shape->cpus / shape->constraints->layout.jobs_per_cpu;
    return shape->cpus;
}

// What a task takes of each of its devices: all of it, or its fraction.
static inline int32_t shape_gpu_per_device(const struct shape *shape)
{
    return (int32_t)min_i64(shape->gpus, WHOLE);
}

static inline int64_t shape_devices_per_task(const struct shape *shape)
{
    return (shape->gpus + WHOLE - 1) / WHOLE;
}
