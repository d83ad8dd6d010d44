#include "scheduler/nodes/node_avail.h"

#include <string.h>

#include "scheduler/nodes/layout_tasks.h"
#include "scheduler/nodes/sockets.h"

static int64_t count_max_task_gpus(const struct node_avail *avail)
{
    if (avail->bookable > WHOLE)
        return avail_free_gpus(avail);

    int64_t idle = 0;
    int64_t largest_fraction = 0;
    for (int32_t device = 0; device < avail->device_count; device++) {
        if (avail->device_free[device] == WHOLE)
            idle++;
        else
            largest_fraction = max_i64(largest_fraction, avail->device_free[device]);
    }
    return idle * WHOLE + largest_fraction;
}

static uint8_t count_sockets(const struct pool *pool)
{
    // The CPUs on sockets are counted in 32 bits, which holds over 200,000 of them.
    if (pool->sockets < 2 || pool_devices(pool) == 0 || pool->cpus > INT32_MAX)
        return 0;
    return (uint8_t)pool->sockets;
}

static void fill_sockets(struct node_avail *avail)
{
    int64_t left = avail->cpus;
    for (int32_t socket = 0; socket < avail->socket_count; socket++) {
        avail_socket_cpus(avail)[socket] = (int32_t)(left / (avail->socket_count - socket));
        left -= avail_socket_cpus(avail)[socket];
    }
}

struct node_avail avail_of_pool(const struct catalog *catalog, uint32_t pool, struct arena *arena)
{
    const struct pool *spec = &catalog->cluster->pools.items[pool];
    int32_t devices = pool_devices(spec);
    uint8_t sockets = count_sockets(spec);
    size_t resource_count = intern_count(&catalog->resource_names);
    struct node_avail avail = {
        .cpus = spec->cpus,
        .memory = spec->memory,
        .device_free = arena_zeroed(arena, (size_t)devices + sockets, sizeof *avail.device_free),
        .resources = arena_zeroed(arena, resource_count, sizeof *avail.resources),
        .is_idle_first = pool_is_idle_first(spec),
        .resource_count = (uint8_t)resource_count,
        .device_count = devices,
        .bookable = pool_bookable_each(spec),
        .pool = pool,
        .socket_count = sockets,
        .spec = spec,
    };
    fill_sockets(&avail);

    for (int32_t device = 0; device < devices; device++)
        avail.device_free[device] = avail.bookable;
    avail.max_task_gpus = count_max_task_gpus(&avail);

    if (catalog->counts_gpu_memory && devices > 0 && pool_device_memory(spec, 0) > 0) {
        avail.gpu_memory = arena_zeroed(arena, (size_t)devices, sizeof *avail.gpu_memory);
        for (int32_t device = 0; device < devices; device++)
            avail.gpu_memory[device] = pool_device_memory(spec, device);
    }

    for (size_t index = 0; index < resource_count; index++) {
        const char *name = intern_at(&catalog->resource_names, index);
        avail.resources[index] = resource_amount(spec->resources, name);
    }
    if (catalog->pod_slots != NO_INDEX)
        avail.resources[catalog->pod_slots] = spec->pods > 0 ? spec->pods : INT64_MAX / 2;

    avail.is_plain =
        !spec->kinds && !avail.gpu_memory && avail.bookable == WHOLE && !avail.is_idle_first;
    return avail;
}

static size_t device_free_size(const struct node_avail *avail)
{
    return ((size_t)avail->device_count + avail->socket_count) * sizeof *avail->device_free;
}

static size_t gpu_memory_size(const struct node_avail *avail)
{
    return (size_t)avail->device_count * sizeof *avail->gpu_memory;
}

static size_t resources_size(const struct node_avail *avail)
{
    return avail->resource_count * sizeof *avail->resources;
}

struct node_avail avail_clone(const struct node_avail *avail, struct arena *arena)
{
    struct node_avail clone = *avail;
    clone.is_present = false;
    if (avail->device_count > 0)
        clone.device_free = arena_copy(arena, avail->device_free, device_free_size(avail));
    if (avail->gpu_memory)
        clone.gpu_memory = arena_copy(arena, avail->gpu_memory, gpu_memory_size(avail));
    if (avail->resource_count > 0)
        clone.resources = arena_copy(arena, avail->resources, resources_size(avail));
    return clone;
}

