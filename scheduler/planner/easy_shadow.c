#include "scheduler/planner/easy_shadow.h"

#include "base/util/memory.h"
#include "scheduler/nodes/devices.h"

void reservation_init(struct reservation *reservation, struct plan *plan)
{
    const struct nodes *nodes = plan->forecasts->nodes;
    *reservation =
        (struct reservation){.nodes = nodes, .plan = plan, .rooms = plan->forecasts->scratch};
    struct arena *arena = &reservation->arena;
    reservation->shares =
        arena_zeroed(arena, CLUSTER_MAX_GPUS_PER_NODE, sizeof *reservation->shares);
    reservation->reduced = arena_zeroed(arena, nodes->count, sizeof *reservation->reduced);
}

void reservation_free(struct reservation *reservation)
{
    array_free(&reservation->prospects);
    array_free(&reservation->gang.members);
    heap_free(&reservation->ends);
    arena_free(&reservation->arena);
}

// Takes the next node from the forecast, as it stands now, and returns its index.
static uint32_t open_prospect(struct reservation *reservation)
{
    struct heap_entry next = forecast_take(reservation->plan->forecasts);
    const struct node_avail *now = &reservation->nodes->rooms[next.item];
    avail_copy(&reservation->rooms[next.item], now);
    int64_t slots = next.key == READY_NOW ? avail_slots(now, reservation->shape) : 0;
    array_push(&reservation->prospects, (struct prospect){.node = next.item, .slots_now = slots});
    return (uint32_t)reservation->prospects.count - 1;
}

// Releases, without counting slots, what cannot be enough: while the node lacks the CPUs for
// `tasks`, up to the end before `horizon`. Returns the time of the end at which it stopped.
static int64_t skim(struct reservation *reservation, struct prospect *prospect, int64_t tasks,
                    int64_t time, int64_t horizon)
{
    const struct release_list *leases = &reservation->nodes->leases[prospect->node];
    struct node_avail *room = &reservation->rooms[prospect->node];
    int64_t cpus = reservation->shape->constraints ? 0 : tasks * reservation->shape->cpus;
    size_t next = prospect->released;
    for (;
         room->cpus < cpus && next < leases->count && lease_at(leases, next)->planned_end < horizon;
         next++) {
        avail_give(room, lease_at(leases, next)->node_alloc);
        time = max_i64(time, lease_at(leases, next)->planned_end);
    }
    prospect->released = next;
    return time;
}

// Releases what ends by `time`, and returns the planned end after that.
static int64_t wind(struct reservation *reservation, struct prospect *prospect, int64_t time)
{
    const struct release_list *leases = &reservation->nodes->leases[prospect->node];
    struct node_avail *room = &reservation->rooms[prospect->node];
    size_t next = prospect->released;
    for (; next < leases->count && lease_at(leases, next)->planned_end <= time; next++)
        avail_give(room, lease_at(leases, next)->node_alloc);
    prospect->released = next;
    prospect->slots_then = avail_slots(room, reservation->shape);
    return next < leases->count ? lease_at(leases, next)->planned_end : NEVER;
}

static bool gather_gang(struct reservation *reservation)
{
    gang_begin(&reservation->gang, reservation->shape);
    for (uint32_t index = 0; index < reservation->prospects.count; index++)
        if (gang_offer(&reservation->gang, index, reservation->prospects.items[index].slots_then))
            return true;
    return false;
}

static bool head_fits(struct reservation *reservation, int64_t slots)
{
    const struct shape *head = reservation->shape;
    return slots >= head->tasks &&
           (!head->max_nodes ||
            ((size_t)head->nodes <= reservation->prospects.count && gather_gang(reservation)));
}

// Goes through the planned ends that matter, in order, until the head fits.
static int64_t find_time(struct reservation *reservation)
{
    struct heap *ends = &reservation->ends;
    heap_clear(ends);
    for (int64_t slots = 0;;) {
        int64_t time = min_i64(forecast_next(reservation->plan->forecasts), heap_min_key(ends));
        INVARIANT(time != NEVER);
        uint32_t index =
            time == heap_min_key(ends) ? heap_pop(ends).item : open_prospect(reservation);
        struct prospect *prospect = &reservation->prospects.items[index];
        int64_t others = slots - prospect->slots_then;
        int64_t others_end =
            min_i64(forecast_next(reservation->plan->forecasts), heap_min_key(ends));
        do {
            time =
                skim(reservation, prospect, reservation->shape->tasks - others, time, others_end);
            int64_t next = wind(reservation, prospect, time);
            slots = others + prospect->slots_then;
            if (head_fits(reservation, slots))
                return time;
            time = next;
        } while (time < others_end);
        if (time != NEVER)
            heap_set(ends, index, time, index);
    }
}

