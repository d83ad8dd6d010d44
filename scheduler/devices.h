// Chooses the GPUs on a node for tasks that are known to fit there.
#pragma once

#include "scheduler/room.h"

// The most shares that devices_choose can write.
static inline size_t devices_needed(const struct shape *shape, int64_t tasks,
                                    const struct room *room)
{
    return (size_t)least(tasks * ((shape->gpus + WHOLE - 1) / WHOLE), room->gpu_count);
}

// Each task takes, of the devices with enough free in `room`, those with the least free in
// `ranking`; ties go to the lowest. No device is booked past one whole while another could stay
// within. Writes the shares in order of device and returns their number.
uint32_t devices_choose(const struct shape *shape, int64_t tasks, const struct room *room,
                        const struct room *ranking, struct share *shares);

// The tasks as a holding, its shares written to `shares`.
static inline struct holding holding_of(const struct shape *shape, uint32_t node, int64_t tasks,
                                        const struct room *room, const struct room *ranking,
                                        struct share *shares)
{
    return (struct holding){
        .node = node,
        .share_count = shape->gpus ? devices_choose(shape, tasks, room, ranking, shares) : 0,
        .tasks = tasks,
        .cpus = tasks * shape->cpus,
        .memory = tasks * shape->memory,
        .gpu_memory = shape->gpu_memory,
        .piece = shape_piece(shape),
        .shares = shares,
        .resources = shape->resources,
    };
}
