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

    // The record does not say which cores the job has, so it cannot be held to its binding.
    struct node_constraints storage;
    struct shape unbound = *shape;
    if (shape_binds_sockets(shape))
        unbound = shape_with_binding(shape, false, &storage);
    return given->tasks > 0 && given->tasks <= avail_slots(avail, &unbound);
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
    struct device_alloc entries[NODE_ALLOC_MAX_ENTRIES];
    for (uint32_t index = 0; index < given->device_count; index++)
        entries[index] = given->devices[index];
    alloc.devices = entries;
    alloc.device_count = given->device_count;
    if (avail->socket_count > 0)
        sockets_choose_cores(part, avail, &alloc, entries);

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
