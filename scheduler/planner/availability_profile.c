#include "scheduler/planner/availability_profile.h"

#include <string.h>

#include "base/util/memory.h"

void plan_init(struct plan *plan, struct forecasts *forecasts, struct fitter *fitter)
{
    *plan = (struct plan){.forecasts = forecasts, .fitter = fitter};
}

void plan_free(struct plan *plan)
{
    for (uint32_t node = 0; plan->profiles && node < plan->fitter->nodes->count; node++)
        array_free(&plan->profiles[node].stages);
    free(plan->profiles);
    backfill_depth_free(&plan->depth);
    array_free(&plan->opened);
    array_free(&plan->claimed);
    array_free(&plan->cursors);
    array_free(&plan->roomy);
    array_free(&plan->gang.members);
    heap_free(&plan->turns);
    heap_free(&plan->order);
    allocation_free(&plan->found);
    overlay_free(&plan->overlay);
    arena_free(&plan->stage_arena);
}

void plan_begin(struct plan *plan, int64_t now, struct grain grain)
{
    if (!plan->profiles)
        plan->profiles = memory_zeroed(plan->fitter->nodes->count, sizeof *plan->profiles);
    while (plan->opened.count > 0) {
        struct profile *profile = &plan->profiles[array_pop(&plan->opened)];
        profile->stages.count = 0;
        profile->is_claimed = false;
    }
    plan->claimed.count = 0;
    arena_free(&plan->stage_arena);
    plan->now = now;
    plan->grain = grain;
}

static struct profile *profile_of(struct plan *plan, uint32_t node)
{
    struct profile *profile = &plan->profiles[node];
    if (profile->stages.count > 0)
        return profile;
    const struct nodes *nodes = plan->fitter->nodes;
    array_push(&plan->opened, node);
    array_push(&profile->stages,
               (struct stage){plan->now, avail_clone(&nodes->rooms[node], &plan->stage_arena)});
    for (size_t index = 0; index < nodes->leases[node].count; index++) {
        struct lease lease = *lease_at(&nodes->leases[node], index);
        // A job without a limit may run on past its planned end.
        struct stage stage = {max_i64(lease.planned_end, plan->now + 1),
                              array_last(&profile->stages).room};
        if (stage.from > array_last(&profile->stages).from) {
            stage.room = avail_clone(&stage.room, &plan->stage_arena);
            array_push(&profile->stages, stage);
        }
        avail_give(&array_last(&profile->stages).room, lease.node_alloc);
    }
    return profile;
}

// The last stage that has begun by `time`, looking from `stage` on.
static size_t stage_at(const struct profile *profile, size_t stage, int64_t time)
{
    while (stage + 1 < profile->stages.count && profile->stages.items[stage + 1].from <= time)
        stage++;
    return stage;
}

// The stage that begins at `time`, which is made if need be.
static size_t split_at(struct plan *plan, struct profile *profile, int64_t time)
{
    size_t stage = stage_at(profile, 0, time);
    if (profile->stages.items[stage].from >= time)
        return stage;
    array_reserve(&profile->stages, profile->stages.count + 1);
    struct stage *slot = &profile->stages.items[++stage];
    memmove(slot + 1, slot, (profile->stages.count++ - stage) * sizeof *slot);
    *slot = (struct stage){time, avail_clone(&slot[-1].room, &plan->stage_arena)};
    return stage;
}

static void claim(struct plan *plan, const struct node_alloc *node_alloc, int64_t from, int64_t to,
                  bool takes_node)
{
    struct profile *profile = profile_of(plan, node_alloc->node);
    size_t first = split_at(plan, profile, from);
    size_t last = split_at(plan, profile, to);
    for (size_t stage = first; stage < last; stage++) {
        if (takes_node)
            profile->stages.items[stage].room.cpus = -1;
        else
            avail_take(&profile->stages.items[stage].room, node_alloc);
    }
}

// Makes the sketch show what the node has free all the way from a stage until `end`.
static const struct node_avail *show_window(struct plan *plan, uint32_t node, size_t stage,
                                            int64_t end)
{
    const struct profile *profile = &plan->profiles[node];
    const struct stage *stages = profile->stages.items;
    if (!profile->is_claimed || stage + 1 == profile->stages.count ||
        stages[stage + 1].from >= end) {
        overlay_show(&plan->overlay, node, &stages[stage].room);
        return &stages[stage].room;
    }
    struct node_avail *room = overlay_room(&plan->overlay, node);
    avail_copy(room, &stages[stage].room);
    while (++stage < profile->stages.count && stages[stage].from < end && room->cpus >= 0)
        avail_intersect(room, &stages[stage].room);
    return room;
}

