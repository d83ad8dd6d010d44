// There are three steps: find the shadow time, pin the tasks to nodes, and hold back what they
// need. A job with alternatives or bundles goes through the general planner instead, which gives
// the same two results at a higher cost.
#include "scheduler/planner/easy_reservation.h"

#include "base/util/memory.h"

// Longer than any job can run, so that nothing is planned after the reserved job.
#define FOREVER (2 * DURATION_MAX)

void easy_reservation_init(struct easy_reservation *reservation, struct fitter *fitter)
{
    const struct nodes *nodes = fitter->nodes;
    *reservation = (struct easy_reservation){.nodes = nodes};
    planner_init(&reservation->planner, fitter);

    struct arena *arena = &reservation->arena;
    reservation->overrides = arena_zeroed(arena, nodes->count, sizeof *reservation->overrides);
    reservation->devices =
        arena_zeroed(arena, NODE_ALLOC_MAX_ENTRIES, sizeof *reservation->devices);
    reservation->candidate_of =
        arena_zeroed(arena, nodes->count, sizeof *reservation->candidate_of);
    reservation->later = arena_zeroed(arena, nodes->count, sizeof *reservation->later);
    for (uint32_t node = 0; node < nodes->count; node++)
        reservation->later[node] = avail_clone(&nodes->avail[node], arena);
}

void easy_reservation_free(struct easy_reservation *reservation)
{
    planner_free(&reservation->planner);
    array_free(&reservation->candidates);
    heap_free(&reservation->next_ends);
    gang_free(&reservation->gang);
    arena_free(&reservation->arena);
}

// Step 1: the shadow time.

// Makes the forecast's next node a candidate, with nothing released yet, and returns its index.
static uint32_t add_candidate(struct easy_reservation *reservation)
{
    struct ready_node next = forecast_take(&reservation->planner.forecasts);
    const struct node_avail *now = &reservation->nodes->avail[next.node];
    avail_copy(&reservation->later[next.node], now);

    struct candidate_node candidate = {.node = next.node};
    if (next.time == READY_NOW)
        candidate.slots_now = avail_slots(&reservation->later[next.node], reservation->shape);
    reservation->candidate_of[next.node] = (uint32_t)reservation->candidates.count;
    array_push(&reservation->candidates, candidate);
    return reservation->candidate_of[next.node];
}

// Releases the candidate's jobs that end by `time`, and counts its slots. Returns the planned end
// of its next job, or NEVER.
static int64_t release_until(struct easy_reservation *reservation, struct candidate_node *candidate,
                             int64_t time)
{
    const struct release_list *releases = &reservation->nodes->releases[candidate->node];
    struct node_avail *later = &reservation->later[candidate->node];

    size_t next = candidate->released;
    for (; next < releases->count && releases->items[next].planned_end <= time; next++)
        avail_release(later, releases->items[next].alloc);
    candidate->released = next;

    int64_t slots = avail_slots(later, reservation->shape);
    switch_slots_add(&reservation->planner.switch_slots, candidate->node,
                     slots - candidate->slots_then);
    candidate->slots_then = slots;

    if (next == releases->count)
        return NEVER;
    return releases->items[next].planned_end;
}

// A shortcut for crowded nodes. While the node lacks even the CPUs for `tasks`, its slots need no
// counting, so its jobs that end before `horizon` are simply released. Returns the time that this
// reaches, which is at least `time`.
static int64_t release_until_enough_cpus(struct easy_reservation *reservation,
                                         struct candidate_node *candidate, int64_t tasks,
                                         int64_t time, int64_t horizon)
{
    // With a layout, the CPUs are not simply the tasks' sum.
    if (reservation->shape->constraints)
        return time;

    const struct release_list *releases = &reservation->nodes->releases[candidate->node];
    struct node_avail *later = &reservation->later[candidate->node];
    int64_t cpus = tasks * reservation->shape->cpus;

    size_t next = candidate->released;
    for (; later->cpus < cpus && next < releases->count; next++) {
        const struct release *release = &releases->items[next];
        if (release->planned_end >= horizon)
            break;
        avail_release(later, release->alloc);
        time = max_i64(time, release->planned_end);
    }
    candidate->released = next;
    return time;
}

// Offers the candidates to the gang in order, and returns whether they complete it.
static bool collect_gang(struct easy_reservation *reservation)
{
    gang_begin(&reservation->gang, reservation->shape);
    for (uint32_t index = 0; index < reservation->candidates.count; index++) {
        const struct candidate_node *candidate = &reservation->candidates.items[index];
        if (gang_offer(&reservation->gang, candidate->node, candidate->slots_then))
            return true;
    }
    return false;
}

// Whether the job fits on the candidates, whose slots add up to `slots`.
static bool fits_candidates(struct easy_reservation *reservation, int64_t slots)
{
    const struct shape *shape = reservation->shape;
    if (slots < shape->tasks)
        return false;
    if (shape_fits_by_sum(shape))
        return true;
    if (reservation->candidates.count < (size_t)shape->min_nodes)
        return false;
    return switch_slots_suffice(&reservation->planner.switch_slots) && collect_gang(reservation);
}

