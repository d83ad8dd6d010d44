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

static uint32_t find_group(void *context, const struct shape *shape)
{
    struct backfill_depth *list = context;
    size_t size = sizeof(struct group_key) + list->nodes->catalog->cluster->pools.count;
    struct group_key *key = memory_zeroed(1, size);
    key->allowed_nodes = shape_allowed_nodes(shape);
    key->wants_gpus = shape->gpus > 0;
    shape_find_eligible_pools(list->nodes, shape, key->is_eligible);

    uint32_t group = intern_add(&list->keys, key, size);
    free(key);
    if (group == list->groups.count)
        array_push(&list->groups, (struct listed_group){0});
    return group;
}

void backfill_depth_init(struct backfill_depth *list, const struct queue *queue,
                         const struct nodes *nodes, int64_t depth, bool is_by_group)
{
    *list = (struct backfill_depth){.queue = queue,
                                    .nodes = nodes,
                                    .depth = depth,
                                    .is_by_group = is_by_group,
                                    .order = {.grouping = find_group, .context = list}};
}

void backfill_depth_free(struct backfill_depth *list)
{
    array_free(&list->jobs);
    class_order_free(&list->order);
    intern_free(&list->keys);
    array_free(&list->groups);
    array_free(&list->listed_in);
    queue_walk_free(&list->walk);
}

void backfill_depth_begin(struct backfill_depth *list)
{
    list->pass++;
    while (list->listed_in.count < list->queue->entries.count)
        array_push(&list->listed_in, 0);
}

static void begin_walk(struct backfill_depth *list)
{
    const struct class_order *order = &list->order;
    bool is_contested = backfill_depth_is_contested(list);
    list->left_some_out = is_contested;

    queue_walk_begin_empty(&list->walk, list->queue);
    for (size_t index = 0; index < order->occupied.count; index++) {
        uint32_t number = order->occupied.items[index];
        struct listed_group *group = &list->groups.items[number];
        if (!group->is_wanted && !is_contested)
            continue;

        group->room = list->depth;
        if (order->groups.items[number].job_count > list->depth)
            list->left_some_out = true;
        class_order_begin_walk(order, &list->walk, number);
    }
}

// Takes a job, and the next ones of its class until another comes between or the room is used up.
// The jobs of an array follow each other so, and need not go through the walk one by one.
static void take_run(struct backfill_depth *list, uint32_t ticket, bool is_wanted, int64_t *room)
{
    do {
        (*room)--;
        if (is_wanted && list->listed_in.items[ticket] != list->pass) {
            list->listed_in.items[ticket] = list->pass;
            array_push(&list->jobs, ticket);
        }

        ticket = list->queue->entries.items[ticket].next;
        if (ticket == NO_INDEX || *room == 0)
            return;
    } while (queue_walk_is_before_all(&list->walk, ticket));

    queue_walk_add(&list->walk, ticket);
}

void backfill_depth_list(struct backfill_depth *list)
{
    list->jobs.count = 0;
    begin_walk(list);

    int64_t shared_room = list->depth;
    while (!queue_walk_is_done(&list->walk)) {
        uint32_t ticket = queue_walk_next(&list->walk);
        uint32_t job_class = list->queue->entries.items[ticket].job_class;
        struct listed_group *group =
            &list->groups.items[list->order.classes.items[job_class].group];
        int64_t *room = list->is_by_group ? &group->room : &shared_room;
        if (*room == 0)
            continue;

        class_order_continue_walk(&list->order, &list->walk, ticket);
        take_run(list, ticket, group->is_wanted, room);
    }
}
