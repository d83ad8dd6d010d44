#include "scheduler/lifecycle/provider.h"

#include "base/util/memory.h"
#include "scheduler/scaling/autoscaler.h"

// What the provider keeps for each node. It is valid unless the node is ABSENT.
struct running_instance {
    struct instance instance;
    size_t number;
    struct instance_times times;
};

// A node is in `events` exactly if a change of it is to come at a known time.
struct provider {
    struct lifecycle *lifecycle;
    struct autoscaler *autoscaler;
    const struct provider_hooks *hooks;
    void *context;

    struct running_instance *by_node;
    size_t instance_count;
    struct heap events; // of nodes
    int64_t next_pass;  // when a round has evicted jobs, which may start elsewhere; else NEVER
};

struct provider *provider_create(struct lifecycle *lifecycle, const struct provider_hooks *hooks,
                                 void *context)
{
    if (!cluster_scales(lifecycle->cluster))
        return NULL;

    struct provider *provider = memory_zeroed(1, sizeof *provider);
    *provider = (struct provider){
        .lifecycle = lifecycle,
        .autoscaler = autoscaler_create(lifecycle->scheduler),
        .hooks = hooks,
        .context = context,
        .by_node = memory_zeroed(lifecycle->cluster->nodes.count, sizeof *provider->by_node),
        .next_pass = NEVER,
    };
    return provider;
}

void provider_destroy(struct provider *provider)
{
    if (!provider)
        return;

    autoscaler_destroy(provider->autoscaler);
    heap_free(&provider->events);
    free(provider->by_node);
    free(provider);
}

void provider_follow_compaction(struct provider *provider)
{
    autoscaler_change_scheduler(provider->autoscaler, provider->lifecycle->scheduler);
}

// The times of an instance that is up.

static int64_t time_after(int64_t time, int64_t duration)
{
    return duration == NEVER ? NEVER : time + duration;
}

static int64_t loss_time(const struct running_instance *running)
{
    int64_t time_up = min_i64(running->times.lifetime, running->times.time_to_failure);
    return time_after(running->instance.up, time_up);
}

// NEVER if no notice is to come.
static int64_t notice_time(const struct provider *provider, const struct running_instance *running)
{
    const struct instance *instance = &running->instance;
    int64_t notice = cluster_pool_of(provider->lifecycle->cluster, instance->node)->spot.notice;
    if (notice == 0 || running->times.lifetime == NEVER || instance->noticed != NEVER)
        return NEVER;
    return instance->up + max_i64(running->times.lifetime - notice, 0);
}

static int64_t next_change(const struct provider *provider, const struct running_instance *running)
{
    const struct instance *instance = &running->instance;
    if (instance->removed != NEVER)
        return NEVER;
    if (instance->up == NEVER)
        return instance->launched + running->times.boot;
    return min_i64(notice_time(provider, running), loss_time(running));
}

// The changes.

// Sets the node's next event, and tells the driver.
static void finish_change(struct provider *provider, uint32_t node)
{
    const struct running_instance *running = &provider->by_node[node];
    int64_t next = next_change(provider, running);
    if (next == NEVER)
        heap_remove(&provider->events, node);
    else
        heap_set(&provider->events, node, next, node);

    if (provider->hooks->changed)
        provider->hooks->changed(provider->context, running->number, &running->instance);
}

static struct instance *begin_instance(struct provider *provider, uint32_t node, int64_t now)
{
    const struct pool *pool = cluster_pool_of(provider->lifecycle->cluster, node);
    provider->by_node[node] = (struct running_instance){
        .instance =
            {.node = node, .launched = now, .up = NEVER, .noticed = NEVER, .removed = NEVER},
        .number = provider->instance_count,
        .times = provider->hooks->draw(provider->context, pool),
    };
    provider->instance_count++;
    return &provider->by_node[node].instance;
}

// The autoscaler must have the node as ABSENT already, so that its jobs cannot return to it.
static void end_instance(struct provider *provider, uint32_t node, enum removal cause, int64_t now)
{
    struct instance *instance = &provider->by_node[node].instance;
    int64_t notice = 0;
    if (cause == REMOVAL_SPOT && instance->noticed != NEVER)
        notice = now - instance->noticed;

    const number_list *jobs = &provider->autoscaler->uses[node].jobs;
    while (jobs->count > 0)
        lifecycle_interrupt(provider->lifecycle, array_last(jobs), notice, now);

    instance->removed = now;
    instance->removal = cause;
    finish_change(provider, node);
}

