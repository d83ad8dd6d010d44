#include "scheduler/core/grace.h"

#include "base/util/memory.h"
#include "scheduler/core/preempt_state.h"

void grace_free(struct grace *grace)
{
    for (size_t index = 0; index < grace->withheld.count; index++) {
        allocation_free(&grace->withheld.items[index]->allocation);
        array_free(&grace->withheld.items[index]->resources);
        free(grace->withheld.items[index]);
    }
    array_free(&grace->withheld);
    array_free(&grace->preemptors);
    heap_free(&grace->victims);
}

bool grace_is_running(const struct scheduler *scheduler)
{
    const struct grace *grace = &scheduler->preemption->grace;
    return !heap_is_empty(&grace->victims) || grace->preemptors.count > 0 ||
           grace->withheld_count > 0;
}

int64_t grace_next_time(const struct scheduler *scheduler)
{
    // A cap on the starts of a pass may have kept a preemptor waiting.
    const struct grace *grace = &scheduler->preemption->grace;
    if (grace->has_changed)
        return scheduler->pass.now + 1;
    return heap_min_key(&grace->victims);
}

static struct running_job *victim_at(const struct scheduler *scheduler, size_t index)
{
    uint32_t ticket = scheduler->preemption->grace.victims.entries.items[index].item;
    return scheduler->running_by_ticket.items[ticket];
}

static struct running_job *preemptor_at(const struct scheduler *scheduler, size_t index)
{
    return scheduler->running_by_ticket.items[scheduler->preemption->grace.preemptors.items[index]];
}

// Victims and preemptors.

void grace_add_victim(struct scheduler *scheduler, struct running_job *job, int64_t evict_at)
{
    job->evict_at = evict_at;
    heap_set(&scheduler->preemption->grace.victims, job->ticket, evict_at,
             queue_sequence_of(&scheduler->queue, job->ticket));
}

// A job that has not started uses nothing. `jobs` is 1 to charge it as a running job, and -1 not
// to.
static void charge_use(struct scheduler *scheduler, const struct running_job *job, int64_t jobs,
                       int64_t time)
{
    const struct shape *shape = scheduler_original_of(scheduler, job->ticket);
    if (shape->share_node != NO_INDEX)
        share_tree_add_use(&scheduler->users.shares, shape->share_node,
                           jobs * running_part(scheduler, job)->use, time);
}

void grace_add_preemptor(struct scheduler *scheduler, struct running_job *job)
{
    struct grace *grace = &scheduler->preemption->grace;
    job->awaits_room = true;
    charge_use(scheduler, job, -1, job->started);
    array_push(&grace->preemptors, job->ticket);
    grace->has_changed = true;
}

static void remove_preemptor(struct grace *grace, uint32_t ticket)
{
    size_t kept = 0;
    for (size_t index = 0; index < grace->preemptors.count; index++) {
        if (grace->preemptors.items[index] != ticket) {
            grace->preemptors.items[kept] = grace->preemptors.items[index];
            kept++;
        }
    }
    grace->preemptors.count = kept;
}

void grace_note_stop(struct scheduler *scheduler, const struct running_job *job, int64_t now)
{
    struct grace *grace = &scheduler->preemption->grace;
    if (job->evict_at != NEVER) {
        heap_remove(&grace->victims, job->ticket);
        grace->has_changed = true;
    }

    // Any job's end may let a preemptor start sooner.
    if (grace->preemptors.count > 0)
        grace->has_changed = true;
    if (job->awaits_room) {
        remove_preemptor(grace, job->ticket);
        charge_use(scheduler, job, 1, now);
    }
}

// Withheld room.

// Adds the allocation to what the nodes have free if `sign` is 1, and subtracts it if `sign` is -1.
static void add_to_nodes(struct nodes *nodes, const struct allocation *allocation,
                         int64_t planned_end, int32_t sign)
{
    for (size_t index = 0; index < allocation->nodes.count; index++) {
        if (sign > 0)
            nodes_release(nodes, &allocation->nodes.items[index], planned_end);
        else
            nodes_take(nodes, &allocation->nodes.items[index], planned_end);
    }
}