// The next time at which a node gains its first slot, or a job ends on a candidate.
static int64_t next_event_time(const struct easy_reservation *reservation)
{
    return min_i64(forecast_next_time(&reservation->planner.forecasts),
                   heap_min_key(&reservation->next_ends));
}

// Goes through those events in order of time, until the job fits.
static int64_t find_shadow_time(struct easy_reservation *reservation)
{
    struct heap *next_ends = &reservation->next_ends;
    heap_clear(next_ends);
    switch_slots_begin(&reservation->planner.switch_slots, reservation->shape);
    forecast_open(&reservation->planner.forecasts, reservation->shape);

    int64_t slots = 0; // of all candidates
    while (true) {
        int64_t time = next_event_time(reservation);
        INVARIANT(time != NEVER);

        uint32_t index;
        if (time == heap_min_key(next_ends))
            index = heap_pop(next_ends).item;
        else
            index = add_candidate(reservation);

        // Stay with this candidate until something happens on another node.
        struct candidate_node *candidate = &reservation->candidates.items[index];
        int64_t slots_elsewhere = slots - candidate->slots_then;
        int64_t tasks_lacking = reservation->shape->tasks - slots_elsewhere;
        int64_t event_elsewhere = next_event_time(reservation);
        do {
            time = release_until_enough_cpus(reservation, candidate, tasks_lacking, time,
                                             event_elsewhere);
            int64_t next_end = release_until(reservation, candidate, time);
            slots = slots_elsewhere + candidate->slots_then;
            if (fits_candidates(reservation, slots))
                return time;
            time = next_end;
        } while (time < event_elsewhere);

        if (time != NEVER)
            heap_set(next_ends, index, time, index);
    }
}

// Step 2: pinning the tasks.

static bool is_absent(const struct easy_reservation *reservation, uint32_t node)
{
    return reservation->nodes->presences[node] != NODE_PRESENT;
}

// For a job that may use any number of nodes. Slots that are busy now are pinned first, so that as
// much as possible of what is free now stays spare. Absent nodes come last, since the autoscaler
// launches only what the job lacks beside the others.
static void pin_busy_slots_first(struct easy_reservation *reservation)
{
    // If the job lacks only boots, then no slot that it needs is busy.
    bool lacks_only_boots =
        reservation->nodes->absent_count > 0 && reservation->shadow_time == BOOT_PLANNED_END;

    int64_t tasks_left = reservation->shape->tasks;
    for (uint32_t index = 0; tasks_left > 0 && !lacks_only_boots; index++) {
        // More nodes than the search needed may gain a slot at the shadow time itself.
        if (index == reservation->candidates.count) {
            if (forecast_next_time(&reservation->planner.forecasts) > reservation->shadow_time)
                break;
            add_candidate(reservation);
        }

        struct candidate_node *candidate = &reservation->candidates.items[index];
        release_until(reservation, candidate, reservation->shadow_time);
        if (is_absent(reservation, candidate->node))
            continue;
        candidate->pinned_tasks = min_i64(tasks_left, candidate->slots_then - candidate->slots_now);
        tasks_left -= candidate->pinned_tasks;
    }

    // The nodes that have a slot now are the first candidates.
    for (uint32_t index = 0; tasks_left > 0; index++) {
        INVARIANT(index < reservation->candidates.count);
        struct candidate_node *candidate = &reservation->candidates.items[index];
        int64_t tasks = min_i64(tasks_left, candidate->slots_then - candidate->pinned_tasks);
        candidate->pinned_tasks += tasks;
        tasks_left -= tasks;
    }
}

// For a job with a bound on its nodes or its switches, which takes them as it would at a start.
static void pin_as_gang(struct easy_reservation *reservation)
{
    struct candidate_node *candidates = reservation->candidates.items;
    for (size_t index = 0; index < reservation->candidates.count; index++)
        release_until(reservation, &candidates[index], reservation->shadow_time);

    bool is_complete = collect_gang(reservation);
    INVARIANT(is_complete);
    gang_divide(&reservation->gang);

    for (size_t index = 0; index < reservation->gang.members.count; index++) {
        const struct gang_member *member = &reservation->gang.members.items[index];
        candidates[reservation->candidate_of[member->node]].pinned_tasks = member->tasks;
    }
}

// Step 3: what is spare on a node is the lesser of what is free now, and what the pinned tasks
// leave at the shadow time.
static void hold_back(struct easy_reservation *reservation, const struct candidate_node *candidate)
{
    const struct node_avail *now = &reservation->nodes->avail[candidate->node];
    struct node_avail *spare = &reservation->later[candidate->node];
    struct node_alloc pinned;
    node_alloc_fill(&pinned, reservation->shape, candidate->pinned_tasks, spare, now,
                    reservation->devices);
    avail_take(spare, &pinned);
    avail_intersect(spare, now);

    if (shape_reserves_whole_nodes(reservation->shape))
        spare->is_closed = true;

    reservation->overrides[candidate->node] = spare;
    if (now->is_closed)
        return;
    reservation->held_back.cpus += now->cpus - spare->cpus;
    reservation->held_back.gpus += avail_free_gpus(now) - avail_free_gpus(spare);
}

