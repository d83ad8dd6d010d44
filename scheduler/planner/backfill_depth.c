#include "scheduler/planner/backfill_depth.h"

#include "base/util/memory.h"
#include "scheduler/nodes/eligible_pools.h"

BEGIN_COMPARED_AS_BYTES

struct group_key {
    const uint8_t *allowed_nodes; // interned, so that equal lists have one address
    int64_t wants_gpus;
    bool is_eligible[]; // by pool
};

END_COMPARED_AS_BYTES

static uint32_t find_group(struct backfill_depth *list, const struct shape *shape)
{
    size_t size = sizeof(struct group_key) + list->nodes->catalog->cluster->pools.count;
    struct group_key *key = memory_zeroed(1, size);
    key->allowed_nodes = shape_allowed_nodes(shape);
    key->wants_gpus = shape->gpus > 0;
    shape_find_eligible_pools(list->nodes, shape, key->is_eligible);

    uint32_t group = intern_add(&list->groups, key, size);
    free(key);
    if (group == list->counts.count)
        array_push(&list->counts, 0);
    return group;
}

static uint32_t group_of(struct backfill_depth *list, uint32_t ticket)
{
    if (!list->is_by_group)
        return 0;

    uint32_t *group = &list->group_of_class.items[list->queue->entries.items[ticket].job_class];
    if (*group == NO_INDEX)
        *group = find_group(list, queue_shape_of(list->queue, ticket));
    return *group;
}

void backfill_depth_begin(struct backfill_depth *list, const struct queue *queue,
                          const struct nodes *nodes, int64_t depth, bool is_by_group)
{
    list->queue = queue;
    list->nodes = nodes;
    list->depth = depth;
    list->is_by_group = is_by_group;
    list->jobs.count = 0;
    list->left_some_out = false;
    list->pass++;

    while (list->listed_in.count < queue->entries.count)
        array_push(&list->listed_in, 0);
    while (list->group_of_class.count < queue->classes.count)
        array_push(&list->group_of_class, NO_INDEX);
    if (list->counts.count == 0)
        array_push(&list->counts, 0);
}

void backfill_depth_extend(struct backfill_depth *list)
{
    memset(list->counts.items, 0, list->counts.count * sizeof *list->counts.items);
    list->left_some_out = false;

    queue_walk_begin(&list->walk, list->queue);
    while (!queue_walk_is_done(&list->walk)) {
        uint32_t ticket = queue_walk_next(&list->walk);
        uint32_t group = group_of(list, ticket);
        if (list->counts.items[group] == list->depth) {
            list->left_some_out = true;
            if (!list->is_by_group)
                return;
            continue;
        }

        list->counts.items[group]++;
        queue_walk_continue_class(&list->walk, ticket);
        if (list->listed_in.items[ticket] != list->pass) {
            list->listed_in.items[ticket] = list->pass;
            array_push(&list->jobs, ticket);
        }
    }
}

void backfill_depth_free(struct backfill_depth *list)
{
    array_free(&list->jobs);
    array_free(&list->listed_in);
    intern_free(&list->groups);
    array_free(&list->group_of_class);
    array_free(&list->counts);
    queue_walk_free(&list->walk);
}
