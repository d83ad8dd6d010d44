#include "scheduler/planner/backfill_depth.h"

#include "base/util/memory.h"
#include "scheduler/core/eligible_pools.h"

// It is compared byte by byte, so it has no padding.
struct class_key {
    const uint8_t *named_nodes; // interned, so that equal lists have one address
    int64_t wants_gpus;
    bool is_eligible[];
};

static uint32_t find_class(struct scheduler *scheduler, const struct shape *shape)
{
    size_t size = sizeof(struct class_key) + scheduler->catalog.cluster->pools.count;
    struct class_key *key = memory_zeroed(1, size);
    if (shape->constraints)
        key->named_nodes = shape->constraints->suits_node;
    key->wants_gpus = shape->gpus > 0;
    shape_find_eligible_pools(scheduler, shape, key->is_eligible);

    uint32_t class = intern_add(&scheduler->plan.depth.classes, key, size);
    free(key);
    return class;
}

static uint32_t class_of(struct scheduler *scheduler, uint32_t ticket)
{
    struct backfill_depth *depth = &scheduler->plan.depth;
    if (!depth->is_by_class)
        return 0;

    uint32_t *class = &depth->class_of_lane.items[scheduler->queue.entries.items[ticket].lane];
    if (*class == NO_INDEX) {
        *class = find_class(scheduler, queue_shape_of(&scheduler->queue, ticket));
        if (*class == depth->counts.count)
            array_push(&depth->counts, 0);
    }
    return *class;
}

void backfill_depth_begin(struct scheduler *scheduler, int64_t depth, bool is_by_class)
{
    struct backfill_depth *own = &scheduler->plan.depth;
    own->depth = depth;
    own->is_by_class = is_by_class;
    own->left_some_out = false;
    own->pass++;
    scheduler->listed.count = 0;

    while (own->listed_in.count < scheduler->queue.entries.count)
        array_push(&own->listed_in, 0);
    while (own->class_of_lane.count < scheduler->queue.lanes.count)
        array_push(&own->class_of_lane, NO_INDEX);
    if (own->counts.count == 0)
        array_push(&own->counts, 0);
}

void backfill_depth_list(struct scheduler *scheduler)
{
    struct backfill_depth *depth = &scheduler->plan.depth;
    memset(depth->counts.items, 0, depth->counts.count * sizeof *depth->counts.items);
    depth->left_some_out = false;

    queue_walk(&scheduler->queue, &scheduler->walk);
    while (!heap_is_empty(&scheduler->walk)) {
        uint32_t ticket = queue_walk_next(&scheduler->walk);
        uint32_t class = class_of(scheduler, ticket);
        if (depth->counts.items[class] == depth->depth) {
            depth->left_some_out = true;
            if (!depth->is_by_class)
                return;
            continue;
        }

        depth->counts.items[class]++;
        queue_walk_on(&scheduler->queue, &scheduler->walk, ticket);
        if (depth->listed_in.items[ticket] != depth->pass) {
            depth->listed_in.items[ticket] = depth->pass;
            array_push(&scheduler->listed, ticket);
        }
    }
}

void backfill_depth_free(struct backfill_depth *depth)
{
    array_free(&depth->listed_in);
    intern_free(&depth->classes);
    array_free(&depth->class_of_lane);
    array_free(&depth->counts);
}
