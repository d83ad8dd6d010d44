// What a shape asks for, as keys that are compared as bytes. Whatever groups like shapes builds its
// key from these, so a member of `struct shape` that bears on fitting is added only here. Lists are
// interned, so their addresses tell them apart.
//
// Memory is left out, because shapes that differ only in that are grouped together.
#pragma once

#include <string.h>

#include "scheduler/nodes/shape.h"

BEGIN_COMPARED_AS_BYTES

// All that decides a shape's slots on one node.
struct slots_key {
    int64_t tasks;
    int64_t max_per_node;
    int64_t cpus;
    int64_t gpus;
    int64_t gpu_memory;
    const int64_t *resources;
    const uint8_t *suits_pool;
    const struct node_constraints *constraints;
};

// All that decides whether one part of a shape fits.
struct fit_key {
    struct slots_key slots;
    int64_t min_nodes;
    int64_t max_nodes;
    const struct network *network;
};

END_COMPARED_AS_BYTES

static inline struct slots_key shape_slots_key(const struct shape *shape)
{
    return (struct slots_key){
        .tasks = shape->tasks,
        .max_per_node = shape->max_per_node,
        .cpus = shape->cpus,
        .gpus = shape->gpus,
        .gpu_memory = shape->gpu_memory,
        .resources = shape->resources,
        .suits_pool = shape->suits_pool,
        .constraints = shape->constraints,
    };
}

static inline struct fit_key shape_fit_key(const struct shape *shape)
{
    return (struct fit_key){
        .slots = shape_slots_key(shape),
        .min_nodes = shape->min_nodes,
        .max_nodes = shape->max_nodes,
        .network = shape->network,
    };
}

// Whether two shapes that have equal CPUs and memory would fit alike.
static inline bool shapes_differ_only_in_size(const struct shape *a, const struct shape *b)
{
    struct fit_key of_a = shape_fit_key(a);
    struct fit_key of_b = shape_fit_key(b);
    of_b.slots.cpus = of_a.slots.cpus;
    return memcmp(&of_a, &of_b, sizeof of_a) == 0;
}
