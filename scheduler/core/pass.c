// pass_refresh_queue and pass_preempt have files of their own.
#include "scheduler/core/pass.h"

#include "base/util/memory.h"
#include "scheduler/core/preempt_rights.h"
#include "scheduler/core/state.h"

bool pass_may_start_job(const struct pass *pass, struct shape *shape)
{
    return scheduler_may_start(pass->scheduler, shape);
}

bool pass_is_over_limit(const struct pass *pass, const struct shape *shape)
{
    if (shape->rejection)
        return false;

    for (const struct shape *option = shape; option; option = option->alternative) {
        const struct limit_check *exceeded =
            limits_first_exceeded(&pass->scheduler->limits, option, pass->now);
        if (!exceeded || exceeded->limit->tres.kind == TRES_LICENCE)
            return false;
    }
    return true;
}

bool pass_has_limits(const struct pass *pass)
{
    return pass->scheduler->has_limits;
}

const struct reservation_table *pass_reservations(const struct pass *pass)
{
    return &pass->scheduler->reservations;
}

bool pass_may_start_more(const struct pass *pass)
{
    return pass_start_count(pass) < pass->scheduler->max_starts;
}

size_t pass_start_count(const struct pass *pass)
{
    return pass->scheduler->decisions.starts.count;
}

const struct allocation *pass_start(struct pass *pass, uint32_t ticket,
                                    const struct avail_view *view)
{
    struct scheduler *scheduler = pass->scheduler;
    queue_remove(&scheduler->queue, ticket);
    const struct running_job *job = scheduler_allocate(scheduler, ticket, view, false);

    struct start start = {.ticket = ticket,
                          .node_alloc_count = (uint32_t)job->allocation.nodes.count,
                          .node_allocs = job->allocation.nodes.items};
    array_push(&scheduler->decisions.starts, start);
    return &job->allocation;
}

bool pass_backfill(struct pass *pass)
{
    const struct backfill_rule *rule = pass->rules->backfill;
    if (!rule->start_jobs)
        return false;
    return rule->start_jobs(pass, pass->scheduler->backfill_state);
}

bool pass_backfill_preempts(const struct pass *pass)
{
    return pass->rules->backfill->is_slurm_backfill && policy_preempts(pass->policy) &&
           !preempts_by(pass->policy, PREEMPT_BY_PRIORITY);
}

void pass_prepare_order(struct pass *pass)
{
    const struct order_rule *rule = pass->rules->order;
    if (rule->is_own) {
        pass->scheduler->own->are_ranks_stale = true;
        own_rank_jobs(pass->scheduler);
    }
    if (!rule->floor && !rule->prepare)
        return;

    struct order_context context = scheduler_order_context(pass->scheduler);
    if (rule->floor)
        pass->scheduler->queue.floor = rule->floor(&context);
    if (rule->prepare)
        rule->prepare(&context);
}

void pass_end_serving(struct pass *pass, bool tried_all)
{
    struct scheduler *scheduler = pass->scheduler;
    const struct class_queue *first = queue_first_class(pass->queue);

    scheduler->blocked_shape = NULL;
    if (tried_all && first)
        scheduler->blocked_shape = first->shape;
    scheduler->blocked_as_of = pass->nodes->log_end;
    scheduler->queue.changed.count = 0;
}

bool pass_is_as_last_left(const struct pass *pass)
{
    const struct class_queue *first = queue_first_class(pass->queue);
    INVARIANT(first);
    return pass->scheduler->blocked_shape == first->shape &&
           pass->scheduler->blocked_as_of == pass->nodes->log_end;
}

int64_t pass_next_time(const struct pass *pass)
{
    return pass->scheduler->decisions.next_pass;
}

void pass_set_next_time(struct pass *pass, int64_t time)
{
    pass->scheduler->decisions.next_pass = time;
}
