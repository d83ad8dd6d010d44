// The search goes forward in time, and stops only where something changes: the forecast brings in
// another node, or a step begins on a node that is in already. It keeps a sum of the slots that the
// nodes have at that moment. Only when the sum is enough does it look at which slots last for the
// job's whole duration.
#include "scheduler/planner/planner.h"

#include "base/util/memory.h"

void planner_init(struct planner *planner, struct fitter *fitter)
{
    *planner = (struct planner){.fitter = fitter};
    profile_init(&planner->profile, fitter->nodes);
    forecasts_init(&planner->forecasts, fitter->nodes);
    planner->one_node.profile = &planner->profile;
    planner->one_node.forecasts = &planner->forecasts;
}

void planner_free(struct planner *planner)
{
    profile_free(&planner->profile);
    forecasts_free(&planner->forecasts);
    one_node_search_free(&planner->one_node);
    array_free(&planner->cursors);
    array_free(&planner->with_slots);
    heap_free(&planner->next_steps);
    heap_free(&planner->preference);
    switch_slots_free(&planner->switch_slots);
    gang_free(&planner->gang);
    allocation_free(&planner->found);
}

// Moves a cursor to `time`, and returns by how much its slots have changed.
static int64_t advance_cursor(struct planner *planner, uint32_t index, const struct shape *shape,
                              int64_t time)
{
    struct node_cursor *cursor = &planner->cursors.items[index];
    const struct timeline *timeline = profile_timeline(&planner->profile, cursor->node);
    const struct profile_step *steps = timeline->steps.items;
    int64_t slots_before = cursor->slots;

    cursor->step = timeline_step_at(timeline, cursor->step, time);
    cursor->slots = avail_slots(&steps[cursor->step].avail, shape);

    // Reservations often stand back to back. The search need not stop at any of those steps.
    if (cursor->slots == 0) {
        while (cursor->step + 1 < timeline->steps.count &&
               avail_slots(&steps[cursor->step + 1].avail, shape) == 0)
            cursor->step++;
    }
    cursor->next_step = NEVER;
    if (cursor->step + 1 < timeline->steps.count)
        cursor->next_step = steps[cursor->step + 1].from;

    if (cursor->slots > 0 && !cursor->is_listed) {
        array_push(&planner->with_slots, index);
        cursor->is_listed = true;
    }

    switch_slots_add(&planner->switch_slots, cursor->node, cursor->slots - slots_before);
    return cursor->slots - slots_before;
}

// Gives a node of the forecast a cursor, which is due at once.
static void add_cursor(struct planner *planner, size_t position)
{
    struct node_cursor cursor = {.node = planner->forecast->entries.items[position].item,
                                 .position = (uint32_t)position,
                                 .next_step = READY_NOW,
                                 .next_child = READY_NOW};
    array_push(&planner->cursors, cursor);
}

// The nodes that come next in the forecast are this one's children in its heap, so the heap is read
// in order without being changed. Adds those whose time has come.
static void reach_children(struct planner *planner, uint32_t index, int64_t time)
{
    const struct node_cursor *cursor = &planner->cursors.items[index];
    int64_t not_reached_from = cursor->next_child;
    size_t first = HEAP_ARITY * cursor->position + 1;
    size_t count = planner->forecast->entries.count;

    int64_t next_child = NEVER;
    for (size_t child = first; child < first + HEAP_ARITY && child < count; child++) {
        int64_t child_time = planner->forecast->entries.items[child].key;
        if (child_time > time)
            next_child = min_i64(next_child, child_time);
        else if (child_time >= not_reached_from)
            add_cursor(planner, child);
    }
    planner->cursors.items[index].next_child = next_child;
}

// Does what is due for a cursor, and returns by how much its slots have changed.
static int64_t serve_cursor(struct planner *planner, uint32_t index, const struct shape *shape,
                            int64_t time)
{
    int64_t change = 0;
    if (planner->cursors.items[index].next_step <= time)
        change = advance_cursor(planner, index, shape, time);
    if (planner->cursors.items[index].next_child <= time)
        reach_children(planner, index, time);

    const struct node_cursor *cursor = &planner->cursors.items[index];
    heap_set(&planner->next_steps, index, min_i64(cursor->next_step, cursor->next_child), index);
    return change;
}