const struct avail_view *plan_view(struct plan *plan, const struct shape *shape, int64_t duration)
{
    const struct nodes *nodes = plan->fitter->nodes;
    overlay_begin(&plan->overlay, &nodes->free);
    // On a full cluster, far fewer nodes have the shape's GPUs free than are claimed.
    size_t left = shape && !shape->next ? plan->claimed.count : 0;
    size_t place = nodes_first_from(nodes, left ? gpu_level(shape->gpus) : 0);
    for (; left > 0 && place != BITSET_NONE; left--, place = nodes_after(nodes, place))
        if (plan->profiles[place_node(nodes, place)].is_claimed)
            show_window(plan, place_node(nodes, place), 0, plan->now + duration);
    if (left > 0)
        return &plan->overlay.view;
    for (size_t index = 0; index < plan->claimed.count; index++)
        show_window(plan, plan->claimed.items[index], 0, plan->now + duration);
    return &plan->overlay.view;
}

void plan_note_start(struct plan *plan, const struct allocation *allocation)
{
    for (size_t index = 0; index < allocation->node_allocs.count; index++) {
        const struct node_alloc *node_alloc = &allocation->node_allocs.items[index];
        if (plan->profiles[node_alloc->node].stages.count > 0)
            claim(plan, node_alloc, plan->now, allocation->planned_end, false);
    }
}

// Moves a cursor to `time`, and returns the slots that it gained.
static int64_t advance(struct plan *plan, uint32_t index, const struct shape *shape, int64_t time)
{
    struct cursor *cursor = &plan->cursors.items[index];
    const struct profile *profile = profile_of(plan, cursor->node);
    int64_t before = cursor->slots;
    cursor->stage = stage_at(profile, cursor->stage, time);
    cursor->slots = avail_slots(&profile->stages.items[cursor->stage].room, shape);
    // Reservations stand back to back, and none of those stages is worth a turn.
    const struct stage *next = &profile->stages.items[cursor->stage + 1];
    const struct stage *end = profile->stages.items + profile->stages.count;
    for (; cursor->slots == 0 && next < end && avail_slots(&next->room, shape) == 0; next++)
        cursor->stage++;
    if (next < end)
        heap_set(&plan->turns, index, next->from, index);
    if (cursor->slots > 0 && !cursor->is_listed)
        array_push(&plan->roomy, index);
    cursor->is_listed |= cursor->slots > 0;
    return cursor->slots - before;
}

// Narrows the cursors' slots to those that last until `end`, for as long as they might be enough.
static int64_t narrow(struct plan *plan, const struct shape *shape, int64_t end, int64_t slots)
{
    for (size_t index = plan->roomy.count; index-- > 0 && slots >= shape->tasks;) {
        struct cursor *cursor = &plan->cursors.items[plan->roomy.items[index]];
        slots -= cursor->slots;
        cursor->slots = avail_slots(show_window(plan, cursor->node, cursor->stage, end), shape);
        slots += cursor->slots;
        if (!(cursor->is_listed = cursor->slots > 0))
            plan->roomy.items[index] = plan->roomy.items[--plan->roomy.count];
    }
    return slots;
}

// Nodes without room now come first, so that what is free stays open to others.
static bool gather(struct plan *plan, const struct shape *shape)
{
    const struct node_avail *rooms = plan->fitter->nodes->rooms;
    heap_clear(&plan->order);
    for (size_t index = 0; index < plan->roomy.count; index++) {
        const struct cursor *cursor = &plan->cursors.items[plan->roomy.items[index]];
        heap_set(&plan->order, plan->roomy.items[index], cursor->ready == READY_NOW, cursor->node);
    }
    gang_begin(&plan->gang, shape);
    for (bool is_whole = false; !is_whole;) {
        if (heap_is_empty(&plan->order))
            return false;
        const struct cursor *cursor = &plan->cursors.items[heap_pop(&plan->order).item];
        is_whole = gang_offer(&plan->gang, cursor->node, cursor->slots);
    }
    gang_divide(&plan->gang);
    const struct member *members = plan->gang.members.items;
    size_t shares = 0;
    for (size_t index = 0; index < plan->gang.members.count; index++)
        shares += devices_needed(shape, members[index].tasks, &rooms[members[index].node]);
    allocation_begin(&plan->found, plan->gang.members.count, shares);
    for (size_t index = 0; index < plan->gang.members.count; index++)
        allocation_add(&plan->found, shape, members[index].tasks,
                       view_room(&plan->overlay.view, members[index].node),
                       &rooms[members[index].node]);
    return true;
}

