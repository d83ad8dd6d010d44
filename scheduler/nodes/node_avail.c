#include "scheduler/nodes/node_avail.h"

#include <string.h>

static void recount_gpus(struct node_avail *room)
{
    if (room->bookable > WHOLE) {
        int64_t free = avail_free_gpus(room);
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

struct node_avail avail_of_pool(const struct catalog *catalog, uint32_t pool, struct arena *arena)
{
    const struct pool *spec = &catalog->cluster->pools.items[pool];
    size_t resource_count = intern_count(&catalog->resource_names);
    int32_t devices = pool_devices(spec);
    bool counts_memory =
        catalog->counts_gpu_memory && devices > 0 && pool_device_memory(spec, 0) > 0;
    struct node_avail room = {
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
            resource_amount(spec->resources, intern_at(&catalog->resource_names, index));
    return room;
}

struct node_avail avail_clone(const struct node_avail *room, struct arena *arena)
{
    struct node_avail clone = *room;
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

void avail_copy(struct node_avail *to, const struct node_avail *from)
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

void avail_intersect(struct node_avail *room, const struct node_avail *other)
{
    room->cpus = min_i64(room->cpus, other->cpus);
    room->memory = min_i64(room->memory, other->memory);
    for (size_t index = 0; index < room->resource_count; index++)
        room->resources[index] = min_i64(room->resources[index], other->resources[index]);
    for (int32_t device = 0; device < room->gpu_count; device++)
        room->shares[device] = (int32_t)min_i64(room->shares[device], other->shares[device]);
    for (int32_t device = 0; room->gpu_memory && device < room->gpu_count; device++)
        room->gpu_memory[device] = min_i64(room->gpu_memory[device], other->gpu_memory[device]);
    recount_gpus(room);
}

int64_t avail_free_gpus(const struct node_avail *room)
{
    int64_t gpus = 0;
    for (int32_t device = 0; device < room->gpu_count; device++)
        gpus += room->shares[device];
    return gpus;
}

int32_t avail_idle_devices(const struct node_avail *room)
{
    int32_t idle = 0;
    for (int32_t device = 0; device < room->gpu_count; device++)
        idle += room->shares[device] == room->bookable;
    return idle;
}

void avail_change_extras(struct node_avail *room, const struct node_alloc *node_alloc, int32_t sign)
{
    for (size_t index = 0; node_alloc->resources && index < room->resource_count; index++)
        room->resources[index] += sign * node_alloc->tasks * node_alloc->resources[index];
    for (uint32_t index = 0; index < node_alloc->share_count; index++)
        room->shares[node_alloc->shares[index].device] += sign * node_alloc->shares[index].amount;
    for (uint32_t index = 0; room->gpu_memory && index < node_alloc->share_count; index++)
        room->gpu_memory[node_alloc->shares[index].device] +=
            (int64_t)sign * node_alloc->shares[index].amount / node_alloc->piece *
            node_alloc->gpu_memory;
    // A job takes whole devices or fractions, never both, and whole ones were idle.
    if (room->bookable == WHOLE && node_alloc->share_count &&
        node_alloc->shares[0].amount == WHOLE && node_alloc->tasks == 1)
        room->idle_gpus += sign * (int32_t)node_alloc->share_count;
    else
        recount_gpus(room);
}

static int64_t gpu_slots(const struct node_avail *room, int32_t gpus)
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
static int64_t uneven_gpu_slots(const struct node_avail *room, const struct shape *shape)
{
    int64_t each = shape->gpus / shape_piece(shape);
    for (int64_t tasks = INT32_MAX;;) {
        int64_t pieces = 0;
        for (int32_t device = 0; device < room->gpu_count; device++)
            pieces += min_i64(avail_pieces(room, shape, device), tasks);
        if (each == 1 || pieces / each >= tasks)
            return pieces / each;
        tasks = pieces / each;
    }
}

int64_t avail_extra_slots(const struct node_avail *room, const struct shape *shape, int64_t slots)
{
    if (shape->gpus > room->idle_gpus * WHOLE + room->best_share)
        return 0;
    // On plain devices, that has shown room for one task.
    if (shape->gpus && (slots > 1 || !room->is_plain))
        slots = min_i64(slots, room->is_plain ? gpu_slots(room, (int32_t)shape->gpus)
                                              : uneven_gpu_slots(room, shape));
    for (size_t index = 0; shape->resources && index < room->resource_count; index++)
        slots = slots_within(slots, room->resources[index], shape->resources[index]);
    return slots;
}

static bool has_idle_devices(const struct node_avail *room)
{
    for (int32_t device = 0; device < room->gpu_count; device++)
        if (room->shares[device] < room->bookable)
            return false;
    return true;
}

int64_t avail_intricate_slots(const struct node_avail *room, const struct shape *shape)
{
    const struct constraints *constraints = shape->constraints;
    const struct layout *layout = &constraints->layout;
    if (room->cpus < 0 || !shape->suits_pool[room->pool] ||
        (constraints->suits_node && !constraints->suits_node[room->node]) ||
        (layout->takes_node && !has_idle_devices(room)))
        return 0;
    int64_t max_tasks = min_i64(shape->max_per_node, shape->tasks);
    int64_t extra = avail_extra_slots(room, shape, max_tasks);
    if (extra == 0 || !layout->gpus_are_per_node)
        max_tasks = extra;
    int64_t tasks = 0;
    while (tasks < max_tasks) {
        int64_t tried = tasks ? (tasks + max_tasks + 1) / 2 : 1;
        struct need need =
            layout_need(layout, &constraints->pools[room->pool], shape->cpus, shape->memory, tried);
        if (need.booked_cpus <= room->cpus && need.memory <= room->memory)
            tasks = tried;
        else
            max_tasks = tried - 1;
    }
    return tasks;
}
