#include "scheduler/planner/one_node_search.h"

_Static_assert(KNOWN_STARTS == 2, "a timeline remembers the latest search and the one before");

static bool has_room(const struct node_avail *avail, const struct shape *shape)
{
    return avail_slots_up_to(avail, shape, min_i64(shape->tasks, shape->max_per_node)) >=
           shape->tasks;
}

// Each step of the window has room. But a job keeps its devices, which must be free in all of them.
static bool has_lasting_room(struct profile *profile, uint32_t node, const struct shape *shape,
                             size_t step, int64_t end)
{
    if (!shape->gpus && !shape->constraints)
        return true;

    overlay_begin(&profile->overlay, &profile->nodes->free);
    return has_room(profile_show_window(profile, node, step, end), shape);
}

// The first time at which the node has room for the whole duration; or NEVER. It is known not to be
// before `not_before`.
static int64_t search_timeline(struct profile *profile, uint32_t node, const struct shape *shape,
                               int64_t duration, int64_t not_before)
{
    const struct timeline *timeline = &profile->timelines[node];
    const struct profile_step *steps = timeline->steps.items;
    size_t count = timeline->steps.count;

    // The steps from `first` to just before `next` have room.
    size_t first = timeline_step_at(timeline, 0, not_before);
    size_t next = first;
    while (first < count) {
        int64_t start = max_i64(steps[first].from, profile->now);
        int64_t end = start + duration;
        if (next == first || (next < count && steps[next].from < end)) {
            if (!has_room(&steps[next].avail, shape))
                first = next + 1;
            next++;
        } else if (has_lasting_room(profile, node, shape, first, end)) {
            return start;
        } else {
            first++;
        }
    }
    return NEVER;
}

// As search_timeline, but it goes on from what the timeline remembers, and adds to that.
static int64_t start_on_timeline(struct profile *profile, uint32_t node, const struct shape *shape,
                                 int64_t duration, int64_t not_before)
{
    struct timeline *timeline = profile_timeline(profile, node);
    struct known_start *known = timeline->known;
    bool is_latest = known[0].shape == shape && known[0].duration == duration;
    int64_t start = search_timeline(profile, node, shape, duration, not_before);

    if (!is_latest)
        known[1] = known[0];
    known[0] = (struct known_start){
        .shape = shape, .duration = duration, .start = start, .as_of = timeline->changes};
    return start;
}

// When the job could start on a node of the forecast, or some time after `best`.
static int64_t start_on_node(struct one_node_search *search, const struct heap_entry *forecast,
                             const struct shape *shape, int64_t duration, int64_t best)
{
    struct profile *profile = search->profile;
    uint32_t node = forecast->item;
    const struct timeline *timeline = &profile->timelines[node];

    int64_t not_before = forecast->key;
    for (size_t index = 0; index < KNOWN_STARTS; index++) {
        const struct known_start *known = &timeline->known[index];
        if (known->shape != shape || known->duration > duration)
            continue;

        bool is_exact = known->duration == duration && known->as_of == timeline->changes &&
                        known->start > profile->now;
        if (known->start > best || is_exact)
            return known->start;
        not_before = max_i64(not_before, known->start);
    }

    if (timeline->steps.count > 0 || shape->tasks > 1 || shape_binds_sockets(shape))
        return start_on_timeline(profile, node, shape, duration, not_before);

    // Without reservations a slot lasts until the first closure, so the node seldom needs a
    // timeline.
    int64_t time =
        forecast_of_node(search->forecasts, node, shape, max_i64(best, profile->now + 1));
    if (time == NEVER)
        return NEVER;

    time = time == READY_NOW ? profile->now : max_i64(time, profile->now + 1);
    if (time + duration > profile->closures.first_from)
        return start_on_timeline(profile, node, shape, duration, time);
    return time;
}

static bool is_preferred(const struct nodes *nodes, const struct shape *shape, uint32_t node,
                         uint32_t other)
{
    bool has_slot_now = avail_slots_up_to(&nodes->avail[node], shape, 1) > 0;
    bool other_has_slot_now = avail_slots_up_to(&nodes->avail[other], shape, 1) > 0;
    if (has_slot_now != other_has_slot_now)
        return other_has_slot_now;
    return node < other;
}

// It goes down the forecast's heap level by level, and leaves out each branch that begins later
// than the best start so far.
struct node_start one_node_search_run(struct one_node_search *search, const struct shape *shape,
                                      int64_t duration)
{
    const struct nodes *nodes = search->profile->nodes;
    const struct heap *forecast = forecast_lower_bounds(search->forecasts, shape);
    size_t count = forecast->entries.count;
    array_reserve(&search->positions, count + 1);
    uint32_t *positions = search->positions.items;
    positions[0] = 0;
    size_t listed = count > 0;

    struct node_start best = {.time = NEVER};
    for (size_t next = 0; next < listed; next++) {
        const struct heap_entry *entry = &forecast->entries.items[positions[next]];
        if (entry->key > best.time)
            continue;

        int64_t time = start_on_node(search, entry, shape, duration, best.time);
        if (time < best.time ||
            (time == best.time && is_preferred(nodes, shape, entry->item, best.node)))
            best = (struct node_start){.time = time, .node = entry->item};

        size_t first_child = HEAP_ARITY * positions[next] + 1;
        for (size_t child = first_child; child < first_child + HEAP_ARITY && child < count;
             child++) {
            positions[listed] = (uint32_t)child;
            listed += forecast->entries.items[child].key <= best.time;
        }
    }
    return best;
}

void one_node_search_free(struct one_node_search *search)
{
    array_free(&search->positions);
}