static void describe_all_free(struct withheld_room *room, const struct node_avail *avail)
{
    struct allocation *allocation = &room->allocation;
    allocation_begin(allocation, 2, (size_t)avail->device_count);

    // Custom resources are stated for one task.
    struct node_alloc counted = {
        .node = avail->node, .tasks = 1, .cpus = avail->cpus, .memory = avail->memory};
    room->resources.count = 0;
    for (size_t index = 0; index < avail->resource_count; index++)
        array_push(&room->resources, avail->resources[index]);
    if (avail->resource_count > 0)
        counted.resources = room->resources.items;
    array_push(&allocation->nodes, counted);

    // The devices are stated apart, since one task cannot hold both whole ones and fractions.
    for (int32_t device = 0; device < avail->device_count; device++) {
        struct device_alloc held = {.device = device, .amount = avail->device_free[device]};
        if (held.amount > 0)
            array_push(&allocation->devices, held);
    }
    struct node_alloc devices = {.node = avail->node,
                                 .devices = allocation->devices.items,
                                 .device_count = (uint32_t)allocation->devices.count,
                                 .gpu_per_device = WHOLE};
    array_push(&allocation->nodes, devices);
}

static void withhold_node(struct scheduler *scheduler, uint32_t node, int64_t planned_end)
{
    struct grace *grace = &scheduler->preemption->grace;
    if (grace->withheld_count == grace->withheld.count)
        array_push(&grace->withheld, memory_zeroed(1, sizeof(struct withheld_room)));

    struct withheld_room *room = grace->withheld.items[grace->withheld_count];
    grace->withheld_count++;
    room->planned_end = planned_end;
    describe_all_free(room, &scheduler->nodes.avail[node]);
    add_to_nodes(&scheduler->nodes, &room->allocation, planned_end, -1);
}

// To backfill, the room looks like a job that ends when the preemptor will at the latest.
static void withhold_promised_nodes(struct scheduler *scheduler)
{
    const struct grace *grace = &scheduler->preemption->grace;
    int64_t latest_start = scheduler->pass.now;
    for (size_t index = 0; index < grace->victims.entries.count; index++)
        latest_start = max_i64(latest_start, victim_at(scheduler, index)->evict_at);

    for (size_t index = 0; index < grace->preemptors.count; index++) {
        const struct running_job *job = preemptor_at(scheduler, index);
        int64_t planned_end = latest_start + queue_limit_of(&scheduler->queue, job->ticket);
        for (size_t entry = 0; entry < job->allocation.nodes.count; entry++)
            withhold_node(scheduler, job->allocation.nodes.items[entry].node, planned_end);
    }
}

static void release_withheld(struct scheduler *scheduler)
{
    struct grace *grace = &scheduler->preemption->grace;
    for (size_t index = 0; index < grace->withheld_count; index++) {
        const struct withheld_room *room = grace->withheld.items[index];
        add_to_nodes(&scheduler->nodes, &room->allocation, room->planned_end, 1);
    }
    grace->withheld_count = 0;
}

void grace_take_withheld(const struct scheduler *scheduler, struct node_avail *avail)
{
    const struct grace *grace = &scheduler->preemption->grace;
    for (size_t index = 0; index < grace->withheld_count; index++) {
        const struct allocation *allocation = &grace->withheld.items[index]->allocation;
        for (size_t entry = 0; entry < allocation->nodes.count; entry++)
            avail_take(&avail[allocation->nodes.items[entry].node],
                       &allocation->nodes.items[entry]);
    }
}

// Keeping promises.

// Whether the very CPUs and devices of the allocation are free.
static bool is_free(struct scheduler *scheduler, const struct allocation *allocation)
{
    overlay_begin(&scheduler->overlay, &scheduler->nodes.free);
    for (size_t entry = 0; entry < allocation->nodes.count; entry++) {
        const struct node_alloc *alloc = &allocation->nodes.items[entry];
        struct node_avail *left = overlay_edit(&scheduler->overlay, alloc->node);
        avail_take(left, alloc);

        int64_t least = min_i64(left->cpus, left->memory);
        for (size_t index = 0; index < left->resource_count; index++)
            least = min_i64(least, left->resources[index]);
        for (int32_t device = 0; device < left->device_count; device++) {
            least = min_i64(least, left->device_free[device]);
            if (left->gpu_memory)
                least = min_i64(least, left->gpu_memory[device]);
        }
        if (least < 0)
            return false;
    }
    return true;
}

