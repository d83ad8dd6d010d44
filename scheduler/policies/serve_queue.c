#include "scheduler/policies/serve_queue.h"

#include "base/util/memory.h"
#include "scheduler/core/preempt.h"
#include "scheduler/core/preempt_rights.h"

// Jobs that go ahead of their place in the queue.

// A right to go ahead, and the way in which a job that has it may evict others.
struct precedence {
    bool (*applies)(const struct pass *pass, const struct shape *shape);
    bool (*evict)(struct pass *pass, uint32_t ticket);
};

static bool could_preempt_first_job(const struct pass *pass, const struct shape *shape)
{
    return pass_could_preempt(pass, shape, queue_first_class(pass->queue)->shape);
}

static const struct precedence BY_CLAIM = {.applies = pass_has_claim, .evict = pass_reclaim};
static const struct precedence OVER_FIRST_JOB = {.applies = could_preempt_first_job,
                                                 .evict = pass_preempt};

// Starts the earliest job that has the right, and fits or can evict others. Returns whether there
// was one.
static bool start_ahead(struct pass *pass, struct queue_walk *walk, const struct precedence *right)
{
    const struct queue *queue = pass->queue;
    queue_walk_begin_empty(walk, queue);
    for (size_t index = 0; index < queue->active.count; index++) {
        const struct class_queue *class_queue =
            &queue->classes.items[queue->active.items[index].number];
        if (right->applies(pass, class_queue->shape))
            queue_walk_add(walk, class_queue->first);
    }

    while (!queue_walk_is_done(walk)) {
        uint32_t ticket = queue_walk_next(walk);
        struct shape *shape = queue_shape_of(queue, ticket);
        if (pass_fits_now(pass, shape)) {
            pass_start(pass, ticket, &pass->nodes->free);
            return true;
        }
        if (right->evict(pass, ticket))
            return true;
        queue_walk_continue_smaller(walk, ticket);
    }
    return false;
}

void serve_claims(struct pass *pass, struct queue_walk *walk)
{
    while (pass_has_cohorts(pass) && pass_may_start_more(pass)) {
        pass_refresh_queue(pass);
        if (!pass_admit(pass, walk))
            break;
    }

    while (pass_may_reclaim(pass) && pass_may_start_more(pass)) {
        pass_refresh_queue(pass);
        if (!start_ahead(pass, walk, &BY_CLAIM))
            break;
    }
}

// Under most orders, a job can wait behind one that it would preempt as soon as that had started.
static bool preemptors_can_be_behind(const struct pass *pass)
{
    const struct policy *policy = pass->policy;
    if (!policy_preempts(policy))
        return false;
    if (preempts_by(policy, PREEMPT_BY_PRIORITY))
        return pass->rules->order->is_own;
    return !pass->rules->order->serves_preemptors_first;
}

static bool serve_ahead_of_first_job(struct pass *pass, struct queue_walk *walk)
{
    if (pass_may_reclaim(pass) && start_ahead(pass, walk, &BY_CLAIM))
        return true;
    return preemptors_can_be_behind(pass) && start_ahead(pass, walk, &OVER_FIRST_JOB);
}

// The queue in its order.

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

// Returns whether the first job has left the queue.
static bool start_first_job(struct pass *pass, const struct class_queue *first_class)
{
    INVARIANT(first_class->shape);
    if (!pass_fits_now(pass, first_class->shape))
        return pass_preempt(pass, first_class->first);

    if (!pass_preempt_for_higher_tier(pass, first_class->first, &pass->nodes->free))
        pass_start(pass, first_class->first, &pass->nodes->free);
    return true;
}

void serve_queue(struct pass *pass, struct queue_walk *walk)
{
    pass_prepare_order(pass);

    // A shape that could neither start nor preempt. Starts only leave less free, so it need not be
    // tried again until some job is evicted.
    const struct shape *blocked = NULL;
    size_t evictions_when_blocked = 0;

    bool has_cohorts = pass_has_cohorts(pass);
    while (pass_may_start_more(pass)) {
        pass_refresh_queue(pass);
        if (has_cohorts && pass_admit(pass, walk))
            continue;
        if (!queue_first_class(pass->queue))
            break;
        if (serve_ahead_of_first_job(pass, walk))
            continue;

        const struct class_queue *first_class = queue_first_class(pass->queue);
        if (first_class->shape != blocked || pass_eviction_count(pass) != evictions_when_blocked) {
            if (start_first_job(pass, first_class))
                continue;
            blocked = first_class->shape;
            evictions_when_blocked = pass_eviction_count(pass);
        }

        if (!preempt_for_later_job(pass, walk) && !pass_backfill(pass))
            break;
    }

    pass_end_serving(pass, pass_may_start_more(pass));
}