void avail_copy(struct node_avail *to, const struct node_avail *from)
{
    to->cpus = from->cpus;
    to->memory = from->memory;
    to->max_task_gpus = from->max_task_gpus;
    to->is_closed = from->is_closed;

    if (from->device_count > 0)
        memcpy(to->device_free, from->device_free, device_free_size(from));
    if (from->gpu_memory)
        memcpy(to->gpu_memory, from->gpu_memory, gpu_memory_size(from));
    if (from->resource_count > 0)
        memcpy(to->resources, from->resources, resources_size(from));
}

void avail_intersect(struct node_avail *avail, const struct node_avail *other)
{
    avail->cpus = min_i64(avail->cpus, other->cpus);
    avail->memory = min_i64(avail->memory, other->memory);
    if (other->is_closed)
        avail->is_closed = true;

    for (size_t index = 0; index < avail->resource_count; index++)
        avail->resources[index] = min_i64(avail->resources[index], other->resources[index]);

    for (int32_t device = 0; device < avail->device_count; device++) {
        if (other->device_free[device] < avail->device_free[device])
            avail->device_free[device] = other->device_free[device];
        if (avail->gpu_memory && other->gpu_memory[device] < avail->gpu_memory[device])
            avail->gpu_memory[device] = other->gpu_memory[device];
    }
    avail->max_task_gpus = count_max_task_gpus(avail);

    for (int32_t socket = 0; socket < avail->socket_count; socket++) {
        if (avail_socket_cpus(other)[socket] < avail_socket_cpus(avail)[socket])
            avail_socket_cpus(avail)[socket] = avail_socket_cpus(other)[socket];
    }
}

bool avail_equal(const struct node_avail *a, const struct node_avail *b)
{
    if (a->cpus != b->cpus || a->memory != b->memory || a->max_task_gpus != b->max_task_gpus ||
        a->is_closed != b->is_closed)
        return false;
    if (a->gpu_memory && memcmp(a->gpu_memory, b->gpu_memory, gpu_memory_size(a)) != 0)
        return false;

    return memcmp(a->device_free, b->device_free, device_free_size(a)) == 0 &&
           memcmp(a->resources, b->resources, resources_size(a)) == 0;
}

int64_t avail_free_gpus(const struct node_avail *avail)
{
    int64_t gpus = 0;
    for (int32_t device = 0; device < avail->device_count; device++)
        gpus += avail->device_free[device];
    return gpus;
}

int32_t avail_idle_devices(const struct node_avail *avail)
{
    int32_t idle = 0;
    for (int32_t device = 0; device < avail->device_count; device++) {
        if (avail->device_free[device] == avail->bookable)
            idle++;
    }
    return idle;
}

static void add_parts_of_devices(struct node_avail *avail, const struct node_alloc *alloc,
                                 int32_t sign)
{
    for (uint32_t index = 0; index < alloc->device_count; index++) {
        struct device_alloc used = alloc->devices[index];
        avail->device_free[used.device] += sign * used.amount;
        if (avail->gpu_memory) {
            int64_t tasks_on_device = used.amount / alloc->gpu_per_device;
            avail->gpu_memory[used.device] += sign * tasks_on_device * alloc->gpu_memory;
        }
    }
    avail->max_task_gpus = count_max_task_gpus(avail);
}

// Whole devices go from idle to full or back, which leaves the largest fraction as it was, so the
// others need no look.
static void add_whole_devices(struct node_avail *avail, const struct node_alloc *alloc,
                              int32_t sign)
{
    int32_t *device_free = avail->device_free;
    const struct device_alloc *end = alloc->devices + alloc->device_count;
    for (const struct device_alloc *used = alloc->devices; used < end; used++)
        device_free[used->device] += sign * (int32_t)WHOLE;
    avail->max_task_gpus += sign * WHOLE * alloc->device_count;
}

void avail_add_gpus_and_resources(struct node_avail *avail, const struct node_alloc *alloc,
                                  int32_t sign)
{
    if (alloc->resources) {
        for (size_t index = 0; index < avail->resource_count; index++)
            avail->resources[index] += sign * alloc->tasks * alloc->resources[index];
    }

    for (uint32_t socket = 0; socket < alloc->socket_count; socket++)
        avail_socket_cpus(avail)[socket] +=
            sign * alloc->devices[alloc->device_count + socket].amount;

    if (alloc->device_count == 0)
        return;

    // One task takes whole devices or a fraction, never both.
    if (avail->is_plain && alloc->tasks == 1 && alloc->devices[0].amount == WHOLE)
        add_whole_devices(avail, alloc, sign);
    else
        add_parts_of_devices(avail, alloc, sign);
}