// Free CPUs and devices are not all: a node may be closed, or a job may need it to itself.
static bool has_slots(const struct scheduler *scheduler, uint32_t ticket,
                      const struct allocation *allocation)
{
    const struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    for (size_t entry = 0; entry < allocation->nodes.count; entry++) {
        const struct node_alloc *alloc = &allocation->nodes.items[entry];
        const struct shape *part = shape_part(shape, alloc->part);
        if (!part || avail_slots(&scheduler->nodes.avail[alloc->node], part) < alloc->tasks)
            return false;
    }
    return true;
}

static bool has_victim_on(const struct scheduler *scheduler, const struct allocation *allocation)
{
    for (size_t index = 0; index < scheduler->preemption->grace.victims.entries.count; index++) {
        const struct allocation *of_victim = &victim_at(scheduler, index)->allocation;
        for (size_t entry = 0; entry < allocation->nodes.count; entry++) {
            if (allocation_uses_node(of_victim, allocation->nodes.items[entry].node))
                return true;
        }
    }
    return false;
}

// Whether the preemptor has nothing more to wait for.
static bool is_due(struct scheduler *scheduler, const struct running_job *job)
{
    if (!is_free(scheduler, &job->allocation))
        return false;
    return has_slots(scheduler, job->ticket, &job->allocation) ||
           !has_victim_on(scheduler, &job->allocation);
}

void grace_withdraw_promise(struct scheduler *scheduler, uint32_t ticket)
{
    struct running_job *record = scheduler_release(scheduler, ticket, scheduler->pass.now);
    array_push(&scheduler->evicted, record);
    scheduler_enqueue(scheduler, ticket, scheduler->pass.now);
}

// Whether the promised nodes are still open to the job. Nothing more is asked, since a test that
// could fail where the search had succeeded would have the same promise made for ever.
static bool may_use_nodes(const struct scheduler *scheduler, uint32_t ticket,
                          const struct allocation *allocation)
{
    const struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    for (size_t entry = 0; entry < allocation->nodes.count; entry++) {
        const struct node_alloc *alloc = &allocation->nodes.items[entry];
        const struct shape *part = shape_part(shape, alloc->part);
        if (!part || scheduler->nodes.avail[alloc->node].is_closed)
            return false;

        const uint8_t *is_allowed = shape_allowed_nodes(part);
        if (is_allowed && !is_allowed[alloc->node])
            return false;
    }
    return true;
}

// The job goes through the queue, which gives it its variant for the present time. It stays there
// if a node has been drained since the promise, or maintenance has come too near.
static void keep_promise(struct scheduler *scheduler, const struct running_job *promised)
{
    uint32_t ticket = promised->ticket;
    grace_withdraw_promise(scheduler, ticket);
    if (!may_use_nodes(scheduler, ticket, &promised->allocation) ||
        !scheduler_may_start(scheduler, queue_shape_of(&scheduler->queue, ticket)))
        return;

    queue_remove(&scheduler->queue, ticket);
    heap_remove(&scheduler->variants.timers, ticket);
    struct running_job *job = scheduler_add_running(scheduler, ticket, scheduler->pass.now);
    allocation_copy(&job->allocation, &promised->allocation);
    scheduler_take_allocation(scheduler, job);

    struct start start = {.ticket = ticket,
                          .node_alloc_count = (uint32_t)job->allocation.nodes.count,
                          .node_allocs = job->allocation.nodes.items};
    array_push(&scheduler->decisions.starts, start);
}