// The first time before `horizon` at which the tasks fit for so long, with `found` set; or NEVER.
static int64_t find_for_tasks(struct plan *plan, const struct shape *shape, int64_t duration,
                              int64_t horizon)
{
    forecast_open(plan->forecasts, shape);
    heap_clear(&plan->turns);
    plan->cursors.count = plan->roomy.count = 0;
    int64_t time;
    for (int64_t slots = 0;;) {
        time =
            max_i64(min_i64(forecast_next(plan->forecasts), heap_min_key(&plan->turns)), plan->now);
        if (time >= horizon)
            break;
        while (forecast_next(plan->forecasts) <= time) {
            struct heap_entry next = forecast_take(plan->forecasts);
            array_push(&plan->cursors, (struct cursor){next.item, .ready = next.key});
            slots += advance(plan, (uint32_t)plan->cursors.count - 1, shape, time);
        }
        while (heap_min_key(&plan->turns) <= time)
            slots += advance(plan, heap_pop(&plan->turns).item, shape, time);
        if (slots < shape->tasks)
            continue;
        overlay_begin(&plan->overlay, &plan->fitter->nodes->free);
        if ((slots = narrow(plan, shape, time + duration, slots)) >= shape->tasks &&
            gather(plan, shape))
            break;
    }
    return time < horizon ? time : NEVER;
}

// The same for bundles, which have no forecast: every node is looked at, at every time.
static int64_t find_for_bundles(struct plan *plan, const struct shape *shape, int64_t duration,
                                int64_t horizon)
{
    const struct nodes *nodes = plan->fitter->nodes;
    for (int64_t time = plan->now, next; time < horizon; time = next) {
        next = NEVER;
        overlay_begin(&plan->overlay, &nodes->free);
        for (uint32_t node = 0; node < nodes->count; node++) {
            const struct profile *profile = profile_of(plan, node);
            size_t stage = stage_at(profile, 0, time);
            show_window(plan, node, stage, time + duration);
            if (stage + 1 < profile->stages.count)
                next = min_i64(next, profile->stages.items[stage + 1].from);
        }
        if (bundler_place(&plan->fitter->bundler, shape, &plan->overlay.view))
            return time;
    }
    return NEVER;
}

int64_t plan_reserve(struct plan *plan, const struct shape *shape, int64_t duration)
{
    struct grain grain = plan->grain;
    int64_t horizon = grain.window == NEVER ? NEVER : plan->now + grain.window + 1;
    int64_t time = shape->is_bundled ? find_for_bundles(plan, shape, duration, horizon) : NEVER;
    for (const struct shape *option = shape; option && !shape->is_bundled; option = option->next)
        time = min_i64(time, find_for_tasks(plan, option, duration, min_i64(time, horizon)));
    // A long queue of long jobs could reach past the end of the clock.
    if (time > NEVER / 2)
        return NEVER;
    const struct allocation *found =
        shape->is_bundled ? &plan->fitter->bundler.placed : &plan->found;
    int64_t from = max_i64(time / grain.resolution * grain.resolution, plan->now);
    int64_t to = max_i64((time + duration) / grain.resolution * grain.resolution, from + 1);
    for (size_t index = 0; index < found->node_allocs.count; index++) {
        const struct node_alloc *node_alloc = &found->node_allocs.items[index];
        claim(plan, node_alloc, from, to,
              grain.takes_whole_nodes || shape_layout(shape)->takes_node);
        if (!plan->profiles[node_alloc->node].is_claimed)
            array_push(&plan->claimed, node_alloc->node);
        plan->profiles[node_alloc->node].is_claimed = true;
    }
    return time;
}
