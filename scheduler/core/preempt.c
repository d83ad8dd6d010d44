// Preemption: a job that does not fit may evict running jobs of a lower priority, and then starts
// at once. The evicted jobs go back to their old places in the queue.
//
// This file decides which jobs may be evicted, and what evicting each would cost. victims.h chooses
// among them. docs/policies.md gives the rule.
#include "base/util/memory.h"
#include "scheduler/core/state.h"
#include "scheduler/core/victims.h"

// Whether the rules let `newcomer` evict the running job, once that has run for long enough.
static bool may_preempt(const struct scheduler *scheduler, uint32_t newcomer, uint32_t running)
{
    const struct queue *queue = &scheduler->queue;
    if (queue_shape_of(queue, running)->attrs.priority >=
        queue_shape_of(queue, newcomer)->attrs.priority)
        return false;

    // With ageing, an old job of low priority can rank ahead of the newcomer. Once evicted it would
    // be served first, and the two would take turns for ever.
    return scheduler->policy.ageing == 0 || queue_precedes(queue, newcomer, running);
}

// What an eviction would lose: the job's size, times how long it has run since its last checkpoint.
static wide_int unsaved_work(const struct shape *shape, int64_t time_run)
{
    int64_t checkpoint_period = shape->attrs.checkpoint.every + shape->attrs.checkpoint.cost;
    if (checkpoint_period > 0)
        time_run %= checkpoint_period;
    return (wide_int)shape->dominant_share * time_run;
}

// Lists the jobs that `newcomer` may evict now. Returns when the next one will have run for long
// enough to join them, or NEVER.
static int64_t list_candidates(const struct scheduler *scheduler, uint32_t newcomer,
                               victim_list *candidates)
{
    // Even with a `min_runtime` of 0, a job is not evicted at the very instant of its start.
    int64_t min_runtime = max_i64(scheduler->policy.min_runtime, 1);
    int64_t next_candidate_at = NEVER;

    for (size_t index = 0; index < scheduler->running.count; index++) {
        const struct running_job *job = scheduler->running.items[index];
        if (!may_preempt(scheduler, newcomer, job->ticket))
            continue;

        int64_t time_run = scheduler->pass.now - job->started;
        if (time_run < min_runtime) {
            next_candidate_at = min_i64(next_candidate_at, job->started + min_runtime);
            continue;
        }

        struct victim candidate = {
            .ticket = job->ticket,
            .sequence = queue_sequence_of(&scheduler->queue, job->ticket),
            .allocation = &job->allocation,
            .work = unsaved_work(queue_shape_of(&scheduler->queue, job->ticket), time_run),
        };
        array_push(candidates, candidate);
    }
    return next_candidate_at;
}

static bool is_known_to_fail(const struct scheduler *scheduler, uint32_t ticket)
{
    const struct failed_preemption *failed = &scheduler->failed_preemption;
    return failed->sequence == queue_sequence_of(&scheduler->queue, ticket) &&
           failed->as_of == scheduler->nodes.log_end && scheduler->pass.now < failed->until;
}

// Evicts jobs so that this one fits, if that is possible.
static bool make_room(struct scheduler *scheduler, uint32_t ticket)
{
    victim_list candidates = {0};
    int64_t retry_at = list_candidates(scheduler, ticket, &candidates);

    // If the search succeeds, the nodes change, and this record lapses by itself.
    scheduler->failed_preemption =
        (struct failed_preemption){.sequence = queue_sequence_of(&scheduler->queue, ticket),
                                   .as_of = scheduler->nodes.log_end,
                                   .until = retry_at};

    const struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    bool can_fit = victims_choose(&candidates, shape, &scheduler->fitter, &scheduler->overlay);
    if (can_fit) {
        for (size_t index = 0; index < candidates.count; index++) {
            if (candidates.items[index].is_chosen)
                scheduler_evict(scheduler, candidates.items[index].ticket, PREEMPT_MODE_RESUME);
        }
    }

    array_free(&candidates);
    return can_fit;
}

bool pass_preempt(struct pass *pass, uint32_t ticket)
{
    struct scheduler *scheduler = pass->scheduler;
    if (!policy_preempts(pass->policy))
        return false;
    if (queue_shape_of(pass->queue, ticket)->attrs.priority <= scheduler->lowest_priority)
        return false;

    bool must_fail = is_known_to_fail(scheduler, ticket);
    bool has_room = false;
    if (!must_fail || pass->nodes->checks_caches)
        has_room = make_room(scheduler, ticket);
    INVARIANT(!(must_fail && has_room));

    // No event marks the time at which the next job is old enough to evict, so ask for a pass then.
    pass_set_next_time(pass, min_i64(pass_next_time(pass), scheduler->failed_preemption.until));

    if (has_room)
        pass_start(pass, ticket, &pass->nodes->free);
    return has_room;
}
