// Serves the queue in full, as soon as anything has happened.
#include "scheduler/core/state.h"

// Under a rule that lets any job pass, any may evict too.
static bool preempt_for_any(struct scheduler *scheduler)
{
    queue_walk(&scheduler->queue, &scheduler->walk);
    // The head has tried.
    queue_walk_on_to_lighter(&scheduler->queue, &scheduler->walk,
                             queue_walk_next(&scheduler->walk));
    for (uint32_t ticket; (ticket = queue_walk_next(&scheduler->walk)) != NO_INDEX;) {
        if (shape_fits(&scheduler->fitter, queue_shape_of(&scheduler->queue, ticket),
                       &scheduler->nodes.free))
            return false;
        if (scheduler_preempt(scheduler, ticket))
            return true;
        queue_walk_on_to_lighter(&scheduler->queue, &scheduler->walk, ticket);
    }
    return false;
}

void cycle_instant(struct scheduler *scheduler)
{
    const struct backfill *backfill = scheduler->rules.backfill;
    const struct avail_view *free = &scheduler->nodes.free;
    bool preempts = scheduler->policy.min_runtime != NEVER;
    const struct shape *blocked = NULL;
    if (scheduler->rules.order->prepare)
        scheduler->rules.order->prepare(scheduler);
    for (bool goes_on = true; goes_on && scheduler_may_start(scheduler);) {
        if (scheduler->is_changeable)
            scheduler_review(scheduler);
        const struct class_queue *head = queue_head(&scheduler->queue);
        if (!head)
            break;
        if (head->shape != blocked && shape_fits(&scheduler->fitter, head->shape, free)) {
            scheduler_start(scheduler, head->front, free);
        } else if (preempts &&
                   ((head->shape != blocked && scheduler_preempt(scheduler, head->front)) ||
                    (backfill->lets_all_evict && preempt_for_any(scheduler)))) {
            blocked = NULL;
        } else {
            blocked = head->shape;
            goes_on = backfill->advance && backfill->advance(scheduler);
        }
    }
    const struct class_queue *head = queue_head(&scheduler->queue);
    scheduler->blocked_head = head && scheduler_may_start(scheduler) ? head->shape : NULL;
    scheduler->blocked_as_of = scheduler->nodes.changes;
    queue_settle(&scheduler->queue);
}
