#include "scheduler/scheduler.h"

#include "base/memory.h"
#include "scheduler/appraiser.h"
#include "scheduler/devices.h"
#include "scheduler/rejection.h"
#include "scheduler/state.h"

struct scheduler *scheduler_create(const struct cluster *cluster, const struct policy *policy,
                                   uint64_t seed)
{
    struct scheduler *scheduler = memory_zeroed(1, sizeof *scheduler);
    scheduler->rules = rules_of(policy);
    scheduler->seed = scramble(seed);
    catalogue_init(&scheduler->catalogue, cluster, policy_respects_gpu_memory(policy));
    scheduler->empty_rooms =
        arena_zeroed(&scheduler->arena, cluster->pools.count, sizeof(struct room));
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++)
        scheduler->empty_rooms[pool] = room_of_pool(&scheduler->catalogue, pool, &scheduler->arena);
    bool plans = scheduler->rules.backfill->uses_limits;
    nodes_init(&scheduler->nodes, &scheduler->catalogue, plans);
    fitter_init(&scheduler->fitter, &scheduler->nodes);
    scheduler->search.nodes = &scheduler->nodes;
    if (scheduler->rules.placement->gauge)
        scheduler->search.appraiser = appraiser_create(scheduler->rules.placement->gauge,
                                                       &scheduler->nodes, &scheduler->catalogue);
    if (plans)
        reservation_init(&scheduler->reservation, &scheduler->nodes, &scheduler->catalogue);
    return scheduler;
}

static void allocation_destroy(struct allocation *allocation)
{
    if (!allocation)
        return;
    array_free(&allocation->holdings);
    array_free(&allocation->shares);
    free(allocation);
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    while (scheduler->running.count > 0)
        allocation_destroy(array_pop(&scheduler->running));
    while (scheduler->spare_allocations.count > 0)
        allocation_destroy(array_pop(&scheduler->spare_allocations));
    for (size_t lane = 0; lane < scheduler->queue.lanes.count; lane++)
        for (struct shape *shape = scheduler->queue.lanes.items[lane].shape; shape;
             shape = shape->lesser)
            array_free(&shape->roomy);
    appraiser_destroy(scheduler->search.appraiser);
    array_free(&scheduler->running);
    array_free(&scheduler->spare_allocations);
    array_free(&scheduler->spare_tickets);
    array_free(&scheduler->decisions.starts);
    array_free(&scheduler->search.gang.members);
    heap_free(&scheduler->search.ranking);
    reservation_free(&scheduler->reservation);
    fitter_free(&scheduler->fitter);
    queue_free(&scheduler->queue);
    nodes_free(&scheduler->nodes);
    catalogue_free(&scheduler->catalogue);
    arena_free(&scheduler->arena);
    free(scheduler);
}

uint32_t scheduler_add_shape(struct scheduler *scheduler, const struct request *request)
{
    struct shape *shape = arena_zeroed(&scheduler->arena, 1, sizeof *shape);
    *shape = shape_of(&scheduler->catalogue, request);
    shape->number = (uint32_t)scheduler->queue.lanes.count;
    struct error why;
    if (!shape_can_run(shape, request, scheduler->catalogue.cluster, scheduler->empty_rooms, &why))
        shape->rejection = intern_text(&scheduler->catalogue.lists, why.text);
    queue_add_lane(&scheduler->queue, shape);
    return shape->number;
}

const char *scheduler_rejection(const struct scheduler *scheduler, uint32_t shape)
{
    return scheduler->queue.lanes.items[shape].shape->rejection;
}

void scheduler_expect(struct scheduler *scheduler, uint32_t shape, int64_t jobs)
{
    if (scheduler->search.appraiser)
        appraiser_note(scheduler->search.appraiser, scheduler->queue.lanes.items[shape].shape,
                       jobs);
    scheduler->is_forewarned = true;
}

