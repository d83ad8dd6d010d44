// The first job that fits starts, whomever it delays.
#include "scheduler/state.h"

struct choice backfill_greedy(struct scheduler *scheduler, int64_t now)
{
    (void)now;
    const struct queue *queue = &scheduler->queue;
    const struct view *free = &scheduler->nodes.free;
    uint32_t first = NO_INDEX;
    const lane_list *candidates = scheduler_candidates(scheduler);
    for (size_t index = 0; index < candidates->count; index++) {
        const struct lane *lane = &queue->lanes.items[candidates->items[index]];
        if (queue_precedes(queue, lane->front, first) &&
            shape_fits(&scheduler->fitter, lane->shape, free))
            first = lane->front;
    }
    return (struct choice){first, free};
}
