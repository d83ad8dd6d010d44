#include "scheduler/policies/serve_queue.h"

// Lets the jobs after the first one try to preempt, in order, and returns whether one did. It stops
// at a job that fits as it is, since that one is backfilled before any later job has its turn.
static bool preempt_for_later_job(struct pass *pass, struct queue_walk *walk)
{
    if (!policy_preempts(pass->policy) || !pass->rules->backfill->lets_any_preempt)
        return false;

    // The first job has tried already, and is passed over. Once a job has failed, only a smaller
    // one of its class could succeed.
    queue_walk_begin(walk, pass->queue);
    uint32_t ticket = queue_walk_next(walk);
    queue_walk_continue_smaller(walk, ticket);

    while (!queue_walk_is_done(walk)) {
        ticket = queue_walk_next(walk);
        if (pass_fits_now(pass, queue_shape_of(pass->queue, ticket)))
            return false;
        if (pass_preempt(pass, ticket))
            return true;
        queue_walk_continue_smaller(walk, ticket);
    }
    return false;
}

void serve_queue(struct pass *pass, struct queue_walk *walk)
{
    pass_prepare_order(pass);

    // A shape that could neither start nor preempt. Starts only leave less free, so it need not be
    // tried again until some job is evicted.
    const struct shape *blocked = NULL;

    while (pass_may_start_more(pass)) {
        pass_refresh_queue(pass);
        const struct class_queue *first_class = queue_first_class(pass->queue);
        if (!first_class)
            break;

        if (first_class->shape != blocked) {
            if (pass_fits_now(pass, first_class->shape)) {
                pass_start(pass, first_class->first, &pass->nodes->free);
                continue;
            }
            if (pass_preempt(pass, first_class->first)) {
                blocked = NULL;
                continue;
            }
            blocked = first_class->shape;
        }

        if (preempt_for_later_job(pass, walk))
            blocked = NULL;
        else if (!pass_backfill(pass))
            break;
    }

    pass_end_serving(pass, pass_may_start_more(pass));
}
