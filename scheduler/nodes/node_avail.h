// What is free on one node, and how many tasks of a shape that has room for.
#pragma once

#include "base/util/numbers.h"
#include "base/util/units.h"
#include "scheduler/node_alloc.h"
#include "scheduler/nodes/shape.h"

// Placement tells free GPUs apart to a twentieth of a device.
enum { LEVELS_PER_GPU = 20 };

struct node_avail {
    int64_t cpus, memory; // the first is negative where nothing at all may start
    // Where devices are oversubscribed, these two are instead the whole and the odd part of all
    // that can still be booked.
    int32_t idle_gpus;  // devices that nobody uses
    int32_t best_share; // the most that is free on a device in use
    int32_t gpu_count;
    uint32_t pool, node;
    int32_t bookable;   // of each device
    bool is_plain;      // its devices are all alike, are not shared, and have no memory to count
    bool is_idle_first; // its devices are shared, but only when none is idle
    uint8_t resource_count;
    const uint8_t *kind_of; // as in struct pool
    int32_t *shares;        // free on each device
    int64_t *gpu_memory;    // likewise; NULL where it is not counted
    int64_t *resources;     // free of each custom resource
};

// A room with the pool's whole capacity, its lists in `arena`.
struct node_avail avail_of_pool(const struct catalog *catalog, uint32_t pool, struct arena *arena);

// A copy with lists of its own.
struct node_avail avail_clone(const struct node_avail *room, struct arena *arena);

// `to` must have been made for the same pool.
void avail_copy(struct node_avail *to, const struct node_avail *from);

// Lowers each amount to what `other` has.
void avail_intersect(struct node_avail *room, const struct node_avail *other);

int64_t avail_free_gpus(const struct node_avail *room);

// The devices on which nothing is booked.
int32_t avail_idle_devices(const struct node_avail *room);

static inline bool pool_is_idle_first(const struct pool *pool)
{
    return pool->sharing.mode != SHARING_NONE && !pool->sharing.ignores_idle;
}

static inline bool avail_device_suits(const struct node_avail *room, const struct shape *shape,
                                      int32_t device)
{
    return shape->suits_pool[room->pool] >> (room->kind_of ? room->kind_of[device] : 0) & 1;
}

// How many of a shape's pieces the device has room for.
static inline int64_t avail_pieces(const struct node_avail *room, const struct shape *shape,
                                   int32_t device)
{
    int64_t pieces = room->shares[device] / shape_piece(shape);
    if (room->gpu_memory && shape->gpu_memory)
        pieces = min_i64(pieces, room->gpu_memory[device] / shape->gpu_memory);
    if (shape->needs_idle_devices && room->is_idle_first)
        pieces = min_i64(pieces, room->shares[device] == room->bookable);
    return avail_device_suits(room, shape, device) ? pieces : 0;
}

// The slow halves of the functions below.
void avail_change_extras(struct node_avail *room, const struct node_alloc *node_alloc,
                         int32_t sign);
int64_t avail_intricate_slots(const struct node_avail *room, const struct shape *shape);
int64_t avail_extra_slots(const struct node_avail *room, const struct shape *shape, int64_t slots);

static inline void avail_change(struct node_avail *room, const struct node_alloc *node_alloc,
                                int32_t sign)
{
    room->cpus += sign * node_alloc->cpus;
    room->memory += sign * node_alloc->memory;
    if (node_alloc->share_count || node_alloc->resources)
        avail_change_extras(room, node_alloc, sign);
}

static inline void avail_take(struct node_avail *room, const struct node_alloc *node_alloc)
{
    avail_change(room, node_alloc, -1);
}

static inline void avail_give(struct node_avail *room, const struct node_alloc *node_alloc)
{
    avail_change(room, node_alloc, 1);
}

// Often all fit, and a product shows that sooner than a quotient would.
static inline int64_t slots_within(int64_t slots, int64_t free, int64_t each)
{
    int64_t needed;
    bool all_fit = !each || (!__builtin_mul_overflow(slots, each, &needed) && needed <= free);
    return all_fit ? slots : free / each;
}

// How many tasks fit. This is the only place that decides so. It may stop counting at `enough`,
// which is at most the shape's `max_per_node`.
static inline int64_t avail_slots_up_to(const struct node_avail *room, const struct shape *shape,
                                        int64_t enough)
{
    if (shape->constraints)
        return avail_intricate_slots(room, shape);
    if (!shape->suits_pool[room->pool] || room->cpus < shape->cpus)
        return 0;
    int64_t slots = slots_within(enough, room->cpus, shape->cpus);
    slots = slots_within(slots, room->memory, shape->memory);
    return shape->gpus || shape->resources ? avail_extra_slots(room, shape, slots) : slots;
}

static inline int64_t avail_slots(const struct node_avail *room, const struct shape *shape)
{
    return avail_slots_up_to(room, shape, shape->max_per_node);
}

static inline uint32_t gpu_level(int64_t gpus)
{
    return (uint32_t)(gpus / (WHOLE / LEVELS_PER_GPU));
}

// The node's free GPUs as placement counts them. A task fits only at its own level or above.
static inline uint32_t avail_level(const struct node_avail *room)
{
    return gpu_level(room->idle_gpus * WHOLE + room->best_share);
}
