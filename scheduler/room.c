#include "scheduler/room.h"

#include <string.h>

static void recount_gpus(struct room *room)
{
    int32_t idle = 0;
    int32_t best = 0;
    for (int32_t device = 0; device < room->gpu_count; device++) {
        int32_t share = room->shares[device];
        idle += share == WHOLE;
        share = share == WHOLE ? 0 : share;
        best = share > best ? share : best;
    }
    room->idle_gpus = idle;
    room->best_share = best;
}

struct room room_of_pool(const struct catalogue *catalogue, uint32_t pool, struct arena *arena)
{
    const struct pool *spec = &catalogue->cluster->pools.items[pool];
    size_t resource_count = intern_count(&catalogue->resource_names);
    struct room room = {
        .cpus = spec->cpus,
        .memory = spec->memory,
        .idle_gpus = spec->gpus,
        .gpu_count = spec->gpus,
        .pool = pool,
        .shares = arena_zeroed(arena, (size_t)spec->gpus, sizeof *room.shares),
        .resources = arena_zeroed(arena, resource_count, sizeof *room.resources),
        .resource_count = resource_count,
    };
    for (int32_t device = 0; device < spec->gpus; device++)
        room.shares[device] = WHOLE;
    for (size_t index = 0; index < resource_count; index++)
        room.resources[index] =
            resource_amount(spec->resources, intern_at(&catalogue->resource_names, index));
    return room;
}

void room_copy(struct room *to, const struct room *from)
{
    int32_t *shares = to->shares;
    int64_t *resources = to->resources;
    *to = *from;
    to->shares = shares;
    to->resources = resources;
    if (from->gpu_count)
        memcpy(shares, from->shares, (size_t)from->gpu_count * sizeof *shares);
    if (from->resource_count)
        memcpy(resources, from->resources, from->resource_count * sizeof *resources);
}

void room_intersect(struct room *room, const struct room *other)
{
    room->cpus = least(room->cpus, other->cpus);
    room->memory = least(room->memory, other->memory);
    for (size_t index = 0; index < room->resource_count; index++)
        room->resources[index] = least(room->resources[index], other->resources[index]);
    for (int32_t device = 0; device < room->gpu_count; device++)
        room->shares[device] = (int32_t)least(room->shares[device], other->shares[device]);
    recount_gpus(room);
}

int64_t room_free_gpus(const struct room *room)
{
    int64_t gpus = 0;
    for (int32_t device = 0; device < room->gpu_count; device++)
        gpus += room->shares[device];
    return gpus;
}

void room_change_extras(struct room *room, const struct holding *holding, int32_t sign)
{
    for (size_t index = 0; holding->resources && index < room->resource_count; index++)
        room->resources[index] += sign * holding->tasks * holding->resources[index];
    for (uint32_t index = 0; index < holding->share_count; index++)
        room->shares[holding->shares[index].device] += sign * holding->shares[index].amount;
    // A job takes whole devices or fractions, never both, and whole ones were idle.
    if (holding->share_count && holding->shares[0].amount == WHOLE && holding->tasks == 1)
        room->idle_gpus += sign * (int32_t)holding->share_count;
    else
        recount_gpus(room);
}

static int64_t gpu_slots(const struct room *room, int32_t gpus)
{
    if (gpus >= WHOLE)
        return room->idle_gpus / (gpus / WHOLE);
    if (room->best_share < gpus)
        return room->idle_gpus * (WHOLE / gpus);
    int32_t slots = 0;
    for (int32_t device = 0; device < room->gpu_count; device++)
        slots += room->shares[device] / gpus;
    return slots;
}

int64_t room_extra_slots(const struct room *room, const struct shape *shape, int64_t slots)
{
    if (shape->gpus > room->idle_gpus * WHOLE + room->best_share)
        return 0;
    if (shape->gpus)
        slots = least(slots, gpu_slots(room, (int32_t)shape->gpus));
    for (size_t index = 0; shape->resources && index < room->resource_count; index++)
        slots = slots_within(slots, room->resources[index], shape->resources[index]);
    return slots;
}
