#include "scheduler/queue/queue.h"

void queue_add_shape(struct queue *queue, struct shape *shape, int64_t bias)
{
    array_push(&queue->shapes, shape);
    if (shape->job_class->number == queue->lanes.count)
        array_push(&queue->lanes, (struct class_queue){shape, bias, INT64_MAX, NO_INDEX, NO_INDEX,
                                                       NO_INDEX, .is_held = false});
}

static void set_front(struct queue *queue, uint32_t lane, uint32_t ticket)
{
    queue->lanes.items[lane].front = ticket;
    queue->lanes.items[lane].shape = queue_shape_of(queue, ticket);
    if (!queue->lanes.items[lane].is_held)
        heap_set(&queue->fronts, lane, queue_rank(queue, ticket),
                 queue->entries.items[ticket].sequence);
}

static void list_lane(struct queue *queue, uint32_t number)
{
    struct class_queue *lane = &queue->lanes.items[number];
    busy_list *list = lane->is_held ? &queue->held : &queue->busy;
    lane->position = (uint32_t)list->count;
    array_push(list, (struct busy_lane){lane->shape->least.cpus, lane->shape->least.gpus, number});
}

static void unlist_lane(struct queue *queue, uint32_t number)
{
    struct class_queue *lane = &queue->lanes.items[number];
    busy_list *list = lane->is_held ? &queue->held : &queue->busy;
    struct busy_lane moved = array_pop(list);
    list->items[lane->position] = moved;
    queue->lanes.items[moved.lane].position = lane->position;
    heap_remove(&queue->fronts, number);
}

void queue_enrol_as(struct queue *queue, uint32_t ticket, uint32_t shape,
                    const struct class_queue_entry *model)
{
    while (queue->entries.count <= ticket)
        array_push(&queue->entries, (struct class_queue_entry){0});
    queue->entries.items[ticket] =
        (struct class_queue_entry){.key = model->key,
                                   .sequence = model->sequence,
                                   .limit = model->limit,
                                   .memory = queue->shapes.items[shape]->memory,
                                   .shape = shape,
                                   .lane = queue->shapes.items[shape]->job_class->number};
}

void queue_enrol(struct queue *queue, uint32_t ticket, uint32_t shape, int64_t key, int64_t limit)
{
    struct class_queue_entry model = {.key = key, .sequence = queue->submissions, .limit = limit};
    queue->submissions++;
    queue_enrol_as(queue, ticket, shape, &model);
}

void queue_insert(struct queue *queue, uint32_t ticket)
{
    struct class_queue_entry *entries = queue->entries.items;
    uint32_t lane = entries[ticket].lane;
    struct class_queue *joined = &queue->lanes.items[lane];
    if (joined->root == NO_INDEX)
        list_lane(queue, lane);
    array_push(&queue->fresh, lane);
    joined->jobs++;
    joined->root = class_queue_insert(entries, joined->root, ticket);
    if (joined->front == NO_INDEX || entry_precedes(&entries[ticket], &entries[joined->front]))
        set_front(queue, lane, ticket);
}

void queue_remove(struct queue *queue, uint32_t ticket)
{
    uint32_t lane = queue->entries.items[ticket].lane;
    struct class_queue *left = &queue->lanes.items[lane];
    left->jobs--;
    left->root = class_queue_erase(queue->entries.items, left->root, ticket);
    if (left->root == NO_INDEX) {
        unlist_lane(queue, lane);
        left->front = NO_INDEX;
        left->is_held = false;
    } else if (left->front == ticket) {
        set_front(queue, lane, class_queue_first(queue->entries.items, left->root));
    }
}

void queue_revise(struct queue *queue, uint32_t number, int64_t bias, bool is_held)
{
    struct class_queue *lane = &queue->lanes.items[number];
    if (is_held != lane->is_held) {
        unlist_lane(queue, number);
        lane->is_held = is_held;
        list_lane(queue, number);
        array_push(&queue->fresh, number);
    }
    lane->bias = bias;
    set_front(queue, number, lane->front);
}

void queue_walk_to(const struct queue *queue, struct heap *walk, uint32_t ticket)
{
    if (ticket != NO_INDEX)
        heap_set(walk, ticket, queue_rank(queue, ticket), queue->entries.items[ticket].sequence);
}

void queue_walk(const struct queue *queue, struct heap *walk)
{
    heap_clear(walk);
    for (size_t index = 0; index < queue->busy.count; index++)
        queue_walk_to(queue, walk, queue->lanes.items[queue->busy.items[index].lane].front);
}

void queue_walk_on(const struct queue *queue, struct heap *walk, uint32_t ticket)
{
    queue_walk_to(
        queue, walk,
        class_queue_after(queue->entries.items, queue_lane_of(queue, ticket)->root, ticket));
}

void queue_walk_on_to_lighter(const struct queue *queue, struct heap *walk, uint32_t ticket)
{
    struct sieve lighter = {.any_below = queue->entries.items[ticket].memory};
    queue_walk_to(queue, walk,
                  class_queue_first_passing(queue->entries.items,
                                            queue_lane_of(queue, ticket)->root, &lighter));
}

const class_queue_list *queue_lanes_within(struct queue *queue, bool only_fresh, int64_t cpus,
                                           int64_t gpus)
{
    size_t total = only_fresh ? queue->fresh.count : queue->busy.count;
    array_reserve(&queue->within, total);
    uint32_t *within = queue->within.items;
    size_t count = 0;
    for (size_t index = 0; only_fresh && index < total; index++) {
        const struct class_queue *lane = &queue->lanes.items[queue->fresh.items[index]];
        if (lane->root != NO_INDEX && !lane->is_held && lane->shape->least.cpus <= cpus &&
            lane->shape->least.gpus <= gpus)
            within[count++] = queue->fresh.items[index];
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
    array_free(&queue->shapes);
    array_free(&queue->lanes);
    array_free(&queue->busy);
    array_free(&queue->held);
    heap_free(&queue->fronts);
}
