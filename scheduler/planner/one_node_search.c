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

// Among equal times the lowest goes first. It is more than any position in a forecast.
static uint64_t preference_of(const struct one_node_search *search, const struct shape *shape,
                              uint32_t node)
{
    return (uint64_t)profile_rank_node(search->profile, node, shape) << 32 | node;
}

// It goes down the forecast's heap level by level, and leaves out each branch that begins later
// than the best start so far.
static struct node_start search_afresh(struct one_node_search *search, const struct heap *forecast,
                                       const struct shape *shape, int64_t duration)
{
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
        if (time < best.time || (time == best.time && preference_of(search, shape, entry->item) <
                                                          preference_of(search, shape, best.node)))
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

// Until a node has been looked at, it is a candidate with its time in the forecast, and has its
// position as its tie. It stands for the nodes below it too.
static void add_candidates(struct heap *candidates, const struct heap *forecast, size_t first,
                           size_t count)
{
    for (size_t position = first; position < first + count && position < forecast->entries.count;
         position++)
        heap_set(candidates, (uint32_t)position, forecast->entries.items[position].key, position);
}

// Corrects the time of the first candidate, until that time is right.
static struct node_start resume(struct one_node_search *search, const struct heap *forecast,
                                struct resumable_search *resumed)
{
    struct heap *candidates = &resumed->candidates;
    if (heap_is_empty(candidates))
        add_candidates(candidates, forecast, 0, 1);

    while (heap_min_key(candidates) != NEVER) {
        struct heap_entry first = *heap_top(candidates);
        const struct heap_entry *entry = &forecast->entries.items[first.item];
        int64_t time = start_on_node(search, entry, resumed->shape, resumed->duration, NEVER);

        bool is_new = first.tie == first.item;
        if (!is_new && time == first.key)
            return (struct node_start){.time = time, .node = entry->item};

        uint64_t tie = is_new ? preference_of(search, resumed->shape, entry->item) : first.tie;
        heap_set(candidates, first.item, time, tie);
        if (is_new)
            add_candidates(candidates, forecast, HEAP_ARITY * first.item + 1, HEAP_ARITY);
    }
    return (struct node_start){.time = NEVER};
}

struct node_start one_node_search_run(struct one_node_search *search, const struct shape *shape,
                                      int64_t duration)
{
    const struct heap *forecast = forecast_lower_bounds(search->forecasts, shape);

    // None of the three counts ever falls, so the sum stays the same only if all do.
    const struct profile *profile = search->profile;
    uint64_t version = profile->nodes->log_end + profile->resets + search->forecasts->remakes;
    for (size_t index = 0; index < LENGTH(search->recent); index++) {
        struct resumable_search *recent = &search->recent[index];
        if (recent->shape == shape && recent->duration == duration && recent->version == version) {
            search->latest = index;
            return resume(search, forecast, recent);
        }
    }

    // Most jobs have no like one after them, so the heap of candidates is left to the second.
    search->latest = (search->latest + 1) % LENGTH(search->recent);
    struct resumable_search *recent = &search->recent[search->latest];
    recent->shape = shape;
    recent->duration = duration;
    recent->version = version;
    heap_clear(&recent->candidates);
    return search_afresh(search, forecast, shape, duration);
}

void one_node_search_free(struct one_node_search *search)
{
    array_free(&search->positions);
    for (size_t index = 0; index < LENGTH(search->recent); index++)
        heap_free(&search->recent[index].candidates);
}
