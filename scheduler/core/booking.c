// Gives jobs their nodes and devices, and takes them back.
#include "base/util/memory.h"
#include "scheduler/core/idle_first.h"
#include "scheduler/core/state.h"
#include "scheduler/placement/score_cache.h"

void scheduler_learn(struct scheduler *scheduler, uint32_t number, int64_t jobs)
{
    if (!scheduler->search.score_cache)
        return;

    struct shape *shape = scheduler->queue.shapes.items[number];
    shape->jobs_learnt += jobs;
    score_cache_note(scheduler->search.score_cache, shape, jobs);
}

static void learn_from(struct scheduler *scheduler, uint32_t shape)
{
    if (!scheduler->is_forewarned)
        scheduler_learn(scheduler, shape, 1);
}

uint32_t scheduler_enrol(struct scheduler *scheduler, const struct submission *job)
{
    learn_from(scheduler, job->shape);
    if (scheduler->spare_tickets.count == 0) {
        array_push(&scheduler->spare_tickets, (uint32_t)scheduler->running.count);
        array_push(&scheduler->running, NULL);
    }
    uint32_t ticket = array_pop(&scheduler->spare_tickets);
    struct submission planned = {
        job->shape, job->limit == NEVER ? PLANNED_WITHOUT_LIMIT : job->limit, job->time};
    const struct order *order = scheduler->rules.order;
    queue_enrol(&scheduler->queue, ticket, job->shape,
                order->key ? order->key(&scheduler->policy, &planned) : 0, planned.limit);
    return ticket;
}

// Takes as many nodes of the shape's range as have room.
static void widen(struct scheduler *scheduler, enum node_range_rule node_range)
{
    struct search *search = &scheduler->search;
    struct gang *gang = &search->gang;
    int64_t nodes = 0;
    for (uint32_t node = 0; node < search->nodes->count && nodes < gang->max_nodes; node++)
        nodes += search_slots(search, node) > 0;
    // A quota counts only the least that the job takes.
    if (node_range == NODE_RANGE_ELASTIC && scheduler->policy.quota_count == 0)
        gang->tasks = nodes;
    gang->nodes = gang->max_nodes = min_i64(nodes, gang->tasks);
}

static void place(struct scheduler *scheduler, struct allocation *allocation, struct shape *shape,
                  uint64_t sequence, const struct avail_view *view)
{
    struct search *search = &scheduler->search;
    search->view = view;
    search->shape = shape;
    search->dice = mix64(scheduler->seed + sequence);
    search->device = -1;
    gang_begin(&search->gang, shape);
    if (shape_layout(shape)->node_range)
        widen(scheduler, shape_layout(shape)->node_range);
    if (nodes_have_sharing(&scheduler->nodes) && shape->gpus) {
        idle_first_place(scheduler, shape);
    } else {
        scheduler->rules.placement->offer(search);
        gang_divide(&search->gang);
    }

    const struct member *members = search->gang.members.items;
    const struct node_avail *rooms = scheduler->nodes.rooms;
    size_t count = search->gang.members.count;
    size_t shares = 0;
    for (size_t index = 0; (shape->gpus || shape->constraints) && index < count; index++)
        shares += devices_needed(shape, members[index].tasks, &rooms[members[index].node]);
    allocation_begin(allocation, count, shares);
    for (const struct member *member = members; member < members + count; member++)
        allocation_add(allocation, shape, member->tasks, view_room(view, member->node),
                       &rooms[member->node]);
    if (search->device >= 0)
        allocation->shares.items->device = search->device;
}

struct allocation *scheduler_open_allocation(struct scheduler *scheduler, uint32_t ticket,
                                             int64_t now)
{
    struct allocation *allocation = scheduler->spare_allocations.count > 0
                                        ? array_pop(&scheduler->spare_allocations)
                                        : memory_zeroed(1, sizeof *allocation);
    allocation->ticket = ticket;
    allocation->place = (uint32_t)scheduler->runners.count;
    array_push(&scheduler->runners, allocation);
    allocation->started = now;
    allocation->planned_end = now + scheduler->queue.entries.items[ticket].limit;
    scheduler->running.items[ticket] = allocation;
    accounts_charge(&scheduler->accounts, &queue_shape_of(&scheduler->queue, ticket)->attrs, 1,
                    now);
    return allocation;
}