static void learn_from(struct scheduler *scheduler, uint32_t shape)
{
    if (scheduler->search.appraiser && !scheduler->is_forewarned)
        appraiser_note(scheduler->search.appraiser, scheduler->queue.lanes.items[shape].shape, 1);
}

static uint32_t take_ticket(struct scheduler *scheduler)
{
    if (scheduler->spare_tickets.count > 0)
        return array_pop(&scheduler->spare_tickets);
    array_push(&scheduler->running, NULL);
    return (uint32_t)scheduler->running.count - 1;
}

static int64_t planned_limit(const struct submission *job)
{
    return job->limit == NEVER ? PLANNED_WITHOUT_LIMIT : job->limit;
}

uint32_t scheduler_submit(struct scheduler *scheduler, const struct submission *job)
{
    INVARIANT(!scheduler_rejection(scheduler, job->shape));
    learn_from(scheduler, job->shape);
    uint32_t ticket = take_ticket(scheduler);
    struct submission planned = {job->shape, planned_limit(job)};
    queue_add(&scheduler->queue, ticket, job->shape, scheduler->rules.order->key(&planned),
              planned.limit);
    return ticket;
}

void scheduler_remove(struct scheduler *scheduler, uint32_t ticket)
{
    struct allocation *allocation = scheduler->running.items[ticket];
    if (allocation) {
        for (size_t index = 0; index < allocation->holdings.count; index++)
            nodes_give(&scheduler->nodes, &allocation->holdings.items[index],
                       allocation->planned_end);
        array_push(&scheduler->spare_allocations, allocation);
        scheduler->running.items[ticket] = NULL;
    } else {
        queue_remove(&scheduler->queue, ticket);
    }
    array_push(&scheduler->spare_tickets, ticket);
}

static void choose_nodes(struct scheduler *scheduler, const struct shape *shape, uint64_t sequence,
                         const struct view *view)
{
    struct search *search = &scheduler->search;
    search->view = view;
    search->shape = shape;
    search->dice = scramble(scheduler->seed + sequence);
    search->device = -1;
    gang_begin(&search->gang, shape);
    scheduler->rules.placement->offer(search);
    gang_divide(&search->gang);
}

static void book(struct nodes *nodes, struct allocation *allocation, const struct search *search)
{
    const struct shape *shape = search->shape;
    const struct member *members = search->gang.members.items;
    size_t count = search->gang.members.count;
    // Nodes will point into both arrays, so each gets its full size first.
    size_t share_count = 1;
    for (size_t index = 0; shape->gpus && index < count; index++)
        share_count +=
            devices_needed(shape, members[index].tasks, &nodes->rooms[members[index].node]);
    array_reserve(&allocation->shares, share_count);
    array_reserve(&allocation->holdings, count);
    allocation->holdings.count = count;

    struct share *shares = allocation->shares.items;
    for (size_t index = 0; index < count; index++) {
        uint32_t node = members[index].node;
        struct holding *holding = &allocation->holdings.items[index];
        *holding = holding_of(shape, node, members[index].tasks, view_room(search->view, node),
                              &nodes->rooms[node], shares);
        if (search->device >= 0)
            shares->device = search->device;
        shares += holding->share_count;
        nodes_take(nodes, holding, allocation->planned_end);
    }
}

static struct allocation *take_allocation(struct scheduler *scheduler, int64_t planned_end)
{
    struct allocation *allocation = scheduler->spare_allocations.count > 0
                                        ? array_pop(&scheduler->spare_allocations)
                                        : memory_zeroed(1, sizeof *allocation);
    allocation->planned_end = planned_end;
    return allocation;
}

static void start(struct scheduler *scheduler, struct choice choice, int64_t now)
{
    const struct lane_entry *job = &scheduler->queue.entries.items[choice.ticket];
    struct allocation *allocation = take_allocation(scheduler, now + job->limit);
    choose_nodes(scheduler, scheduler->queue.lanes.items[job->lane].shape, job->sequence,
                 choice.view);
    book(&scheduler->nodes, allocation, &scheduler->search);
    queue_remove(&scheduler->queue, choice.ticket);
    scheduler->running.items[choice.ticket] = allocation;
    array_push(&scheduler->decisions.starts,
               (struct start){choice.ticket, (uint32_t)allocation->holdings.count,
                              allocation->holdings.items});
}

