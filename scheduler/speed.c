#include "scheduler/speed.h"

#include <strings.h>

// 0 if the list lacks the model. Sites spell a model in either case.
static int64_t listed_speed(const struct resource *by_model, const char *model)
{
    if (!by_model || !model)
        return 0;

    for (const struct resource *entry = by_model; entry->name; entry++)
        if (strcasecmp(entry->name, model) == 0)
            return entry->amount * (MILLION / WHOLE);
    return 0;
}

int64_t speed_on_gpus(const struct pool *pool, const struct device_kind *kind,
                      const struct resource *by_model)
{
    // Where a node has several models, the pool's is only the first of them. A MIG slice, though,
    // is a part of a GPU of the pool's model.
    bool is_own_model = kind && kind->part >= 1 && kind->name;
    int64_t speed = listed_speed(by_model, is_own_model ? kind->name : pool->gpu_model);
    if (speed == 0)
        return speed_of_pool(pool);
    return speed_with_error(pool, speed);
}

static int64_t speed_on_node(const struct pool *pool, const struct node_alloc *alloc,
                             const struct resource *by_model)
{
    if (!by_model || alloc->device_count == 0)
        return speed_of_pool(pool);

    int64_t slowest = INT64_MAX;
    for (size_t index = 0; index < alloc->device_count; index++) {
        const struct device_kind *kind = pool_kind(pool, alloc->devices[index].device);
        slowest = min_i64(slowest, speed_on_gpus(pool, kind, by_model));
    }
    return slowest;
}

int64_t speed_of_start(const struct cluster *cluster, const struct start *start,
                       const struct resource *by_model)
{
    if (start->node_alloc_count == 0)
        return MILLION;

    int64_t slowest = INT64_MAX;
    for (size_t index = 0; index < start->node_alloc_count; index++) {
        const struct node_alloc *alloc = &start->node_allocs[index];
        const struct pool *pool = cluster_pool_of(cluster, alloc->node);
        slowest = min_i64(slowest, speed_on_node(pool, alloc, by_model));
    }
    return slowest;
}

bool cluster_has_speeds(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++)
        if (speed_of_pool(&cluster->pools.items[index]) != MILLION)
            return true;
    return false;
}
