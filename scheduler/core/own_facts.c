// Describes jobs and nodes to the user's own rules, in the scenario's units and on its clock.
#include <math.h>

#include "scheduler/core/preempt_rights.h"
#include "scheduler/core/state.h"

static double seconds_of(const struct scheduler *scheduler, int64_t duration)
{
    int64_t speed = scheduler->policy.own.speed;
    if (speed == 0)
        return in_seconds(duration);
    return in_seconds(duration) * (double)speed / MILLION;
}

static double clock_time_of(const struct scheduler *scheduler, int64_t time)
{
    return seconds_of(scheduler, time - scheduler->policy.own.origin);
}

double own_now(const struct scheduler *scheduler)
{
    return clock_time_of(scheduler, scheduler->pass.now);
}

// Past use is a weighted mean over time, and the weights add up to the half-life over ln 2.
static double service_of(const struct scheduler *scheduler, const struct shape *shape)
{
    const struct users *users = &scheduler->users;
    if (users->measure.counts_billing)
        return NAN;

    double mean = share_tree_past_use(&users->shares, shape->share_node, scheduler->pass.now);
    return mean / SHARE_OF_ALL * seconds_of(scheduler, users->measure.half_life) / M_LN2;
}

void own_describe_shape(const struct scheduler *scheduler, const struct shape *shape,
                        struct job_facts *facts)
{
    const struct quota *held = &scheduler->users.list.items[shape->user].held;
    *facts = (struct job_facts){
        .tasks = (double)shape->tasks,
        .nodes = (double)shape->min_nodes,
        .cpus = in_wholes(shape->cpus),
        .gpus = in_wholes(shape->gpus),
        .memory = (double)shape->memory,
        .total_cpus = in_wholes(shape->total.cpus),
        .total_gpus = in_wholes(shape->total.gpus),
        .gpu_model = shape->request->gpu_model,
        .priority = (double)shape_priority(&scheduler->policy.accounts, shape),
        .user = shape->attrs.names[QUEUE_NAME_USER],
        .account = shape->attrs.names[QUEUE_NAME_ACCOUNT],
        .qos = shape->attrs.names[QUEUE_NAME_QOS],
        .partition = shape->partition.name,
        .user_service = service_of(scheduler, shape),
        .user_jobs = (double)held->jobs,
        .user_cpus = in_wholes(held->cpus),
        .user_gpus = in_wholes(held->gpus),
    };
}

void own_describe_times(const struct scheduler *scheduler, uint32_t ticket, struct job_facts *facts)
{
    const struct job_times *times = &scheduler->own->times.items[ticket];
    facts->ticket = ticket;
    facts->submit = clock_time_of(scheduler, times->submitted);
    facts->eligible = clock_time_of(scheduler, times->eligible);
    facts->has_limit = times->has_limit;

    facts->limit = in_seconds(PLANNED_WITHOUT_LIMIT);
    if (times->has_limit)
        facts->limit = seconds_of(scheduler, queue_limit_of(&scheduler->queue, ticket));
}

void own_describe_node(const struct scheduler *scheduler, uint32_t node, struct node_facts *facts)
{
    const struct cluster *cluster = scheduler->catalog.cluster;
    const struct node *described = &cluster->nodes.items[node];
    const struct pool *pool = cluster_pool_of(cluster, node);
    const struct node_avail *avail = &scheduler->nodes.avail[node];
    *facts = (struct node_facts){
        .number = node,
        .name = described->name,
        .pool = pool->name,
        .gpu_model = pool->gpu_model,
        .speed = pool->speed == 0 ? 1 : (double)pool->speed / MILLION,
        .price = pool_hourly_price(pool),
        .cpus = in_wholes(pool->cpus),
        .gpus = pool->gpus,
        .memory = (double)pool->memory,
        .free_cpus = in_wholes(avail->cpus),
        .free_gpus = in_wholes(avail_free_gpus(avail)),
        .free_memory = (double)avail->memory,
    };

    if (cluster->switch_count > 0 && described->leaf != NO_INDEX)
        facts->rack = cluster->switches[described->leaf].name;
    if (pool->memory == MEMORY_UNLIMITED) {
        facts->memory = INFINITY;
        facts->free_memory = INFINITY;
    }
}