const struct decisions *scheduler_pass(struct scheduler *scheduler, int64_t now, size_t most_starts)
{
    const struct view *free = &scheduler->nodes.free;
    scheduler->decisions.starts.count = 0;
    const size_t *starts = &scheduler->decisions.starts.count;
    const struct lane *head;
    while ((head = queue_head(&scheduler->queue)) && *starts < most_starts &&
           shape_fits(&scheduler->fitter, head->shape, free))
        start(scheduler, (struct choice){head->front, free}, now);
    while (head && *starts < most_starts) {
        struct choice choice = scheduler->rules.backfill->next(scheduler, now);
        if (choice.ticket == NO_INDEX)
            break;
        start(scheduler, choice, now);
    }
    scheduler->blocked_head = head && *starts < most_starts ? head->shape : NULL;
    scheduler->blocked_as_of = scheduler->nodes.changes;
    queue_settle(&scheduler->queue);
    return &scheduler->decisions;
}

bool scheduler_place(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = scheduler->queue.lanes.items[number].shape;
    const struct view *free = &scheduler->nodes.free;
    if (!shape->rejection)
        learn_from(scheduler, number);
    if (shape->rejection || !shape_fits(&scheduler->fitter, shape, free))
        return false;
    struct allocation *allocation = take_allocation(scheduler, NEVER - 1);
    scheduler->search.is_packing = true;
    choose_nodes(scheduler, shape, scheduler->queue.submissions++, free);
    scheduler->search.is_packing = false;
    book(&scheduler->nodes, allocation, &scheduler->search);
    uint32_t ticket = take_ticket(scheduler);
    scheduler->running.items[ticket] = allocation;
    return true;
}

static bool has_room_for(const struct room *room, const struct shape *shape,
                         const struct holding *holding)
{
    int32_t last = -1;
    for (uint32_t index = 0; index < holding->share_count; index++) {
        struct share share = holding->shares[index];
        if (share.device <= last || share.device >= room->gpu_count || share.amount <= 0 ||
            !shape->gpus ||
            share.amount > room_pieces(room, shape, share.device) * shape_piece(shape))
            return false;
        last = share.device;
    }
    return holding->tasks > 0 && room_slots(room, shape) >= holding->tasks;
}

bool scheduler_restore(struct scheduler *scheduler, const struct submission *job, int64_t started,
                       struct start *start)
{
    const struct shape *shape = scheduler->queue.lanes.items[job->shape].shape;
    struct allocation *allocation = take_allocation(scheduler, started + planned_limit(job));
    start->ticket = take_ticket(scheduler);
    scheduler->running.items[start->ticket] = allocation;
    size_t share_count = 1;
    for (size_t index = 0; index < start->holding_count; index++)
        share_count += start->holdings[index].share_count;
    array_reserve(&allocation->shares, share_count);
    array_reserve(&allocation->holdings, start->holding_count);
    allocation->holdings.count = 0;

    struct share *shares = allocation->shares.items;
    for (const struct holding *given = start->holdings;
         given < start->holdings + start->holding_count; given++) {
        if (!has_room_for(&scheduler->nodes.rooms[given->node], shape, given)) {
            scheduler_remove(scheduler, start->ticket);
            return false;
        }
        memcpy(shares, given->shares, given->share_count * sizeof *shares);
        array_push(&allocation->holdings,
                   (struct holding){given->node, given->share_count, given->tasks,
                                    given->tasks * shape->cpus, given->tasks * shape->memory,
                                    shape->gpu_memory, shape_piece(shape), shares,
                                    shape->resources});
        shares += given->share_count;
        nodes_take(&scheduler->nodes, &array_last(&allocation->holdings), allocation->planned_end);
    }
    return true;
}
