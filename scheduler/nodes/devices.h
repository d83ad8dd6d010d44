// Chooses the GPUs on a node for tasks that are known to fit there, and works out what the tasks
// take of the node.
#pragma once

#include "scheduler/nodes/sockets.h"

// The most entries that the `devices` of any node allocation can have.
enum { NODE_ALLOC_MAX_ENTRIES = CLUSTER_MAX_GPUS_PER_NODE + CLUSTER_MAX_SOCKETS };

// The most entries that node_alloc_fill can write.
static inline size_t devices_max_count(const struct shape *shape, int64_t tasks,
                                       const struct node_avail *avail)
{
    int64_t devices = avail->device_count;
    if (!shape->constraints)
        devices = min_i64(tasks * shape_devices_per_task(shape), devices);
    return (size_t)devices + avail->socket_count;
}

// Writes the chosen devices in order of their numbers, and returns how many there are.
//
// Of the devices with enough free in `allowed`, each task takes those with the least free in `now`,
// and among equals the lowest. Where devices are shared, an idle one comes first, and none is
// booked past one whole while another could stay within it.
uint32_t devices_choose(const struct shape *shape, int64_t tasks, const struct node_avail *allowed,
                        const struct node_avail *now, struct device_alloc *devices);

// What the tasks take of the node, but for their devices.
static inline struct node_alloc node_alloc_without_devices(const struct shape *shape, int64_t tasks,
                                                           const struct node_avail *avail)
{
    struct node_alloc alloc = {
        .node = avail->node,
        .tasks = tasks,
        .gpu_memory = shape->gpu_memory,
        .gpu_per_device = (int16_t)shape_gpu_per_device(shape),
        .part = shape->part,
        .resources = shape->resources,
    };

    const struct node_constraints *constraints = shape->constraints;
    if (!constraints) {
        alloc.cpus = tasks * shape->cpus;
        alloc.memory = tasks * shape->memory;
        return alloc;
    }

    struct node_need need =
        layout_need(&constraints->layout, avail->spec, shape->cpus, shape->memory, tasks);
    alloc.cpus = need.booked_cpus;
    alloc.memory = need.memory;
    if (constraints->layout.takes_node)
        alloc.gpu_per_device = WHOLE;
    return alloc;
}

// The same with its devices, and its cores where those matter. `alloc` then points to `devices`.
static inline void node_alloc_fill(struct node_alloc *alloc, const struct shape *shape,
                                   int64_t tasks, const struct node_avail *allowed,
                                   const struct node_avail *now, struct device_alloc *devices)
{
    *alloc = node_alloc_without_devices(shape, tasks, allowed);
    alloc->devices = devices;
    if (allowed->socket_count > 0)
        sockets_choose(shape, allowed, now, alloc, devices);
    else if (shape->gpus || shape->constraints)
        alloc->device_count = devices_choose(shape, tasks, allowed, now, devices);
}
