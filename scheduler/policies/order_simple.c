// The orders that follow from the job alone: first in first out, shortest job first, and priority.
// The traits of a user's own order are here too.
#include "scheduler/core/preempt_rights.h"
#include "scheduler/policies/builtin_rules.h"

// Jobs of equal rank are served in order of submission, so this rule needs to say nothing.
const struct order_rule ORDER_FIFO = {.guaranteed_order = QUEUE_ORDER_SUBMIT};

static int64_t key_by_limit(const struct policy *policy, const struct submission *job)
{
    (void)policy;
    return job->limit;
}

const struct order_rule ORDER_SJF = {
    .key = key_by_limit,
    .uses_limits = true,
    .guaranteed_order = QUEUE_ORDER_LIMIT,
};

// With ageing, a level of priority is worth `ageing` of waiting. All waiting jobs age alike, so a
// job can be ranked once, as if it had been submitted that much earlier for each level.
static int64_t key_by_submit_time(const struct policy *policy, const struct submission *job)
{
    if (policy->ageing == 0)
        return 0;
    return job->time + DURATION_MAX; // it may have waited since before time 0
}

static int64_t bias_by_priority(const struct order_context *context, const struct shape *shape)
{
    int64_t priority = shape_priority(&context->policy->accounts, shape);
    wide_int bias = (wide_int)-priority * max_i64(context->policy->ageing, 1);
    if (bias > (int64_t)RANK_MAX)
        return (int64_t)RANK_MAX;
    if (bias < -(int64_t)RANK_MAX)
        return -(int64_t)RANK_MAX;
    return (int64_t)bias;
}

const struct order_rule ORDER_PRIORITY = {
    .key = key_by_submit_time,
    .bias = bias_by_priority,
    .uses_priorities = true,
    .guaranteed_order = QUEUE_ORDER_PRIORITY,
    .keys = {"ageing", "preempt"},
};

const struct order_rule ORDER_OWN = {
    .is_own = true,
    .uses_priorities = true,
    .keys = {"half_life", "preempt"},
};
