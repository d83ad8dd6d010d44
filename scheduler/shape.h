// A request made ready for one cluster: its names are resolved, so fitting is plain arithmetic.
#pragma once

#include "base/intern.h"
#include "scheduler/cluster.h"

// What shapes and rooms must agree on.
struct catalogue {
    const struct cluster *cluster;
    bool counts_gpu_memory;
    struct intern resource_names;
    struct intern lists; // shapes' lists, shared where equal
};

struct shape {
    int64_t tasks, nodes;
    int64_t max_per_node;       // never 0
    int64_t cpus, memory, gpus; // for each task
    const int64_t *resources;   // for each task, in the catalogue's order; NULL for none
    int64_t gpu_memory;         // on each device; 0 unless the catalogue counts it
    const uint8_t *suits_pool;  // 0 if not; else a bit for each slice that suits, or 1 without MIG
    const char *rejection;
    uint32_t number;

    // Kept by fit.c: every node that had room for a task when the node log stood at `roomy_as_of`.
    ARRAY(uint32_t) roomy;
    uint64_t roomy_as_of; // 0 when unknown

    // Kept by outlook.c.
    uint8_t cause;
    uint64_t cause_as_of;
    struct shape *lesser; // the same with less to ask; or NULL
};

void catalogue_init(struct catalogue *catalogue, const struct cluster *cluster,
                    bool counts_gpu_memory);
void catalogue_free(struct catalogue *catalogue);

// Leaves `rejection` and `number` to the caller.
struct shape shape_of(struct catalogue *catalogue, const struct request *request);

// A copy that remembers nothing, so that it may be changed.
static inline struct shape shape_afresh(const struct shape *shape)
{
    return (struct shape){shape->tasks,        shape->nodes,
                          shape->max_per_node, shape->cpus,
                          shape->memory,       shape->gpus,
                          shape->resources,    shape->gpu_memory,
                          shape->suits_pool,   .number = shape->number};
}

// What a task books on each of its devices.
static inline int32_t shape_piece(const struct shape *shape)
{
    return (int32_t)least(shape->gpus, WHOLE);
}