static const struct allocation *book(struct scheduler *scheduler, uint32_t ticket,
                                     const struct avail_view *view)
{
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    struct allocation *allocation = scheduler_open_allocation(scheduler, ticket, scheduler->now);
    if (shape->next || shape->is_bundled)
        shape = idle_first_search(scheduler, shape, view);
    if (shape->is_bundled) {
        const struct allocation *placed = &scheduler->fitter.bundler.placed;
        allocation_begin(allocation, placed->node_allocs.count, placed->shares.count);
        for (size_t index = 0; index < placed->node_allocs.count; index++)
            allocation_add_copy(allocation, placed->node_allocs.items[index]);
    } else {
        place(scheduler, allocation, shape, scheduler->queue.entries.items[ticket].sequence, view);
    }
    for (size_t index = 0; index < allocation->node_allocs.count; index++)
        nodes_take(&scheduler->nodes, &allocation->node_allocs.items[index],
                   allocation->planned_end);
    return allocation;
}

void scheduler_start(struct scheduler *scheduler, uint32_t ticket, const struct avail_view *view)
{
    const struct allocation *allocation = book(scheduler, ticket, view);
    queue_remove(&scheduler->queue, ticket);
    array_push(&scheduler->decisions.starts,
               (struct start){ticket, (uint32_t)allocation->node_allocs.count,
                              allocation->node_allocs.items});
}

struct allocation *scheduler_release(struct scheduler *scheduler, uint32_t ticket, int64_t now)
{
    struct allocation *allocation = scheduler->running.items[ticket];
    for (size_t index = 0; index < allocation->node_allocs.count; index++)
        nodes_give(&scheduler->nodes, &allocation->node_allocs.items[index],
                   allocation->planned_end);
    accounts_charge(&scheduler->accounts, &queue_shape_of(&scheduler->queue, ticket)->attrs, -1,
                    now);
    scheduler->running.items[ticket] = NULL;
    struct allocation *moved = array_pop(&scheduler->runners);
    scheduler->runners.items[moved->place = allocation->place] = moved;
    return allocation;
}

void scheduler_evict(struct scheduler *scheduler, uint32_t ticket)
{
    array_push(&scheduler->evicted_allocations,
               scheduler_release(scheduler, ticket, scheduler->now));
    array_push(&scheduler->decisions.evictions, ticket);
    queue_insert(&scheduler->queue, ticket);
}

bool scheduler_place(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = scheduler->queue.shapes.items[number];
    const struct avail_view *free = &scheduler->nodes.free;
    if (shape->rejection)
        return false;
    if (!accounts_allow(&scheduler->accounts, &shape->attrs) ||
        !shape_fits(&scheduler->fitter, shape, free)) {
        learn_from(scheduler, number);
        return false;
    }
    scheduler->search.is_packing = true;
    book(scheduler, scheduler_enrol(scheduler, &(struct submission){number, DURATION_MAX, 0}),
         free);
    scheduler->search.is_packing = false;
    return true;
}

static bool has_room_for(const struct node_avail *room, const struct shape *shape,
                         const struct node_alloc *node_alloc)
{
    int32_t last = -1;
    for (uint32_t index = 0; index < node_alloc->share_count; index++) {
        struct device_alloc share = node_alloc->shares[index];
        if (share.device <= last || share.device >= room->gpu_count || share.amount <= 0)
            return false;
        int64_t free = shape_layout(shape)->takes_node ? WHOLE
                       : shape->gpus ? avail_pieces(room, shape, share.device) * shape_piece(shape)
                                     : 0;
        if (share.amount > free)
            return false;
        last = share.device;
    }
    return node_alloc->tasks > 0 && avail_slots(room, shape) >= node_alloc->tasks;
}

bool scheduler_restore(struct scheduler *scheduler, const struct submission *job, int64_t started,
                       struct start *start)
{
    start->ticket = scheduler_enrol(scheduler, job);
    struct allocation *allocation = scheduler_open_allocation(scheduler, start->ticket, started);
    size_t shares = 0;
    for (size_t index = 0; index < start->node_alloc_count; index++)
        shares += start->node_allocs[index].share_count;
    allocation_begin(allocation, start->node_alloc_count, shares);
    for (const struct node_alloc *given = start->node_allocs;
         given < start->node_allocs + start->node_alloc_count; given++) {
        const struct node_avail *room = &scheduler->nodes.rooms[given->node];
        const struct shape *shape =
            shape_part(scheduler->queue.shapes.items[job->shape], given->part);
        if (!shape || !has_room_for(room, shape, given)) {
            scheduler_remove(scheduler, start->ticket, started);
            return false;
        }
        struct node_alloc node_alloc = node_alloc_bare(shape, room, given->tasks);
        node_alloc.shares = given->shares;
        node_alloc.share_count = given->share_count;
        nodes_take(&scheduler->nodes, allocation_add_copy(allocation, node_alloc),
                   allocation->planned_end);
    }
    return true;
}
