#include "head/state/scaling.h"

#include "workloads/synthetic/instance_times.h"

// The times are drawn as `run` draws them, from the scenario's own pool. No node of a head fails.
static struct instance_times draw_times(void *context, const struct pool *pool)
{
    const struct head *head = context;
    const struct pool *original = &head->submit_context.cluster->pools.items[pool->number];
    struct instance_times drawn = instance_sampler_draw(head->instance_sampler, original);
    return (struct instance_times){
        .boot = scale_time(drawn.boot, head->speed),
        .lifetime = max_i64(scale_time(drawn.lifetime, head->speed), 1),
        .time_to_failure = NEVER,
    };
}

static void count_change(void *context, size_t number, const struct instance *instance)
{
    (void)number;
    struct head *head = context;
    if (instance->up == NEVER && instance->removed == NEVER)
        head->launches++;
    if (instance->removal == REMOVAL_SPOT)
        head->spot_losses++;
}

void scaling_open(struct head *head, uint64_t seed)
{
    static const struct provider_hooks HOOKS = {.draw = draw_times, .changed = count_change};
    head->provider = provider_create(&head->lifecycle, &HOOKS, head);
    if (head->provider)
        head->instance_sampler = instance_sampler_create(head->submit_context.cluster, seed);
}

void scaling_close(struct head *head)
{
    provider_destroy(head->provider);
    instance_sampler_destroy(head->instance_sampler);
}

void scaling_adopt_nodes(struct head *head, const struct start *start)
{
    for (uint32_t index = 0; head->provider && index < start->node_alloc_count; index++)
        provider_adopt(head->provider, start->node_allocs[index].node, head->now);
}

struct pool_size scaling_pool_size(const struct head *head, uint32_t pool)
{
    const struct pool *spec = &head->cluster.pools.items[pool];
    if (!spec->autoscale.is_on)
        return (struct pool_size){.up = spec->nodes};
    return provider_pool_size(head->provider, pool);
}
