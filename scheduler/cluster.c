#include "scheduler/cluster.h"

#include "base/units.h"

void cluster_add_node(struct cluster *cluster, uint32_t pool, const char *name)
{
    array_push(&cluster->nodes, (struct node){name, pool});
    cluster->pools.items[pool].nodes++;
}

struct capacity cluster_capacity(const struct cluster *cluster)
{
    struct capacity total = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        total.cpus += pool->nodes * pool->cpus;
        total.gpus += pool->nodes * WHOLE * pool->gpus;
        total.price_per_hour += pool->nodes * pool->price_per_hour;
        if (pool->memory != MEMORY_UNLIMITED)
            total.memory += pool->nodes * (double)pool->memory;
    }
    return total;
}

int32_t cluster_most_gpus_per_node(const struct cluster *cluster)
{
    int32_t gpus = 0;
    for (size_t index = 0; index < cluster->pools.count; index++)
        if (cluster->pools.items[index].gpus > gpus)
            gpus = cluster->pools.items[index].gpus;
    return gpus;
}

void cluster_free(struct cluster *cluster)
{
    array_free(&cluster->pools);
    array_free(&cluster->nodes);
    *cluster = (struct cluster){0};
}

bool pool_suits(const struct pool *pool, const struct request *request)
{
    for (const struct label *wanted = request->labels; wanted && wanted->name; wanted++)
        if (!label_matches(wanted, pool->labels))
            return false;
    return request_allows_model(request, pool->gpu_model);
}
