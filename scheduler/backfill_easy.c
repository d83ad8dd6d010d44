// A job may pass the head of the queue if it cannot delay it: it ends by the head's reserved
// time, or it keeps off what is reserved.
#include "scheduler/state.h"

// A job to start, and the room that it may use.
struct choice {
    uint32_t ticket; // NO_INDEX for none
    const struct view *view;
};

// The lane's first job that may start, or NO_INDEX.
static struct choice first_of_lane(struct scheduler *scheduler, const struct lane *lane,
                                   const struct shape *head)
{
    struct reservation *reservation = &scheduler->reservation;
    struct fitter *fitter = &scheduler->fitter;
    const struct view *free = &scheduler->nodes.free;
    const struct lane_entry *entries = scheduler->queue.entries.items;
    struct choice none = {.ticket = NO_INDEX};

    // Planning is the costly step, so it waits until some job could use the plan.
    bool known_to_fit = !reservation_holds(reservation, head);
    if (known_to_fit) {
        if (!shape_fits(fitter, lane->shape, free))
            return none;
        reservation_make(reservation, head, scheduler->now);
    }
    uint32_t brief = lane_first_within(entries, lane->root, reservation->time - scheduler->now);
    if (brief != lane->front && shape_fits(fitter, lane->shape, &reservation->spare))
        return (struct choice){lane->front, &reservation->spare};
    if (brief != NO_INDEX && (known_to_fit || shape_fits(fitter, lane->shape, free)))
        return (struct choice){brief, free};
    return none;
}

bool backfill_easy(struct scheduler *scheduler)
{
    const struct queue *queue = &scheduler->queue;
    const struct lane *head = queue_head(queue);
    struct choice first = {.ticket = NO_INDEX};
    const lane_list *candidates = scheduler_candidates(scheduler);
    for (size_t index = 0; index < candidates->count; index++) {
        const struct lane *lane = &queue->lanes.items[candidates->items[index]];
        if (lane == head || !queue_precedes(queue, lane->front, first.ticket))
            continue;
        struct choice choice = first_of_lane(scheduler, lane, head->shape);
        if (choice.ticket != NO_INDEX && queue_precedes(queue, choice.ticket, first.ticket))
            first = choice;
    }
    if (first.ticket != NO_INDEX)
        scheduler_start(scheduler, first.ticket, first.view);
    return first.ticket != NO_INDEX;
}
