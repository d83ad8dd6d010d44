#include "scheduler/planner/profile.h"

#include <string.h>

#include "base/util/memory.h"

void profile_init(struct profile *profile, const struct nodes *nodes)
{
    INVARIANT(nodes->releases);
    *profile = (struct profile){.nodes = nodes, .node_count = nodes->count};
    profile->pool_count = nodes->catalog->cluster->pools.count;
    profile->timelines = arena_zeroed(&profile->arena, nodes->count, sizeof *profile->timelines);
    profile->pools = arena_zeroed(&profile->arena, profile->pool_count, sizeof *profile->pools);
    profile_begin(profile, 0);
}

void profile_free(struct profile *profile)
{
    for (uint32_t node = 0; node < profile->node_count; node++)
        array_free(&profile->timelines[node].steps);
    for (size_t pool = 0; pool < profile->pool_count; pool++) {
        array_free(&profile->pools[pool].opened);
        array_free(&profile->pools[pool].reserved);
    }
    closures_free(&profile->closures);
    overlay_free(&profile->overlay);
    arena_free(&profile->arena);
}

void profile_drop_pool(struct profile *profile, uint32_t pool)
{
    struct pool_profile *part = &profile->pools[pool];
    for (size_t index = 0; index < part->opened.count; index++) {
        struct timeline *timeline = &profile->timelines[part->opened.items[index]];
        timeline->steps.count = 0;
        timeline->has_reservation = false;
        timeline->may_shrink = false;
        memset(timeline->known, 0, sizeof timeline->known);
    }

    profile->resets++;
    part->opened.count = 0;
    part->reserved.count = 0;
    part->first_change = NEVER;
}

void profile_begin(struct profile *profile, int64_t now)
{
    for (uint32_t pool = 0; pool < profile->pool_count; pool++)
        profile_drop_pool(profile, pool);
    profile_set_time(profile, now);
}

static struct pool_profile *pool_of(struct profile *profile, uint32_t node)
{
    return &profile->pools[profile->nodes->avail[node].pool];
}

// Adds a step at the end, for the caller to fill in.
static struct profile_step *append_step(struct profile *profile, struct timeline *timeline,
                                        uint32_t node)
{
    if (timeline->steps.count < timeline->steps_with_lists) {
        timeline->steps.count++;
        return &array_last(&timeline->steps);
    }

    struct profile_step step = {.avail =
                                    avail_clone(&profile->nodes->avail[node], &profile->arena)};
    array_push(&timeline->steps, step);
    timeline->steps_with_lists++;
    return &array_last(&timeline->steps);
}

// Adds a step that begins at `time`, within the one at `covering`, and has the same free.
static void split_step(struct profile *profile, uint32_t node, size_t covering, int64_t time)
{
    struct timeline *timeline = &profile->timelines[node];
    struct profile_step *last = append_step(profile, timeline, node);
    struct profile_step *added = &timeline->steps.items[covering + 1];
    if (added != last) {
        struct profile_step unused = *last;
        memmove(added + 1, added, (size_t)(last - added) * sizeof *added);
        *added = unused;
    }

    added->from = time;
    avail_copy(&added->avail, &timeline->steps.items[covering].avail);

    struct pool_profile *pool = pool_of(profile, node);
    pool->first_change = min_i64(pool->first_change, time);
}

// The binary search has no branch on its comparison, which no processor could predict.
size_t timeline_step_at(const struct timeline *timeline, size_t step, int64_t time)
{
    for (size_t size = timeline->steps.count - step; size > 1;) {
        size_t half = size / 2;
        step += half * (timeline->steps.items[step + half].from <= time);
        size -= half;
    }
    return step;
}

// The step that begins at `time`. If there is none, the step that covers that time is split. The
// search for it goes on from `step`.
static size_t split_at(struct profile *profile, uint32_t node, size_t step, int64_t time)
{
    const struct timeline *timeline = &profile->timelines[node];
    size_t covering = timeline_step_at(timeline, step, time);
    if (time == profile->now || timeline->steps.items[covering].from == time)
        return covering;

    split_step(profile, node, covering, time);
    return covering + 1;
}

static void add_closures(struct profile *profile, uint32_t node)
{
    struct timeline *timeline = &profile->timelines[node];
    int added = 0;
    for (size_t index = 0; index < profile->closures.list.count && added < CLOSURES_FORESEEN;
         index++) {
        const struct closure *closure = &profile->closures.list.items[index];
        if (!closure->nodes[node])
            continue;

        size_t first = split_at(profile, node, 0, closure->window.from);
        size_t end = timeline->steps.count;
        if (closure->window.to != NEVER)
            end = split_at(profile, node, first, closure->window.to);
        for (size_t step = first; step < end; step++)
            timeline->steps.items[step].avail.is_closed = true;

        timeline->may_shrink = true;
        added++;
    }
}