// Starts a preemptor in room that other jobs have left, on nodes that no other is promised. Returns
// whether it has given up its promise. One with several partitions waits for the one that it chose.
static bool start_in_other_room(struct scheduler *scheduler, const struct running_job *promised)
{
    uint32_t ticket = promised->ticket;
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (shape->alternative || !pass_fits_now(&scheduler->pass, shape))
        return false;

    struct overlay *open = &scheduler->preemption->room;
    overlay_begin(open, &scheduler->nodes.free);
    for (size_t index = 0; index < scheduler->preemption->grace.preemptors.count; index++) {
        const struct running_job *other = preemptor_at(scheduler, index);
        for (size_t entry = 0; other != promised && entry < other->allocation.nodes.count; entry++)
            overlay_close(open, other->allocation.nodes.items[entry].node);
    }
    if (!shape_fits(&scheduler->fitter, shape, &open->view))
        return false;

    grace_withdraw_promise(scheduler, ticket);
    shape = queue_shape_of(&scheduler->queue, ticket);
    if (scheduler_may_start(scheduler, shape) && shape_fits(&scheduler->fitter, shape, &open->view))
        pass_start(&scheduler->pass, ticket, &open->view);
    return true;
}

// A new promise was made within a view that may have closed nodes, so only later may a job move.
static void keep_promises(struct scheduler *scheduler, bool may_move)
{
    struct grace *grace = &scheduler->preemption->grace;
    release_withheld(scheduler);

    // A promise that is kept leaves the list.
    size_t index = 0;
    while (index < grace->preemptors.count && pass_may_start_more(&scheduler->pass)) {
        const struct running_job *job = preemptor_at(scheduler, index);
        if (is_due(scheduler, job))
            keep_promise(scheduler, job);
        else if (!may_move || !start_in_other_room(scheduler, job))
            index++;
    }

    withhold_promised_nodes(scheduler);
    grace->has_changed = index < grace->preemptors.count;
    scheduler->preemption->job_changes++;
}

bool grace_catch_up(struct scheduler *scheduler)
{
    struct grace *grace = &scheduler->preemption->grace;
    while (heap_min_key(&grace->victims) <= scheduler->pass.now) {
        const struct running_job *job = victim_at(scheduler, 0);
        struct victim_terms terms =
            victim_terms_of(&scheduler->policy, running_part(scheduler, job));
        scheduler_evict(scheduler, job->ticket, terms.mode);
    }

    if (!grace->has_changed)
        return false;
    keep_promises(scheduler, true);
    return true;
}

// Making promises.

void grace_show_future(const struct scheduler *scheduler, struct overlay *overlay)
{
    const struct grace *grace = &scheduler->preemption->grace;
    for (size_t index = 0; index < grace->withheld_count; index++)
        add_to_open_nodes(overlay, &grace->withheld.items[index]->allocation, 1);
    for (size_t index = 0; index < grace->victims.entries.count; index++)
        add_to_open_nodes(overlay, &victim_at(scheduler, index)->allocation, 1);
    for (size_t index = 0; index < grace->preemptors.count; index++)
        add_to_open_nodes(overlay, &preemptor_at(scheduler, index)->allocation, -1);
}

static void add_victims_to_nodes(struct scheduler *scheduler, int32_t sign)
{
    for (size_t index = 0; index < scheduler->preemption->grace.victims.entries.count; index++) {
        const struct running_job *job = victim_at(scheduler, index);
        add_to_nodes(&scheduler->nodes, &job->allocation, job->planned_end, sign);
    }
}

static void add_preemptors_to_nodes(struct scheduler *scheduler, int32_t sign)
{
    for (size_t index = 0; index < scheduler->preemption->grace.preemptors.count; index++) {
        const struct running_job *job = preemptor_at(scheduler, index);
        add_to_nodes(&scheduler->nodes, &job->allocation, job->planned_end, sign);
    }
}

void grace_promise_room(struct scheduler *scheduler, uint32_t ticket, const struct avail_view *view)
{
    // Placement rules work on the nodes themselves, so for a moment those show the future.
    release_withheld(scheduler);
    add_victims_to_nodes(scheduler, 1);
    add_preemptors_to_nodes(scheduler, -1);

    struct avail_view future = *view;
    future.cpus = scheduler->nodes.free.cpus;
    future.gpus = scheduler->nodes.free.gpus;
    queue_remove(&scheduler->queue, ticket);
    scheduler_allocate(scheduler, ticket, &future, false);
    grace_add_preemptor(scheduler, scheduler->running_by_ticket.items[ticket]);

    add_preemptors_to_nodes(scheduler, 1);
    add_victims_to_nodes(scheduler, -1);
    keep_promises(scheduler, false);
}
