// Puts back a job that is running already, on the very nodes and devices that it had. The record of
// those may be from another cluster or a damaged file, so nothing in it is trusted.
#include "scheduler/core/state.h"

// The most of a device that tasks of the shape could take.
static int64_t device_room(const struct node_avail *avail, const struct shape *shape,
                           int32_t device)
{
    if (shape_is_exclusive(shape))
        return WHOLE;
    if (shape->gpus == 0)
        return 0;
    return avail_device_slots(avail, shape, device) * shape_gpu_per_device(shape);
}

static bool has_room_for(const struct node_avail *avail, const struct shape *shape,
                         const struct node_alloc *given)
{
    // Devices must be in rising order, which also rules out any being named twice.
    int32_t previous = -1;
    for (uint32_t index = 0; index < given->device_count; index++) {
        struct device_alloc used = given->devices[index];
        if (used.device <= previous || used.device >= avail->device_count)
            return false;
        if (used.amount <= 0 || used.amount > device_room(avail, shape, used.device))
            return false;
        previous = used.device;
    }

    // Whether a job could bind its sockets depended on the jobs that ran when it started.
    struct node_constraints storage;
    struct shape unbound = shape_with_binding(shape, false, &storage);
    return given->tasks > 0 && given->tasks <= avail_slots(avail, &unbound);
}

// Whether the record says how `cpus` lie on the node's sockets, and those have them free.
static bool has_usable_cores(const struct node_avail *avail, const struct node_alloc *given,
                             int64_t cpus)
{
    if (given->socket_count != avail->socket_count)
        return false;

    for (int32_t socket = 0; socket < avail->socket_count; socket++) {
        struct device_alloc cores = given->devices[given->device_count + (uint32_t)socket];
        if (cores.amount < 0 || cores.amount > avail_socket_cpus(avail)[socket])
            return false;
        cpus -= cores.amount;
    }
    return cpus == 0;
}

static bool restore_on_node(struct scheduler *scheduler, struct running_job *job,
                            const struct node_alloc *given)
{
    const struct node_avail *avail = &scheduler->nodes.avail[given->node];
    const struct shape *part =
        shape_part(queue_shape_of(&scheduler->queue, job->ticket), given->part);
    if (!part || !has_room_for(avail, part, given))
        return false;

    struct node_alloc alloc = node_alloc_without_devices(part, given->tasks, avail);
    alloc.devices = given->devices;
    alloc.device_count = given->device_count;
    alloc.socket_count = avail->socket_count;

    struct device_alloc entries[NODE_ALLOC_MAX_ENTRIES];
    if (avail->socket_count > 0 && !has_usable_cores(avail, given, alloc.cpus)) {
        for (uint32_t index = 0; index < given->device_count; index++)
            entries[index] = given->devices[index];
        sockets_choose_cores(part, avail, &alloc, entries);
    }

    const struct node_alloc *kept = allocation_add_copy(&job->allocation, alloc);
    nodes_take(&scheduler->nodes, kept, job->planned_end);
    return true;
}

bool scheduler_restore(struct scheduler *scheduler, const struct submission *job, int64_t started,
                       struct start *start)
{
    start->ticket = scheduler_register_job(scheduler, job);
    struct running_job *running = scheduler_add_running(scheduler, start->ticket, started);

    size_t devices = 0;
    for (size_t index = 0; index < start->node_alloc_count; index++)
        devices += start->node_allocs[index].device_count + CLUSTER_MAX_SOCKETS;
    allocation_begin(&running->allocation, start->node_alloc_count, devices);

    for (size_t index = 0; index < start->node_alloc_count; index++) {
        if (!restore_on_node(scheduler, running, &start->node_allocs[index])) {
            scheduler_remove(scheduler, start->ticket, started);
            return false;
        }
    }

    scheduler_note_allocated(scheduler, running);
    return true;
}