int64_t avail_device_slots(const struct node_avail *avail, const struct shape *shape,
                           int32_t device)
{
    if (!avail_device_suits(avail, shape, device))
        return 0;

    int64_t slots = avail->device_free[device] / shape_gpu_per_device(shape);
    if (avail->gpu_memory && shape->gpu_memory)
        slots = min_i64(slots, avail->gpu_memory[device] / shape->gpu_memory);

    // A second task would share the device with the first.
    if (shape->needs_idle_devices && avail->is_idle_first) {
        bool is_idle = avail->device_free[device] == avail->bookable;
        slots = min_i64(slots, is_idle ? 1 : 0);
    }
    return slots;
}

static int64_t gpu_slots_on_plain_node(const struct node_avail *avail, int32_t gpus)
{
    int64_t idle = avail_whole_gpus(avail);
    if (gpus >= WHOLE)
        return idle / (gpus / WHOLE);

    int64_t largest_fraction = avail->max_task_gpus % WHOLE;
    if (largest_fraction < gpus)
        return idle * (WHOLE / gpus);

    int64_t slots = 0;
    for (int32_t device = 0; device < avail->device_count; device++)
        slots += avail->device_free[device] / gpus;
    return slots;
}

// A task's devices must be distinct, so no device can serve more times than there are tasks. The
// count of tasks is therefore lowered until it agrees with what the devices can serve.
static int64_t gpu_slots_by_device(const struct node_avail *avail, const struct shape *shape)
{
    int64_t devices_per_task = shape_devices_per_task(shape);
    int64_t tasks = INT32_MAX;
    while (true) {
        int64_t device_slots = 0;
        for (int32_t device = 0; device < avail->device_count; device++)
            device_slots += min_i64(avail_device_slots(avail, shape, device), tasks);

        int64_t served = device_slots / devices_per_task;
        if (devices_per_task == 1 || served >= tasks)
            return served;
        tasks = served;
    }
}

static int64_t slots_by_resources(const struct node_avail *avail, const struct shape *shape,
                                  int64_t slots)
{
    if (shape->resources) {
        for (size_t index = 0; index < avail->resource_count; index++)
            slots = slots_within(slots, avail->resources[index], shape->resources[index]);
    }
    return slots;
}

int64_t avail_slots_by_gpus_and_resources(const struct node_avail *avail, const struct shape *shape,
                                          int64_t slots)
{
    // On a plain node, the caller's test of `max_task_gpus` has already shown that one task fits.
    if (shape->gpus && !avail->is_plain)
        slots = min_i64(slots, gpu_slots_by_device(avail, shape));
    else if (shape->gpus && slots > 1)
        slots = min_i64(slots, gpu_slots_on_plain_node(avail, (int32_t)shape->gpus));
    return slots_by_resources(avail, shape, slots);
}

// The most tasks, up to `high`, for which the node has the CPUs and the memory.
static int64_t slots_by_cpus_and_memory(const struct node_avail *avail, const struct shape *shape,
                                        int64_t high)
{
    struct node_need room = {
        .cpus = INT64_MAX, .booked_cpus = avail->cpus, .memory = avail->memory};
    return layout_tasks_within(shape, avail->spec, room, high);
}

// No more tasks fit than this, and mostly just so many do.
static int64_t slots_by_sum_of_tasks(const struct node_avail *avail, const struct shape *shape)
{
    const struct layout *layout = &shape->constraints->layout;
    int64_t slots = min_i64(shape->max_per_node, shape->tasks);
    if (layout->jobs_per_cpu <= 1)
        slots = slots_within(slots, max_i64(avail->cpus, 0), shape->cpus);
    if (!layout->takes_memory)
        slots = slots_within(slots, max_i64(avail->memory, 0), shape->memory);
    return slots;
}

int64_t avail_slots_with_constraints(const struct node_avail *avail, const struct shape *shape)
{
    const struct layout *layout = &shape->constraints->layout;
    if (layout->takes_node && avail_idle_devices(avail) < avail->device_count)
        return 0;

    int64_t slots = slots_by_sum_of_tasks(avail, shape);
    if (slots > 0 && (shape->gpus || shape->resources)) {
        int64_t by_gpus = avail_slots_by_gpus_and_resources(avail, shape, slots);
        if (by_gpus <= 0)
            return 0;

        // GPUs for each node serve any number of tasks, but each task takes its own resources.
        slots = layout->gpus_are_per_node ? slots_by_resources(avail, shape, slots) : by_gpus;
    }

    slots = slots_by_cpus_and_memory(avail, shape, slots);
    if (avail->socket_count > 0 && shape_binds_sockets(shape) && !layout->takes_node)
        return sockets_limit_slots(avail, shape, slots);
    return slots;
}
