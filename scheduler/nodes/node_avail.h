// What is available on one node, and how many tasks of a shape that has room for (its "slots").
// The same struct serves for a node as it is now, and as it would be at some later time.
#pragma once

#include "base/util/numbers.h"
#include "base/util/units.h"
#include "scheduler/node_alloc.h"
#include "scheduler/nodes/shape.h"

// Placement tells free GPUs apart to a twentieth of a device.
enum { LEVELS_PER_GPU = 20 };

struct node_avail {
    // What is free.
    int64_t cpus;
    int64_t memory;
    int32_t *device_free; // by device, in ten-thousandths; avail_socket_cpus come after them
    int64_t *gpu_memory;  // by device; NULL where it is not counted
    int64_t *resources;   // by custom resource, in the catalog's order

    // No task can get more GPUs here than this. It follows from `device_free`: it is the idle
    // devices plus the largest free fraction of another, or where devices are oversubscribed, all
    // that can still be booked.
    int64_t max_task_gpus;

    // No job may start here, whatever is free: the node is not up, or is kept whole for a job.
    bool is_closed;

    // What never changes.
    bool is_present;    // it is the node as it is now, and no copy; see sockets.c
    bool is_plain;      // its devices are all alike, are not shared, and have no memory to count
    bool is_idle_first; // its devices are shared, but only when none is idle
    uint8_t resource_count;
    uint8_t socket_count; // 0 unless GPUs are bound to sockets
    int32_t device_count;
    int32_t bookable; // of each device: WHOLE, or more where devices are oversubscribed
    uint32_t pool;
    uint32_t node;
    const struct pool *spec;
};

// An empty node of the pool, with its lists in `arena`.
struct node_avail avail_of_pool(const struct catalog *catalog, uint32_t pool, struct arena *arena);

// A copy with lists of its own, in `arena`.
struct node_avail avail_clone(const struct node_avail *avail, struct arena *arena);

// Copies what is free. `to` must have been made for the same pool.
void avail_copy(struct node_avail *to, const struct node_avail *from);

// Lowers each amount to what `other` has, where that is less.
void avail_intersect(struct node_avail *avail, const struct node_avail *other);

// Whether two of one pool have just the same free.
bool avail_equal(const struct node_avail *a, const struct node_avail *b);

// All that can still be booked of its devices.
int64_t avail_free_gpus(const struct node_avail *avail);

// The devices on which nothing is booked.
int32_t avail_idle_devices(const struct node_avail *avail);

// By socket: its free CPUs. In a plan, these need not add up to the node's.
static inline int32_t *avail_socket_cpus(const struct node_avail *avail)
{
    return avail->device_free + avail->device_count;
}

// On a plain node, the same as avail_idle_devices, without a look at each device.
static inline int64_t avail_whole_gpus(const struct node_avail *avail)
{
    return avail->max_task_gpus / WHOLE;
}

static inline bool pool_is_idle_first(const struct pool *pool)
{
    return pool->sharing.mode != SHARING_NONE && !pool->sharing.ignores_idle;
}

// The device's bit in a set of kinds of device, such as pool_kinds_suiting gives.
static inline uint8_t avail_kind_bit(const struct node_avail *avail, int32_t device)
{
    if (avail->is_plain || !avail->spec->kind_of)
        return 1;
    return (uint8_t)(1U << avail->spec->kind_of[device]);
}

static inline bool avail_device_suits(const struct node_avail *avail, const struct shape *shape,
                                      int32_t device)
{
    return shape->suits_pool[avail->pool] & avail_kind_bit(avail, device);
}

// How many of the shape's tasks could each have their part of this device.
int64_t avail_device_slots(const struct node_avail *avail, const struct shape *shape,
                           int32_t device);

// The parts of the inline functions below that jobs with only CPUs and memory do not need.
void avail_add_gpus_and_resources(struct node_avail *avail, const struct node_alloc *alloc,
                                  int32_t sign);
int64_t avail_slots_by_gpus_and_resources(const struct node_avail *avail, const struct shape *shape,
                                          int64_t slots);
int64_t avail_slots_with_constraints(const struct node_avail *avail, const struct shape *shape);

// Adds the allocation to what is free if `sign` is 1, and subtracts it if `sign` is -1.
static inline void avail_add(struct node_avail *avail, const struct node_alloc *alloc, int32_t sign)
{
    avail->cpus += sign * alloc->cpus;
    avail->memory += sign * alloc->memory;
    if (alloc->device_count > 0 || alloc->resources || alloc->socket_count > 0)
        avail_add_gpus_and_resources(avail, alloc, sign);
}

static inline void avail_take(struct node_avail *avail, const struct node_alloc *alloc)
{
    avail_add(avail, alloc, -1);
}

static inline void avail_release(struct node_avail *avail, const struct node_alloc *alloc)
{
    avail_add(avail, alloc, 1);
    if (alloc->opens_node)
        avail->is_closed = false;
}

// Lowers `slots` to the number of tasks that fit in `free`, if each needs `each`.
static inline int64_t slots_within(int64_t slots, int64_t free, int64_t each)
{
    if (each == 0 || (wide_int)slots * each <= free)
        return slots;
    return free / each;
}

// How many tasks fit. This is the only place that decides so. It may stop counting at `enough`,
// which must not be more than the shape's `max_per_node`.
static inline int64_t avail_slots_up_to(const struct node_avail *avail, const struct shape *shape,
                                        int64_t enough)
{
    // On a busy cluster, it is mostly the GPUs that are lacking.
    if (shape->gpus > avail->max_task_gpus || avail->is_closed || !shape->suits_pool[avail->pool])
        return 0;
    if (shape->constraints) {
        const uint8_t *suits_node = shape->constraints->suits_node;
        if (suits_node && !suits_node[avail->node])
            return 0;
        if (!shape->constraints->is_only_reserved)
            return avail_slots_with_constraints(avail, shape);
    }
    if (avail->cpus < shape->cpus)
        return 0;

    int64_t slots = slots_within(enough, avail->cpus, shape->cpus);
    slots = slots_within(slots, avail->memory, shape->memory);
    if (shape->gpus || shape->resources)
        slots = avail_slots_by_gpus_and_resources(avail, shape, slots);
    return slots;
}

static inline int64_t avail_slots(const struct node_avail *avail, const struct shape *shape)
{
    return avail_slots_up_to(avail, shape, shape->max_per_node);
}

// Whether the whole job fits on this one node.
static inline bool avail_holds_all_tasks(const struct node_avail *avail, const struct shape *shape)
{
    int64_t enough = min_i64(shape->max_per_node, shape->tasks);
    return shape->min_nodes <= 1 && avail_slots_up_to(avail, shape, enough) >= shape->tasks;
}

// An amount of GPUs as the index of nodes counts it. A task fits only on a node whose
// `max_task_gpus` is at the task's own level or above.
static inline uint32_t gpu_level(int64_t gpus)
{
    return (uint32_t)(gpus / (WHOLE / LEVELS_PER_GPU));
}