// Room that is still busy is pinned first, so that room free now stays open to long jobs.
static void pin_anywhere(struct reservation *reservation)
{
    int64_t left = reservation->shape->tasks;
    for (uint32_t index = 0; left > 0; index++) {
        if (index == reservation->prospects.count) {
            if (forecast_next(reservation->plan->forecasts) > reservation->time)
                break;
            open_prospect(reservation);
        }
        struct prospect *prospect = &reservation->prospects.items[index];
        wind(reservation, prospect, reservation->time);
        prospect->pinned = min_i64(left, prospect->slots_then - prospect->slots_now);
        left -= prospect->pinned;
    }
    for (struct prospect *prospect = reservation->prospects.items; left > 0; prospect++) {
        int64_t tasks = min_i64(left, prospect->slots_now);
        prospect->pinned += tasks;
        left -= tasks;
    }
}

static void pin_on_exact_nodes(struct reservation *reservation)
{
    struct prospect *prospects = reservation->prospects.items;
    for (size_t index = 0; index < reservation->prospects.count; index++)
        wind(reservation, &prospects[index], reservation->time);
    gather_gang(reservation);
    gang_divide(&reservation->gang);
    for (size_t index = 0; index < reservation->gang.members.count; index++) {
        struct member member = reservation->gang.members.items[index];
        prospects[member.node].pinned = member.tasks;
    }
}

// Leaves in the prospect's room the lesser of what is free now and what the head leaves then.
static void hold_back(struct reservation *reservation, const struct prospect *prospect)
{
    const struct node_avail *now = &reservation->nodes->rooms[prospect->node];
    struct node_avail *room = &reservation->rooms[prospect->node];
    struct node_alloc pinned =
        node_alloc_of(reservation->shape, prospect->pinned, room, now, reservation->shares);
    avail_take(room, &pinned);
    avail_intersect(room, now);
    reservation->reduced[prospect->node] = room;
    reservation->held.cpus += now->cpus - room->cpus;
    reservation->held.gpus += avail_free_gpus(now) - avail_free_gpus(room);
    // Even a job that takes no CPU would keep it from being idle.
    room->cpus = shape_layout(reservation->shape)->takes_node ? -1 : room->cpus;
}

// On a large cluster, most changes are to nodes that had no part in it, and still have none.
static bool is_untouched(const struct reservation *reservation, const struct shape *head)
{
    const struct nodes *nodes = reservation->nodes;
    if (reservation->shape != head || !nodes_can_catch_up(nodes, reservation->as_of))
        return false;
    for (size_t index = 0; index < reservation->prospects.count; index++)
        if (nodes->last_changes[reservation->prospects.items[index].node] >= reservation->as_of)
            return false;
    for (uint64_t position = reservation->as_of; position < nodes->changes; position++)
        if (nodes_is_last_change(nodes, position) &&
            forecast_of_node(reservation->plan->forecasts, nodes_changed_at(nodes, position), head,
                             reservation->time) != NEVER)
            return false;
    return true;
}

static void forget(struct reservation *reservation, const struct shape *head)
{
    while (reservation->prospects.count > 0)
        reservation->reduced[array_pop(&reservation->prospects).node] = NULL;
    reservation->shape = head;
    reservation->held = (struct cpu_gpu_count){0};
}

static void make_afresh(struct reservation *reservation, const struct shape *head)
{
    forget(reservation, head);
    forecast_open(reservation->plan->forecasts, head);
    reservation->time = find_time(reservation);
    if (head->max_nodes)
        pin_on_exact_nodes(reservation);
    else
        pin_anywhere(reservation);
    for (size_t index = 0; index < reservation->prospects.count; index++)
        if (reservation->prospects.items[index].pinned)
            hold_back(reservation, &reservation->prospects.items[index]);
}

void reservation_make(struct reservation *reservation, const struct shape *head, int64_t now)
{
    if (head->next || head->is_bundled) {
        forget(reservation, head);
        plan_begin(reservation->plan, now, EXACT_GRAIN);
        reservation->time = plan_reserve(reservation->plan, head, 2 * DURATION_MAX);
        reservation->spare = *plan_view(reservation->plan, NULL, 2 * DURATION_MAX);
    } else {
        if (!is_untouched(reservation, head))
            make_afresh(reservation, head);
        reservation->spare = reservation->nodes->free;
        reservation->spare.reduced = reservation->reduced;
        reservation->spare.cpus -= reservation->held.cpus;
        reservation->spare.gpus -= reservation->held.gpus;
    }
    reservation->as_of = reservation->nodes->changes;
}
