#include "scheduler/nodes/node_avail.h"

#include <string.h>

static void recount_gpus(struct room *room)
{
    if (room->bookable > WHOLE) {
        int64_t free = room_free_gpus(room);
        room->idle_gpus = (int32_t)(free / WHOLE);
        room->best_share = (int32_t)(free % WHOLE);
        return;
    }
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
    int32_t devices = pool_devices(spec);
    bool counts_memory =
        catalogue->counts_gpu_memory && devices > 0 && pool_device_memory(spec, 0) > 0;
    struct room room = {
        .cpus = spec->cpus,
        .memory = spec->memory,
        .gpu_count = devices,
        .pool = pool,
        .bookable = pool_bookable_each(spec),
        .kind_of = spec->kind_of,
        .is_plain = !spec->kinds && !counts_memory && pool_bookable_each(spec) == WHOLE &&
                    !pool_is_idle_first(spec),
        .is_idle_first = pool_is_idle_first(spec),
        .shares = arena_zeroed(arena, (size_t)devices, sizeof *room.shares),
        .gpu_memory =
            counts_memory ? arena_zeroed(arena, (size_t)devices, sizeof *room.gpu_memory) : NULL,
        .resources = arena_zeroed(arena, resource_count, sizeof *room.resources),
        .resource_count = (uint8_t)resource_count,
    };
    for (int32_t device = 0; device < devices; device++) {
        room.shares[device] = room.bookable;
        if (counts_memory)
            room.gpu_memory[device] = pool_device_memory(spec, device);
    }
    recount_gpus(&room);
    for (size_t index = 0; index < resource_count; index++)
        room.resources[index] =
            resource_amount(spec->resources, intern_at(&catalogue->resource_names, index));
    return room;
}

struct room room_clone(const struct room *room, struct arena *arena)
{
    struct room clone = *room;
    size_t devices = (size_t)room->gpu_count;
    if (devices)
        clone.shares = arena_copy(arena, room->shares, devices * sizeof *room->shares);
    if (room->gpu_memory)
        clone.gpu_memory = arena_copy(arena, room->gpu_memory, devices * sizeof *room->gpu_memory);
    if (room->resource_count)
        clone.resources =
            arena_copy(arena, room->resources, room->resource_count * sizeof *room->resources);
    return clone;
}

void room_copy(struct room *to, const struct room *from)
{
    to->cpus = from->cpus;
    to->memory = from->memory;
    to->idle_gpus = from->idle_gpus;
    to->best_share = from->best_share;
    if (from->gpu_count)
        memcpy(to->shares, from->shares, (size_t)from->gpu_count * sizeof *to->shares);
    if (from->gpu_memory)
        memcpy(to->gpu_memory, from->gpu_memory, (size_t)from->gpu_count * sizeof *to->gpu_memory);
    if (from->resource_count)
        memcpy(to->resources, from->resources, from->resource_count * sizeof *to->resources);
}

void room_intersect(struct room *room, const struct room *other)
{
    room->cpus = least(room->cpus, other->cpus);
    room->memory = least(room->memory, other->memory);
    for (size_t index = 0; index < room->resource_count; index++)
        room->resources[index] = least(room->resources[index], other->resources[index]);
    for (int32_t device = 0; device < room->gpu_count; device++)
        room->shares[device] = (int32_t)least(room->shares[device], other->shares[device]);
    for (int32_t device = 0; room->gpu_memory && device < room->gpu_count; device++)
        room->gpu_memory[device] = least(room->gpu_memory[device], other->gpu_memory[device]);
    recount_gpus(room);
}

int64_t room_free_gpus(const struct room *room)
{
    int64_t gpus = 0;
    for (int32_t device = 0; device < room->gpu_count; device++)
        gpus += room->shares[device];
    return gpus;
}

int32_t room_idle_devices(const struct room *room)
{
    int32_t idle = 0;
    for (int32_t device = 0; device < room->gpu_count; device++)
        idle += room->shares[device] == room->bookable;
    return idle;
}

void room_change_extras(struct room *room, const struct holding *holding, int32_t sign)
{
    for (size_t index = 0; holding->resources && index < room->resource_count; index++)
        room->resources[index] += sign * holding->tasks * holding->resources[index];
    for (uint32_t index = 0; index < holding->share_count; index++)
        room->shares[holding->shares[index].device] += sign * holding->shares[index].amount;
    for (uint32_t index = 0; room->gpu_memory && index < holding->share_count; index++)
        room->gpu_memory[holding->shares[index].device] +=
            (int64_t)sign * holding->shares[index].amount / holding->piece * holding->gpu_memory;
    // A job takes whole devices or fractions, never both, and whole ones were idle.
    if (room->bookable == WHOLE && holding->share_count && holding->shares[0].amount == WHOLE &&
        holding->tasks == 1)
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

// A task's devices are distinct, so no device can serve more pieces than there are tasks.
static int64_t uneven_gpu_slots(const struct room *room, const struct shape *shape)
{
    int64_t each = shape->gpus / shape_piece(shape);
    for (int64_t tasks = INT32_MAX;;) {
        int64_t pieces = 0;
        for (int32_t device = 0; device < room->gpu_count; device++)
            pieces += least(room_pieces(room, shape, device), tasks);
        if (each == 1 || pieces / each >= tasks)
            return pieces / each;
        tasks = pieces / each;
    }
}

int64_t room_extra_slots(const struct room *room, const struct shape *shape, int64_t slots)
{
    if (shape->gpus > room->idle_gpus * WHOLE + room->best_share)
        return 0;
    // On plain devices, that has shown room for one task.
    if (shape->gpus && (slots > 1 || !room->is_plain))
        slots = least(slots, room->is_plain ? gpu_slots(room, (int32_t)shape->gpus)
                                            : uneven_gpu_slots(room, shape));
    for (size_t index = 0; shape->resources && index < room->resource_count; index++)
        slots = slots_within(slots, room->resources[index], shape->resources[index]);
    return slots;
}

static bool has_idle_devices(const struct room *room)
{
    for (int32_t device = 0; device < room->gpu_count; device++)
        if (room->shares[device] < room->bookable)
            return false;
    return true;
}

int64_t room_intricate_slots(const struct room *room, const struct shape *shape)
{
    const struct intricacy *intricacy = shape->intricacy;
    const struct layout *layout = &intricacy->layout;
    if (room->cpus < 0 || !shape->suits_pool[room->pool] ||
        (intricacy->suits_node && !intricacy->suits_node[room->node]) ||
        (layout->takes_node && !has_idle_devices(room)))
        return 0;
    int64_t most_tasks = least(shape->max_per_node, shape->tasks);
    int64_t extra = room_extra_slots(room, shape, most_tasks);
    if (extra == 0 || !layout->gpus_are_per_node)
        most_tasks = extra;
    int64_t tasks = 0;
    while (tasks < most_tasks) {
        int64_t tried = tasks ? (tasks + most_tasks + 1) / 2 : 1;
        struct need need =
            layout_need(layout, &intricacy->pools[room->pool], shape->cpus, shape->memory, tried);
        if (need.booked_cpus <= room->cpus && need.memory <= room->memory)
            tasks = tried;
        else
            most_tasks = tried - 1;
    }
    return tasks;
}