struct timeline *profile_timeline(struct profile *profile, uint32_t node)
{
    struct timeline *timeline = &profile->timelines[node];
    if (timeline->steps.count > 0)
        return timeline;

    array_push(&pool_of(profile, node)->opened, node);
    struct profile_step *first = append_step(profile, timeline, node);
    first->from = profile->now;
    avail_copy(&first->avail, &profile->nodes->avail[node]);

    const struct release_list *releases = &profile->nodes->releases[node];
    for (size_t index = 0; index < releases->count; index++) {
        // A job without a limit may run past its planned end. It is then expected to end at once.
        const struct release *release = &releases->items[index];
        int64_t time = max_i64(release->planned_end, profile->now + 1);

        if (time > array_last(&timeline->steps).from)
            split_step(profile, node, timeline->steps.count - 1, time);
        avail_release(&array_last(&timeline->steps).avail, release->alloc);
    }

    add_closures(profile, node);
    return timeline;
}

static void take_between(struct profile *profile, const struct node_alloc *alloc, int64_t from,
                         int64_t to, bool takes_whole_node)
{
    struct timeline *timeline = profile_timeline(profile, alloc->node);
    size_t first = split_at(profile, alloc->node, 0, from);
    size_t end = split_at(profile, alloc->node, first, to);

    timeline->changes++;
    for (size_t step = first; step < end; step++) {
        struct node_avail *avail = &timeline->steps.items[step].avail;
        if (takes_whole_node)
            avail->is_closed = true;
        else
            avail_take(avail, alloc);
    }
}

void profile_reserve(struct profile *profile, const struct allocation *allocation, int64_t from,
                     int64_t to, bool takes_whole_nodes)
{
    INVARIANT(profile->now <= from && from < to);
    for (size_t index = 0; index < allocation->nodes.count; index++) {
        const struct node_alloc *alloc = &allocation->nodes.items[index];
        take_between(profile, alloc, from, to, takes_whole_nodes);

        struct timeline *timeline = &profile->timelines[alloc->node];
        if (!timeline->has_reservation)
            array_push(&pool_of(profile, alloc->node)->reserved, alloc->node);
        if (!timeline->has_reservation || from < timeline->reserved_from)
            timeline->reserved_from = from;
        timeline->has_reservation = true;
        timeline->may_shrink = true;
    }
}

void profile_note_start(struct profile *profile, const struct allocation *allocation,
                        int64_t planned_end)
{
    // A timeline that is made later will find the job in its node's release list.
    for (size_t index = 0; index < allocation->nodes.count; index++) {
        const struct node_alloc *alloc = &allocation->nodes.items[index];
        if (profile->timelines[alloc->node].steps.count > 0)
            take_between(profile, alloc, profile->now, planned_end, false);
    }
}

const struct node_avail *profile_show_window(struct profile *profile, uint32_t node, size_t step,
                                             int64_t end)
{
    const struct timeline *timeline = &profile->timelines[node];
    const struct profile_step *steps = timeline->steps.items;
    size_t count = timeline->steps.count;

    bool spans_steps = step + 1 < count && steps[step + 1].from < end;
    if (!timeline->may_shrink || !spans_steps) {
        overlay_set(&profile->overlay, node, &steps[step].avail);
        return &steps[step].avail;
    }

    struct node_avail *least = overlay_edit(&profile->overlay, node);
    avail_copy(least, &steps[step].avail);
    for (size_t later = step + 1; later < count && steps[later].from < end; later++) {
        if (least->is_closed)
            break;
        avail_intersect(least, &steps[later].avail);
    }
    return least;
}

const struct avail_view *profile_view(struct profile *profile, const struct shape *shape,
                                      int64_t duration)
{
    overlay_begin(&profile->overlay, &profile->nodes->free);

    // The later parts of a chain may fit where the first does not.
    bool shows_all = !shape || shape_next_part(shape);
    for (size_t pool = 0; pool < profile->pool_count; pool++) {
        if (!shows_all && !shape->suits_pool[pool])
            continue;

        const struct pool_profile *part = &profile->pools[pool];
        for (size_t index = 0; index < part->reserved.count; index++) {
            uint32_t node = part->reserved.items[index];
            if (shows_all || avail_slots_up_to(&profile->nodes->avail[node], shape, 1) > 0)
                profile_show_window(profile, node, 0, profile->now + duration);
        }
    }
    return &profile->overlay.view;
}

const struct avail_view *profile_close_reserved(struct profile *profile, int64_t duration)
{
    overlay_begin(&profile->overlay, &profile->nodes->free);
    for (size_t pool = 0; pool < profile->pool_count; pool++) {
        const struct pool_profile *part = &profile->pools[pool];
        for (size_t index = 0; index < part->reserved.count; index++) {
            uint32_t node = part->reserved.items[index];
            if (profile->timelines[node].reserved_from < profile->now + duration)
                overlay_close(&profile->overlay, node);
        }
    }
    return &profile->overlay.view;
}
