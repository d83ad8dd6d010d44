#include "sim/engine/scaling.h"

#include "sim/engine/engine_state.h"

static struct instance_times draw_times(void *context, const struct pool *pool)
{
    struct engine *engine = context;
    return instance_sampler_draw(engine->scaling.sampler, pool);
}

static void record_instance(void *context, size_t number, const struct instance *instance)
{
    struct engine *engine = context;
    struct schedule *schedule = engine->schedule;
    if (number == schedule->instances.count) {
        array_push(&schedule->instances, *instance);
        instance_use_resize(engine->scaling.use, instance->node, 1, instance->launched);
        node_events_note_launch(engine, instance);
        return;
    }

    schedule->instances.items[number] = *instance;
    if (instance->removed != NEVER) {
        instance_use_resize(engine->scaling.use, instance->node, -1, instance->removed);
        node_events_note_removal(engine, instance);
    }
}

void scaling_begin(struct engine *engine)
{
    static const struct provider_hooks HOOKS = {.draw = draw_times, .changed = record_instance};
    struct scaling *scaling = &engine->scaling;
    scaling->provider = provider_create(&engine->lifecycle, &HOOKS, engine);
    if (!scaling->provider)
        return;

    scaling->sampler = instance_sampler_create(engine->config->cluster, engine->config->seed);
    scaling->use = instance_use_create(engine->config, &engine->schedule->arena);
    engine->schedule->usage.of_instances = instance_use_totals(scaling->use);
    provider_begin(scaling->provider, 0);
}

void scaling_free(struct scaling *scaling)
{
    provider_destroy(scaling->provider);
    instance_sampler_destroy(scaling->sampler);
}

bool scaling_has_node(const struct engine *engine, uint32_t node)
{
    if (!cluster_pool_of(engine->config->cluster, node)->autoscale.is_on)
        return true;
    return provider_instance(engine->scaling.provider, node) != NULL;
}
