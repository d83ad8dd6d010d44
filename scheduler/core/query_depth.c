#include "scheduler/query_depth.h"

#include <string.h>

#include "scheduler/core/state.h"

static bool passes_have_depth(const struct scheduler *scheduler)
{
    const struct rules *rules = &scheduler->rules;
    if (rules->order->is_own)
        return false;
    if (!rules->cycle->has_main_pass || policy_reclaims(&scheduler->policy))
        return false;
    if (policy_preempts(&scheduler->policy) && !rules->order->serves_preemptors_first)
        return false;
    return rules->backfill->is_slurm_backfill || !rules->backfill->start_jobs;
}

// As queue_rank would be, had the job been submitted.
static int64_t rank_if_submitted(struct scheduler *scheduler, const struct submission *job)
{
    const struct order_rule *order = scheduler->rules.order;
    const struct shape *shape = scheduler_shape_at(scheduler, job->shape);
    struct order_context context = scheduler_order_context(scheduler);

    struct submission planned = *job;
    planned.limit = min_i64(job->limit, PLANNED_WITHOUT_LIMIT);
    int64_t rank = order->key ? order->key(&scheduler->policy, &planned) : 0;
    rank = max_i64(rank, scheduler->queue.floor);
    if (order->bias)
        rank += order->bias(&context, shape);
    if (order->ceiling)
        rank = min_i64(rank, order->ceiling(&context, shape));
    return rank;
}

// Whether a job of this shape that does not fit keeps the main pass out of that partition.
static bool blocks_partition(const struct shape *shape, const struct partition_attrs *partition)
{
    if (shape_names_hosts(shape))
        return false;
    if (!shape->partition.pools)
        return true;
    return partition->name && strcmp(shape->partition.name, partition->name) == 0;
}

// Whether so many jobs come before a new one of this rank. Held jobs do not count. With a
// partition, only those count that would block it.
static bool has_jobs_ahead(const struct queue *queue, int64_t rank, int64_t wanted,
                           const struct partition_attrs *partition)
{
    for (size_t index = 0; index < queue->active.count && wanted > 0; index++) {
        const struct class_queue *class_queue =
            &queue->classes.items[queue->active.items[index].number];
        uint32_t ticket = class_queue->first;
        if (queue_rank(queue, ticket) > rank)
            continue;
        if (partition && !blocks_partition(class_queue->shape, partition))
            continue;

        while (ticket != NO_INDEX && wanted > 0 && queue_rank(queue, ticket) <= rank) {
            wanted--;
            ticket = queue->entries.items[ticket].next;
        }
    }
    return wanted <= 0;
}

bool query_is_beyond_depth(struct scheduler *scheduler, const struct submission *job,
                           int64_t margin)
{
    // Where a rank depends on the job's limit, only a variant of its shape has it.
    const struct slurm_tuning *tuning = &scheduler->policy.slurm;
    if (!passes_have_depth(scheduler) || tuning->size_is_relative_to_time)
        return false;

    const struct queue *queue = &scheduler->queue;
    int64_t rank = rank_if_submitted(scheduler, job);
    int64_t depth = scheduler->rules.backfill->start_jobs ? tuning->backfill_depth : 0;
    if (!has_jobs_ahead(queue, rank, depth + margin, NULL))
        return false;

    const struct shape *shape = scheduler_shape_at(scheduler, job->shape);
    for (; shape; shape = shape->alternative) {
        if (!has_jobs_ahead(queue, rank, margin, &shape->partition))
            return false;
    }
    return true;
}
