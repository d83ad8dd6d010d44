#include "scheduler/planner/profile.h"

#include <string.h>

#include "base/util/memory.h"

void profile_init(struct profile *profile, const struct nodes *nodes)
{
    INVARIANT(nodes->releases);
    *profile = (struct profile){.nodes = nodes};
    profile->timelines = memory_zeroed(nodes->count, sizeof *profile->timelines);
}

void profile_free(struct profile *profile)
{
    for (uint32_t node = 0; node < profile->nodes->count; node++)
        array_free(&profile->timelines[node].steps);
    free(profile->timelines);

    array_free(&profile->opened);
    array_free(&profile->reserved);
    overlay_free(&profile->overlay);
    arena_free(&profile->step_arena);
}

void profile_begin(struct profile *profile, int64_t now)
{
    for (size_t index = 0; index < profile->opened.count; index++) {
        struct timeline *timeline = &profile->timelines[profile->opened.items[index]];
        timeline->steps.count = 0;
        timeline->has_reservation = false;
    }

    profile->opened.count = 0;
    profile->reserved.count = 0;
    arena_free(&profile->step_arena);
    profile->now = now;
}

static struct profile_step new_step(struct profile *profile, int64_t from,
                                    const struct node_avail *avail)
{
    return (struct profile_step){.from = from, .avail = avail_clone(avail, &profile->step_arena)};
}

struct timeline *profile_timeline(struct profile *profile, uint32_t node)
{
    struct timeline *timeline = &profile->timelines[node];
    if (timeline->steps.count > 0)
        return timeline;

    array_push(&profile->opened, node);
    array_push(&timeline->steps, new_step(profile, profile->now, &profile->nodes->avail[node]));

    const struct release_list *releases = &profile->nodes->releases[node];
    for (size_t index = 0; index < releases->count; index++) {
        // A job without a limit may run past its planned end. It is then expected to end at once.
        const struct release *release = &releases->items[index];
        int64_t time = max_i64(release->planned_end, profile->now + 1);

        if (time > array_last(&timeline->steps).from) {
            struct profile_step step = new_step(profile, time, &array_last(&timeline->steps).avail);
            array_push(&timeline->steps, step);
        }
        avail_release(&array_last(&timeline->steps).avail, release->alloc);
    }
    return timeline;
}

size_t timeline_step_at(const struct timeline *timeline, size_t step, int64_t time)
{
    while (step + 1 < timeline->steps.count && timeline->steps.items[step + 1].from <= time)
        step++;
    return step;
}

// The step that begins at `time`. If there is none, the step that covers that time is split.
static size_t split_at(struct profile *profile, struct timeline *timeline, int64_t time)
{
    size_t covering = timeline_step_at(timeline, 0, time);
    if (timeline->steps.items[covering].from >= time)
        return covering;

    array_reserve(&timeline->steps, timeline->steps.count + 1);
    struct profile_step *steps = timeline->steps.items;
    size_t added = covering + 1;
    memmove(&steps[added + 1], &steps[added], (timeline->steps.count - added) * sizeof *steps);
    timeline->steps.count++;

    steps[added] = new_step(profile, time, &steps[covering].avail);
    return added;
}

static void take_between(struct profile *profile, const struct node_alloc *alloc, int64_t from,
                         int64_t to, bool takes_whole_node)
{
    struct timeline *timeline = profile_timeline(profile, alloc->node);
    size_t first = split_at(profile, timeline, from);
    size_t end = split_at(profile, timeline, to);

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
            array_push(&profile->reserved, alloc->node);
        timeline->has_reservation = true;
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
    if (!timeline->has_reservation || !spans_steps) {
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

// Shows the window on the reserved nodes that have enough GPUs free now for the shape. On a full
// cluster those are few. It gives up, and returns false, once it has looked at as many nodes as
// have a reservation.
static bool show_nodes_with_gpus(struct profile *profile, const struct shape *shape, int64_t end)
{
    const struct nodes *nodes = profile->nodes;
    size_t entry = index_first(nodes, gpu_level(shape->gpus));
    for (size_t looked_at = 0; looked_at < profile->reserved.count; looked_at++) {
        if (entry == BITSET_NONE)
            return true;

        uint32_t node = index_node(nodes, entry);
        if (profile->timelines[node].has_reservation)
            profile_show_window(profile, node, 0, end);
        entry = index_next(nodes, entry);
    }
    return false;
}

const struct avail_view *profile_view(struct profile *profile, const struct shape *shape,
                                      int64_t duration)
{
    int64_t end = profile->now + duration;
    overlay_begin(&profile->overlay, &profile->nodes->free);

    // The later parts of a chain may ask for fewer GPUs than the first.
    if (shape && !shape_next_part(shape) && show_nodes_with_gpus(profile, shape, end))
        return &profile->overlay.view;

    for (size_t index = 0; index < profile->reserved.count; index++)
        profile_show_window(profile, profile->reserved.items[index], 0, end);
    return &profile->overlay.view;
}
