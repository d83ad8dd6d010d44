// The first job that fits starts, whomever it delays.
#include "scheduler/core/state.h"

bool backfill_greedy(struct scheduler *scheduler)
{
    const struct queue *queue = &scheduler->queue;
    const struct avail_view *free = &scheduler->nodes.free;
    uint32_t first = NO_INDEX;
    const class_queue_list *candidates = scheduler_candidates(scheduler);
    for (size_t index = 0; index < candidates->count; index++) {
        const struct class_queue *lane = &queue->lanes.items[candidates->items[index]];
        uint32_t ticket = queue_precedes(queue, lane->front, first)
                              ? scheduler_first_fitting(scheduler, lane, NEVER, free)
                              : NO_INDEX;
        if (ticket != NO_INDEX && queue_precedes(queue, ticket, first))
            first = ticket;
    }
    if (first != NO_INDEX)
        scheduler_start(scheduler, first, free);
    return first != NO_INDEX;
}
