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
        total.devices += pool->nodes * WHOLE * pool_devices(pool);
        total.bookable += pool->nodes * pool_bookable(pool);
        total.price_per_hour += pool->nodes * pool->price_per_hour;
        if (pool->memory != MEMORY_UNLIMITED)
            total.memory += pool->nodes * (double)pool->memory;
    }
    return total;
}

int32_t cluster_most_devices_per_node(const struct cluster *cluster)
{
    int64_t devices = 0;
    for (size_t index = 0; index < cluster->pools.count; index++)
        devices = most(devices, pool_devices(&cluster->pools.items[index]));
    return (int32_t)devices;
}

bool cluster_has_sharing(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++)
        if (cluster->pools.items[index].sharing.mode != SHARING_NONE)
            return true;
    return false;
}

void cluster_free(struct cluster *cluster)
{
    array_free(&cluster->pools);
    array_free(&cluster->nodes);
    *cluster = (struct cluster){0};
}

bool pool_device_suits(const struct pool *pool, int32_t device, const struct request *request)
{
    return request_allows_model(request,
                                pool->slices ? pool_slice(pool, device)->name : pool->gpu_model);
}

bool pool_has_model(const struct pool *pool, const struct request *request)
{
    for (int32_t device = 0; device < most(pool->slice_count, 1); device++)
        if (pool_device_suits(pool, device, request))
            return true;
    return false;
}

bool pool_suits(const struct pool *pool, const struct request *request)
{
    for (const struct label *wanted = request->labels; wanted && wanted->name; wanted++)
        if (!label_matches(wanted, pool->labels))
            return false;
    return pool_has_model(pool, request);
}