// Moves the whole search to `time`, and returns by how much the sum of slots has changed.
static int64_t advance_search(struct planner *planner, const struct shape *shape, int64_t time)
{
    int64_t change = 0;
    while (heap_min_key(&planner->next_steps) <= time)
        change += serve_cursor(planner, heap_top(&planner->next_steps)->item, shape, time);

    // The cursors that are not in the heap yet are the last ones.
    while (planner->next_steps.entries.count < planner->cursors.count)
        change += serve_cursor(planner, (uint32_t)planner->next_steps.entries.count, shape, time);
    return change;
}

// Lowers each cursor's slots to those that last until `end`, and returns their new sum. It stops
// early once the sum is too small. The profile's overlay then shows the nodes that it looked at.
static int64_t keep_lasting_slots(struct planner *planner, const struct shape *shape, int64_t end,
                                  int64_t slots)
{
    struct profile *profile = &planner->profile;
    overlay_begin(&profile->overlay, &profile->nodes->free);

    // Go backwards, because a cursor that leaves the list is replaced by the last one.
    for (size_t count = planner->with_slots.count; count > 0 && slots >= shape->tasks; count--) {
        uint32_t *listed = &planner->with_slots.items[count - 1];
        struct node_cursor *cursor = &planner->cursors.items[*listed];
        const struct node_avail *least =
            profile_show_window(profile, cursor->node, cursor->step, end);

        int64_t change = avail_slots(least, shape) - cursor->slots;
        cursor->slots += change;
        slots += change;
        switch_slots_add(&planner->switch_slots, cursor->node, change);

        if (cursor->slots <= 0) {
            cursor->is_listed = false;
            *listed = array_pop(&planner->with_slots);
        }
    }
    return slots;
}

// Tries to make a gang of the nodes that have lasting slots, and puts its allocation in `found`.
static bool choose_nodes(struct planner *planner, const struct shape *shape)
{
    heap_clear(&planner->preference);
    for (size_t place = 0; place < planner->with_slots.count; place++) {
        uint32_t index = planner->with_slots.items[place];
        const struct node_cursor *cursor = &planner->cursors.items[index];
        int64_t rank = profile_rank_node(&planner->profile, cursor->node, shape);
        heap_set(&planner->preference, index, rank, cursor->node);
    }

    gang_begin(&planner->gang, shape);
    while (!heap_is_empty(&planner->preference)) {
        uint32_t index = heap_pop(&planner->preference).item;
        const struct node_cursor *cursor = &planner->cursors.items[index];
        if (!gang_offer(&planner->gang, cursor->node, cursor->slots))
            continue;

        gang_divide(&planner->gang);
        allocation_from_gang(&planner->found, shape, &planner->gang, &planner->profile.overlay.view,
                             planner->profile.nodes->avail);
        return true;
    }
    return false;
}

static bool has_enough_slots(struct planner *planner, const struct shape *shape, int64_t slots)
{
    return slots >= shape->tasks && switch_slots_suffice(&planner->switch_slots);
}

// The first time before `horizon` at which this one alternative fits, with its allocation in
// `found`. If there is none, `found` is left as it was, and the result is a time from `horizon` on
// before which the job does not fit.
static int64_t search_by_forecast(struct planner *planner, const struct shape *shape,
                                  int64_t duration, int64_t not_before, int64_t horizon)
{
    planner->forecast = forecast_lower_bounds(&planner->forecasts, shape);
    if (heap_is_empty(planner->forecast))
        return NEVER;

    heap_clear(&planner->next_steps);
    planner->cursors.count = 0;
    planner->with_slots.count = 0;
    switch_slots_begin(&planner->switch_slots, shape);

    int64_t time = max_i64(not_before, planner->profile.now);
    int64_t slots = 0;
    add_cursor(planner, 0);
    for (; time < horizon; time = heap_min_key(&planner->next_steps)) {
        slots += advance_search(planner, shape, time);
        if (!has_enough_slots(planner, shape, slots))
            continue;

        slots = keep_lasting_slots(planner, shape, time + duration, slots);
        if (has_enough_slots(planner, shape, slots) && choose_nodes(planner, shape))
            return time;
    }
    return time;
}

