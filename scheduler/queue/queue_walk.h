// Goes through waiting jobs in queue order, by merging the class queues. Jobs may leave the queue
// meanwhile.
//
// The walk holds at most one job of each class. After it has returned a job, it goes on into that
// job's class only if the caller asks it to, so a class that cannot start costs one step however
// many jobs it has. A zeroed walk is empty.
#pragma once

#include "scheduler/queue/queue.h"

struct queue_walk {
    const struct queue *queue;
    struct heap next_jobs; // of tickets, by rank
};

// Begins with the first job of each active class.
void queue_walk_begin(struct queue_walk *walk, const struct queue *queue);

// Begins with no job, for a caller that wants only some classes and adds their first jobs.
void queue_walk_begin_empty(struct queue_walk *walk, const struct queue *queue);

// Does nothing for NO_INDEX.
void queue_walk_add(struct queue_walk *walk, uint32_t ticket);

static inline bool queue_walk_is_done(const struct queue_walk *walk)
{
    return heap_is_empty(&walk->next_jobs);
}

// The walk must not be done.
static inline uint32_t queue_walk_next(struct queue_walk *walk)
{
    return heap_pop(&walk->next_jobs).item;
}

// Whether this job would be the next, if it were added.
static inline bool queue_walk_is_before_all(const struct queue_walk *walk, uint32_t ticket)
{
    return queue_walk_is_done(walk) ||
           queue_precedes(walk->queue, ticket, heap_top(&walk->next_jobs)->item);
}

// Goes on to the next job of this job's class.
void queue_walk_continue_class(struct queue_walk *walk, uint32_t ticket);

// Goes on only to the next job of its class that asks for less memory. All jobs of the class before
// this one must have asked for at least as much as it does.
void queue_walk_continue_smaller(struct queue_walk *walk, uint32_t ticket);

void queue_walk_free(struct queue_walk *walk);
