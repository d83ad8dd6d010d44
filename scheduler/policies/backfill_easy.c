// A job may pass the head of the queue if it cannot delay it: it ends by the head's reserved
// time, or it keeps off what is reserved.
#include "scheduler/core/state.h"

// The lane's first job that may start, or NO_INDEX.
static uint32_t first_of_lane(struct scheduler *scheduler, const struct class_queue *lane,
                              const struct shape *head)
{
    struct reservation *reservation = &scheduler->reservation;
    // Planning is the costly step, so it waits until some job could use the plan.
    if (!reservation_holds(reservation, head)) {
        struct shape *lightest = lane->shape->job_class->lightest;
        if (lightest == head || !shape_fits(&scheduler->fitter, lightest, &scheduler->nodes.free))
            return NO_INDEX;
        reservation_make(reservation, head, scheduler->now);
    }
    int64_t limit = reservation->time - scheduler->now;
    // Most lanes have no job that is brief enough, and are too large for what is spare.
    if (scheduler->queue.entries.items[lane->root].min_limit > limit &&
        !shape_is_within(lane->shape, &reservation->spare))
        return NO_INDEX;
    return scheduler_first_fitting(scheduler, lane, limit, &reservation->spare);
}

bool backfill_easy(struct scheduler *scheduler)
{
    const struct queue *queue = &scheduler->queue;
    const struct shape *head = queue_head(queue)->shape;
    uint32_t first = NO_INDEX;
    const class_queue_list *candidates = scheduler_candidates(scheduler);
    for (size_t index = 0; index < candidates->count; index++) {
        const struct class_queue *lane = &queue->lanes.items[candidates->items[index]];
        uint32_t ticket = queue_precedes(queue, lane->front, first)
                              ? first_of_lane(scheduler, lane, head)
                              : NO_INDEX;
        if (ticket != NO_INDEX && queue_precedes(queue, ticket, first))
            first = ticket;
    }
    if (first == NO_INDEX)
        return false;
    bool is_brief =
        queue->entries.items[first].limit <= scheduler->reservation.time - scheduler->now;
    scheduler_start(scheduler, first,
                    is_brief ? &scheduler->nodes.free : &scheduler->reservation.spare);
    return true;
}