// The same for a job that runs on one node.
static int64_t search_one_node(struct planner *planner, const struct shape *shape, int64_t duration,
                               int64_t horizon)
{
    struct profile *profile = &planner->profile;
    struct node_start best = one_node_search_run(&planner->one_node, shape, duration);
    if (profile->nodes->checks_caches) {
        int64_t time = search_by_forecast(planner, shape, duration, 0, horizon);
        INVARIANT(min_i64(time, horizon) == min_i64(best.time, horizon));
        INVARIANT(time >= horizon || planner->found.nodes.items[0].node == best.node);
    }
    if (best.time >= horizon)
        return best.time;

    // What is free during the reservation matters only for the choice of devices and cores.
    const struct node_avail *now = &profile->nodes->avail[best.node];
    const struct node_avail *least = now;
    if (now->device_count > 0) {
        size_t step = timeline_step_at(profile_timeline(profile, best.node), 0, best.time);
        overlay_begin(&profile->overlay, &profile->nodes->free);
        least = profile_show_window(profile, best.node, step, best.time + duration);
    }

    allocation_begin(&planner->found, 1, devices_max_count(shape, shape->tasks, now));
    allocation_add(&planner->found, shape, shape->tasks, least, now);
    return best.time;
}

// The same for a shape that has no forecast. It tries every step of every node.
static int64_t search_by_scan(struct planner *planner, const struct shape *shape, int64_t duration,
                              int64_t horizon)
{
    struct profile *profile = &planner->profile;
    int64_t time = profile->now;
    while (time < horizon) {
        int64_t next_change = NEVER;
        overlay_begin(&profile->overlay, &profile->nodes->free);
        for (uint32_t node = view_first(&profile->nodes->free); node < profile->nodes->count;
             node = view_next(&profile->nodes->free, node)) {
            const struct timeline *timeline = profile_timeline(profile, node);
            size_t step = timeline_step_at(timeline, 0, time);
            profile_show_window(profile, node, step, time + duration);
            if (step + 1 < timeline->steps.count)
                next_change = min_i64(next_change, timeline->steps.items[step + 1].from);
        }

        if (fit_scan(planner->fitter, shape, &profile->overlay.view)) {
            allocation_copy(&planner->found, &planner->fitter->placed);
            return time;
        }
        time = next_change;
    }
    return time;
}

// A later alternative wins only if it can start sooner.
static int64_t find_earliest_start(struct planner *planner, struct reservation_request request,
                                   int64_t horizon)
{
    int64_t duration = request.duration;
    int64_t earliest = NEVER;
    for (const struct shape *option = request.shape; option; option = option->alternative) {
        int64_t before = min_i64(earliest, horizon);
        int64_t time;
        if (shape_is_placed_by_fit(option))
            time = search_by_scan(planner, option, duration, before);
        else if (shape_runs_on_one_node(option))
            time = search_one_node(planner, option, duration, before);
        else
            time = search_by_forecast(planner, option, duration, request.not_before, before);
        earliest = min_i64(earliest, time);
    }
    return earliest;
}

static int64_t round_down(int64_t time, int64_t step)
{
    return time / step * step;
}

int64_t planner_reserve(struct planner *planner, struct reservation_request request,
                        struct reservation_precision precision)
{
    int64_t now = planner->profile.now;

    // A long queue of long jobs could otherwise reach past the end of the clock.
    int64_t horizon = NEVER / 2;
    if (precision.window != NEVER)
        horizon = now + precision.window + 1;

    planner->found.nodes.count = 0;
    if (request.not_before >= horizon)
        return request.not_before;

    int64_t start = find_earliest_start(planner, request, horizon);
    if (start >= horizon)
        return start;

    int64_t from = max_i64(round_down(start, precision.resolution), now);
    int64_t to = max_i64(round_down(start + request.duration, precision.resolution), from + 1);
    bool takes_whole_nodes =
        precision.takes_whole_nodes || shape_reserves_whole_nodes(request.shape);
    profile_reserve(&planner->profile, &planner->found, from, to, takes_whole_nodes);
    planner->reserved_from = from;
    return start;
}
