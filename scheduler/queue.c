#include "scheduler/queue.h"

void queue_add_lane(struct queue *queue, struct shape *shape)
{
    array_push(&queue->lanes, (struct lane){shape, NO_INDEX, NO_INDEX, NO_INDEX});
}

static void set_front(struct queue *queue, uint32_t lane, uint32_t ticket)
{
    const struct lane_entry *entry = &queue->entries.items[ticket];
    queue->lanes.items[lane].front = ticket;
    heap_set(&queue->fronts, lane, entry->key, entry->sequence);
}

void queue_add(struct queue *queue, uint32_t ticket, uint32_t lane, int64_t key, int64_t limit)
{
    while (queue->entries.count <= ticket)
        array_push(&queue->entries, (struct lane_entry){0});
    queue->entries.items[ticket] = (struct lane_entry){
        .key = key, .sequence = queue->submissions++, .limit = limit, .lane = lane};
    struct lane *joined = &queue->lanes.items[lane];
    if (joined->root == NO_INDEX) {
        const struct shape *shape = joined->shape;
        joined->position = (uint32_t)queue->busy.count;
        array_push(&queue->busy, (struct busy_lane){shape->tasks * shape->cpus,
                                                    shape->tasks * shape->gpus, lane});
    }
    array_push(&queue->fresh, lane);
    joined->root = lane_insert(queue->entries.items, joined->root, ticket);
    if (queue_precedes(queue, ticket, joined->front))
        set_front(queue, lane, ticket);
}

void queue_remove(struct queue *queue, uint32_t ticket)
{
    uint32_t lane = queue->entries.items[ticket].lane;
    struct lane *left = &queue->lanes.items[lane];
    left->root = lane_erase(queue->entries.items, left->root, ticket);
    if (left->root == NO_INDEX) {
        struct busy_lane moved = array_pop(&queue->busy);
        queue->busy.items[left->position] = moved;
        queue->lanes.items[moved.lane].position = left->position;
        left->front = NO_INDEX;
        heap_remove(&queue->fronts, lane);
    } else if (left->front == ticket) {
        set_front(queue, lane, lane_first_within(queue->entries.items, left->root, INT64_MAX));
    }
}

const lane_list *queue_lanes_within(struct queue *queue, bool only_fresh, int64_t cpus,
                                    int64_t gpus)
{
    size_t total = only_fresh ? queue->fresh.count : queue->busy.count;
    array_reserve(&queue->within, total);
    uint32_t *within = queue->within.items;
    size_t count = 0;
    for (size_t index = 0; only_fresh && index < total; index++) {
        const struct lane *lane = &queue->lanes.items[queue->fresh.items[index]];
        const struct busy_lane *busy = &queue->busy.items[lane->position];
        if (lane->root != NO_INDEX && busy->cpus <= cpus && busy->gpus <= gpus)
            within[count++] = busy->lane;
    }
    // Every lane is written and only some are counted, for a branch here could not be predicted.
    for (size_t index = 0; !only_fresh && index < total; index++) {
        const struct busy_lane *busy = &queue->busy.items[index];
        within[count] = busy->lane;
        count += ((cpus - busy->cpus) | (gpus - busy->gpus)) >= 0;
    }
    queue->within.count = count;
    return &queue->within;
}

void queue_free(struct queue *queue)
{
    array_free(&queue->fresh);
    array_free(&queue->within);
    array_free(&queue->entries);
    array_free(&queue->lanes);
    array_free(&queue->busy);
    heap_free(&queue->fronts);
}
