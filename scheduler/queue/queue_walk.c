#include "scheduler/queue/queue_walk.h"

void queue_walk_begin(struct queue_walk *walk, const struct queue *queue)
{
    queue_walk_begin_empty(walk, queue);
    for (size_t index = 0; index < queue->active.count; index++) {
        uint32_t number = queue->active.items[index].number;
        queue_walk_add(walk, queue->classes.items[number].first);
    }
}

void queue_walk_begin_empty(struct queue_walk *walk, const struct queue *queue)
{
    walk->queue = queue;
    heap_clear(&walk->next_jobs);
}

void queue_walk_add(struct queue_walk *walk, uint32_t ticket)
{
    if (ticket == NO_INDEX)
        return;
    heap_set(&walk->next_jobs, ticket, queue_rank(walk->queue, ticket),
             queue_sequence_of(walk->queue, ticket));
}

void queue_walk_continue_class(struct queue_walk *walk, uint32_t ticket)
{
    const struct queue *queue = walk->queue;
    uint32_t root = queue_class_of(queue, ticket)->root;
    queue_walk_add(walk, job_tree_next(queue->entries.items, root, ticket));
}

void queue_walk_continue_smaller(struct queue_walk *walk, uint32_t ticket)
{
    const struct queue *queue = walk->queue;
    uint32_t root = queue_class_of(queue, ticket)->root;
    struct job_filter smaller = {.size_below = queue->entries.items[ticket].size};
    queue_walk_add(walk, job_tree_find(queue->entries.items, root, &smaller));
}

void queue_walk_free(struct queue_walk *walk)
{
    heap_free(&walk->next_jobs);
}
