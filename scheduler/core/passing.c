// Finds the first job of a lane that fits. Each that does not rules out all with as much memory.
#include "scheduler/core/state.h"

uint32_t scheduler_first_fitting(struct scheduler *scheduler, const struct class_queue *lane,
                                 int64_t limit, const struct avail_view *spare)
{
    const struct class_queue_entry *entries = scheduler->queue.entries.items;
    struct shape *lightest = lane->shape->job_class->lightest;
    struct sieve sieve = {INT64_MAX, INT64_MAX, limit};
    uint32_t ticket = lane->front;
    // The head is known not to fit.
    if (lane == queue_head(&scheduler->queue)) {
        sieve.any_below = sieve.brief_below = lane->shape->memory;
        ticket = class_queue_first_passing(entries, lane->root, &sieve);
    }
    for (; ticket != NO_INDEX; ticket = class_queue_first_passing(entries, lane->root, &sieve)) {
        struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
        bool is_brief = entries[ticket].limit <= limit;
        const struct avail_view *view = is_brief ? &scheduler->nodes.free : spare;
        bool may_fit = shape_fits(&scheduler->fitter, lightest, view);
        if (may_fit && (shape == lightest || shape_fits(&scheduler->fitter, shape, view)))
            break;
        sieve.any_below = min_i64(sieve.any_below, may_fit ? shape->memory : 0);
        sieve.brief_below = !is_brief ? sieve.brief_below : may_fit ? shape->memory : 0;
    }
    return ticket;
}