void provider_adopt(struct provider *provider, uint32_t node, int64_t now)
{
    if (provider->autoscaler->phases[node] != PHASE_ABSENT)
        return;

    struct instance *instance = begin_instance(provider, node, now);
    instance->is_initial = true;
    instance->up = now;
    autoscaler_set_phase(provider->autoscaler, node, PHASE_UP, now);
    finish_change(provider, node);
}

void provider_begin(struct provider *provider, int64_t now)
{
    const struct cluster *cluster = provider->lifecycle->cluster;
    for (size_t index = 0; index < cluster->initial_node_count; index++) {
        uint32_t node = cluster->initial_nodes[index];
        const struct scaling_pool *pool = autoscaler_pool_of(provider->autoscaler, node);
        if (pool && autoscaler_room(provider->autoscaler, pool) > 0)
            provider_adopt(provider, node, now);
    }

    for (size_t index = 0; index < provider->autoscaler->pools.count; index++) {
        const struct scaling_pool *pool = &provider->autoscaler->pools.items[index];
        for (uint32_t place = 0; pool->launched < pool->spec->autoscale.min; place++)
            provider_adopt(provider, pool->nodes[place], now);
    }
}

static void play_change(struct provider *provider, uint32_t node, int64_t time)
{
    struct running_instance *running = &provider->by_node[node];
    struct instance *instance = &running->instance;
    if (instance->up == NEVER) {
        instance->up = time;
        autoscaler_set_phase(provider->autoscaler, node, PHASE_UP, time);
        finish_change(provider, node);
    } else if (time < loss_time(running)) {
        instance->noticed = time;
        autoscaler_set_phase(provider->autoscaler, node, PHASE_LEAVING, time);
        finish_change(provider, node);
    } else {
        bool has_failed = running->times.time_to_failure < running->times.lifetime;
        autoscaler_set_phase(provider->autoscaler, node, PHASE_ABSENT, time);
        end_instance(provider, node, has_failed ? REMOVAL_FAILURE : REMOVAL_SPOT, time);
    }
}

void provider_finish_boots(struct provider *provider, int64_t now)
{
    for (uint32_t node = 0; node < provider->lifecycle->cluster->nodes.count; node++) {
        if (provider->autoscaler->phases[node] == PHASE_BOOTING)
            play_change(provider, node, now);
    }
}

int64_t provider_next_event(const struct provider *provider)
{
    int64_t next = min_i64(provider->autoscaler->next_round, provider->next_pass);
    return min_i64(next, heap_min_key(&provider->events));
}

void provider_play_events(struct provider *provider, int64_t now)
{
    while (heap_min_key(&provider->events) <= now) {
        struct heap_entry next = *heap_top(&provider->events);
        play_change(provider, next.item, next.key);
    }
}

void provider_scale(struct provider *provider, int64_t now)
{
    const struct scaling_decisions *decisions = autoscaler_update(provider->autoscaler, now);
    provider->next_pass = NEVER;

    // A round may launch a node that it has just removed.
    for (size_t index = 0; index < decisions->removals.count; index++) {
        struct node_removal removal = decisions->removals.items[index];
        end_instance(provider, removal.node, removal.cause, now);
        if (removal.cause == REMOVAL_DRAINED)
            provider->next_pass = now;
    }

    for (size_t index = 0; index < decisions->launches.count; index++) {
        begin_instance(provider, decisions->launches.items[index], now);
        finish_change(provider, decisions->launches.items[index]);
    }
}

uint32_t provider_next_absent(const struct provider *provider, uint32_t pool)
{
    const struct scaling_pool *scaling = provider->autoscaler->by_pool[pool];
    if (!scaling || autoscaler_room(provider->autoscaler, scaling) == 0)
        return NO_INDEX;
    return autoscaler_next_absent(provider->autoscaler, scaling, 0);
}

const struct instance *provider_instance(const struct provider *provider, uint32_t node)
{
    const struct autoscaler *autoscaler = provider->autoscaler;
    if (!autoscaler_pool_of(autoscaler, node) || autoscaler->phases[node] == PHASE_ABSENT)
        return NULL;
    return &provider->by_node[node].instance;
}

struct pool_size provider_pool_size(const struct provider *provider, uint32_t pool)
{
    const struct scaling_pool *scaling = provider->autoscaler->by_pool[pool];
    return (struct pool_size){.booting = scaling->booting,
                              .up = scaling->launched - scaling->booting};
}
