#include "scheduler/query_priority.h"

#include "scheduler/core/state.h"

bool query_has_priorities(const struct policy *policy)
{
    return rules_of(policy).order->priority != NULL;
}

void query_priorities(struct scheduler *scheduler, const struct submission *job, int64_t now,
                      priority_list *priorities)
{
    scheduler->pass.now = now;
    pass_prepare_order(&scheduler->pass);

    struct order_context context = scheduler_order_context(scheduler);
    const struct shape *shape = scheduler_shape_at(scheduler, job->shape);
    for (const struct shape *part = shape; part; part = part->alternative) {
        if (part == shape || part->partition.name != shape->partition.name)
            array_push(priorities, scheduler->rules.order->priority(&context, shape, part, job));
    }
}
