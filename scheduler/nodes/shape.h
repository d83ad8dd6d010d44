// A request made ready for one cluster: its names are resolved, so fitting is plain arithmetic.
#pragma once

#include "base/util/intern.h"
#include "scheduler/cluster.h"

// What shapes and rooms must agree on.
struct catalog {
    const struct cluster *cluster;
    bool counts_gpu_memory;
    struct intern resource_names;
    struct intern node_names; // empty until a request names a node
    struct intern lists;      // shapes' lists, shared where equal
};

// What a shape keeps of its request's terms, as that decides where it fits.
struct constraints {
    struct layout layout;
    const struct pool *pools;
    const uint8_t *suits_node; // NULL for all
    bool names_hosts;
};

// And as that decides when it is its turn.
struct shape_attrs {
    uint32_t account; // NO_INDEX where users are not told apart
    int64_t priority, nice;
    int64_t checkpoint_period; // 0 for none
    int64_t max_running, running;
    struct partition_attrs partition;
    struct cpu_gpu_count total;
    int64_t weight; // its largest share of the cluster, of GPUs or CPUs; see SHARE_OF_ALL
};

// See kin.h.
struct job_class {
    uint32_t number;
    struct shape *lightest, *heaviest;
};

struct shape {
    int64_t tasks;
    int64_t nodes, max_nodes;              // each 0 for any
    int64_t max_per_node;                  // never 0
    int64_t cpus, memory, gpus;            // for each task
    const int64_t *resources;              // for each task, in the catalogue's order; NULL for none
    int64_t gpu_memory;                    // on each device; 0 unless the catalogue counts it
    const uint8_t *suits_pool;             // as from pool_kinds_suiting
    const struct constraints *constraints; // or NULL
    struct cpu_gpu_count least;            // it cannot fit with less free in all
    struct shape *next;                    // as in struct request_ext
    struct job_class *job_class;           // NULL on later parts
    uint32_t number, part;
    uint8_t strategy;
    bool is_bundled;
    bool needs_idle_devices; // where they are shared; only on the copies of idle_first.c
    const char *rejection;
    struct shape_attrs attrs;
    int64_t jobs_learnt; // how many of its jobs a placement rule that learns has been told of

    // What follows is remembered about it, and is lost in a copy.
    struct memo {
        // By fit.c: every node that had room for a task when the log stood at `roomy_as_of`.
        ARRAY(uint32_t) roomy;
        uint64_t roomy_as_of; // 0 when unknown

        // By holds.c.
        uint64_t up_as_of;
        bool fits_up_nodes;

        // By outlook.c.
        uint8_t cause;
        uint64_t cause_as_of;
        struct shape *lesser; // the same with less to ask; or NULL

        // By eligible_pools.c.
        const uint8_t *usable_gpus; // or NULL

        // By idle_first.c.
        struct shape *on_idle_devices; // or NULL
    } memo;
};

void catalog_init(struct catalog *catalog, const struct cluster *cluster, bool counts_gpu_memory);
void catalog_free(struct catalog *catalog);

// Of this one part of a request: `next`, the numbers, `rejection` and `claimant` are the caller's.
struct shape shape_of(struct catalog *catalog, const struct request *request);

// Sets `least`, from the shape and from that of the next.
void shape_total(struct shape *shape);

// With all that follows it.
void shape_forget(struct shape *shape);

// A copy of this one part that remembers nothing, so that it may be changed.
static inline struct shape shape_afresh(const struct shape *shape)
{
    struct shape copy = *shape;
    copy.next = NULL;
    copy.job_class = NULL;
    copy.is_bundled = false;
    copy.memo = (struct memo){0};
    return copy;
}

// The alternative, or the group of bundles, with this number; NULL if the shape lacks it.
static inline const struct shape *shape_part(const struct shape *shape, uint32_t part)
{
    while (shape && shape->part != part)
        shape = shape->next;
    return shape;
}

static inline const struct layout *shape_layout(const struct shape *shape)
{
    return shape->constraints ? &shape->constraints->layout : &NO_REQUEST_EXT.layout;
}

// What a task books on each of its devices.
static inline int32_t shape_piece(const struct shape *shape)
{
    return (int32_t)min_i64(shape->gpus, WHOLE);
}