static void clear(struct easy_reservation *reservation, const struct shape *shape)
{
    for (size_t index = 0; index < reservation->candidates.count; index++)
        reservation->overrides[reservation->candidates.items[index].node] = NULL;

    reservation->candidates.count = 0;
    reservation->held_back = (struct cpu_gpu_count){0};
    reservation->shape = shape;
}

// On a cluster of one node, such as the machine of an SWF log, there are no nodes to choose among.
// Its jobs are released until it holds all the tasks.
static void reserve_on_lone_node(struct easy_reservation *reservation)
{
    const struct shape *shape = reservation->shape;
    const struct release_list *releases = &reservation->nodes->releases[0];
    struct node_avail *later = &reservation->later[0];
    avail_copy(later, &reservation->nodes->avail[0]);

    int64_t time = READY_NOW;
    size_t next = 0;
    while (later->cpus < shape->min_total.cpus || !avail_holds_all_tasks(later, shape)) {
        INVARIANT(next < releases->count);
        time = releases->items[next].planned_end;
        for (; next < releases->count && releases->items[next].planned_end == time; next++)
            avail_release(later, releases->items[next].alloc);
    }

    reservation->shadow_time = time;
    array_push(&reservation->candidates, (struct candidate_node){.pinned_tasks = shape->tasks});
    hold_back(reservation, &reservation->candidates.items[0]);
}

static void reserve_afresh(struct easy_reservation *reservation, const struct shape *shape)
{
    clear(reservation, shape);
    if (reservation->nodes->count == 1 && !shape->network) {
        reserve_on_lone_node(reservation);
        return;
    }

    reservation->shadow_time = find_shadow_time(reservation);

    if (shape_fits_by_sum(shape))
        pin_busy_slots_first(reservation);
    else
        pin_as_gang(reservation);

    for (size_t index = 0; index < reservation->candidates.count; index++) {
        const struct candidate_node *candidate = &reservation->candidates.items[index];
        if (candidate->pinned_tasks > 0)
            hold_back(reservation, candidate);
    }
}

// On a large cluster, most changes are to nodes that were no candidates, and would still be none.
static bool is_unaffected_by_changes(const struct easy_reservation *reservation,
                                     const struct shape *shape)
{
    const struct nodes *nodes = reservation->nodes;
    if (reservation->shape != shape || !nodes_can_catch_up(nodes, reservation->as_of))
        return false;

    for (size_t index = 0; index < reservation->candidates.count; index++) {
        if (nodes->last_change[reservation->candidates.items[index].node] >= reservation->as_of)
            return false;
    }

    const struct forecasts *forecasts = &reservation->planner.forecasts;
    struct node_changes changes = nodes_changed_since(nodes, reservation->as_of);
    for (uint32_t node; node_changes_next(&changes, &node);) {
        if (forecast_of_node(forecasts, node, shape, reservation->shadow_time) != NEVER)
            return false;
    }
    return true;
}

// A reservation that was kept must be the one that would be made now.
static void check_kept(struct easy_reservation *reservation)
{
    int64_t shadow_time = reservation->shadow_time;
    struct cpu_gpu_count held_back = reservation->held_back;

    reserve_afresh(reservation, reservation->shape);
    INVARIANT(reservation->shadow_time == shadow_time);
    INVARIANT(reservation->held_back.cpus == held_back.cpus);
    INVARIANT(reservation->held_back.gpus == held_back.gpus);
}

static void reserve_with_planner(struct easy_reservation *reservation, const struct shape *shape,
                                 int64_t now)
{
    struct planner *planner = &reservation->planner;
    clear(reservation, shape);
    profile_begin(&planner->profile, now);
    struct reservation_request request = {.shape = shape, .duration = FOREVER};
    reservation->shadow_time = planner_reserve(planner, request, EXACT_RESERVATIONS);
    reservation->spare = *profile_view(&planner->profile, NULL, FOREVER);
}

void easy_reservation_update(struct easy_reservation *reservation, const struct shape *shape,
                             int64_t now)
{
    const struct nodes *nodes = reservation->nodes;
    if (shape->alternative || shape_is_placed_by_fit(shape)) {
        reserve_with_planner(reservation, shape, now);
        reservation->as_of = nodes->log_end;
        return;
    }

    if (!is_unaffected_by_changes(reservation, shape))
        reserve_afresh(reservation, shape);
    else if (nodes->checks_caches)
        check_kept(reservation);

    reservation->spare = nodes->free;
    reservation->spare.overrides = reservation->overrides;
    reservation->spare.cpus -= reservation->held_back.cpus;
    reservation->spare.gpus -= reservation->held_back.gpus;
    reservation->as_of = nodes->log_end;
}
