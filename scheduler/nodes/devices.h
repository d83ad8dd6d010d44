// Chooses the GPUs on a node for tasks that are known to fit there.
#pragma once

#include "scheduler/nodes/node_avail.h"

// The most shares that devices_choose can write.
static inline size_t devices_needed(const struct shape *shape, int64_t tasks,
                                    const struct node_avail *room)
{
    return (size_t)(shape->constraints
                        ? room->gpu_count
                        : min_i64(tasks * ((shape->gpus + WHOLE - 1) / WHOLE), room->gpu_count));
}

// Each task takes, of the devices with enough free in `room`, those with the least free in
// `ranking`; ties go to the lowest. But a shared device comes after an idle one, and is not booked
// past one whole while another could stay within. Writes the shares in order of device and returns
// their number.
uint32_t devices_choose(const struct shape *shape, int64_t tasks, const struct node_avail *room,
                        const struct node_avail *ranking, struct device_alloc *shares);

// The tasks as a holding, but without their devices.
static inline struct node_alloc node_alloc_bare(const struct shape *shape,
                                                const struct node_avail *room, int64_t tasks)
{
    struct need need =
        shape->constraints
            ? layout_need(&shape->constraints->layout, &shape->constraints->pools[room->pool],
                          shape->cpus, shape->memory, tasks)
            : (struct need){0, tasks * shape->memory, tasks * shape->cpus};
    return (struct node_alloc){
        .node = room->node,
        .tasks = tasks,
        .cpus = need.booked_cpus,
        .memory = need.memory,
        .gpu_memory = shape->gpu_memory,
        .piece = shape_layout(shape)->takes_node ? WHOLE : shape_piece(shape),
        .part = shape->part,
        .resources = shape->resources,
    };
}

// And with them, its shares written to `shares`.
static inline struct node_alloc node_alloc_of(const struct shape *shape, int64_t tasks,
                                              const struct node_avail *room,
                                              const struct node_avail *ranking,
                                              struct device_alloc *shares)
{
    struct node_alloc node_alloc = node_alloc_bare(shape, room, tasks);
    node_alloc.shares = shares;
    if (shape->gpus || shape->constraints)
        node_alloc.share_count = devices_choose(shape, tasks, room, ranking, shares);
    return node_alloc;
}
