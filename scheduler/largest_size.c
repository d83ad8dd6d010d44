#include "scheduler/largest_size.h"

#include "base/util/memory.h"
#include "base/util/sort.h"
#include "base/util/units.h"

// Returns how much of some resource one node of the pool has.
typedef double amount_on_node(const struct pool *pool);

struct ranked_pool {
    const struct pool *pool;
    double amount;
};

static int most_first(const void *first, const void *second)
{
    const struct ranked_pool *a = first;
    const struct ranked_pool *b = second;
    if (a->amount != b->amount)
        return a->amount > b->amount ? -1 : 1;
    return compare_i64(a->pool->number, b->pool->number);
}

// Returns the nodes by pool. The caller frees the list.
static uint32_t *sizes_with_most(const struct cluster *cluster, amount_on_node *amount_on)
{
    uint32_t *sizes = memory_zeroed(cluster->pools.count, sizeof *sizes);
    int64_t spare = cluster->max_scaled_nodes;
    ARRAY(struct ranked_pool) competing = {0};
    for (size_t number = 0; number < cluster->pools.count; number++) {
        const struct pool *pool = &cluster->pools.items[number];
        sizes[number] = pool->nodes;
        if (pool->autoscale.is_on && cluster->max_scaled_nodes > 0) {
            sizes[number] = pool->autoscale.min;
            spare -= pool->autoscale.min;
            array_push(&competing, (struct ranked_pool){.pool = pool, .amount = amount_on(pool)});
        }
    }

    array_sort(&competing, most_first);
    for (size_t rank = 0; rank < competing.count && spare > 0; rank++) {
        const struct pool *pool = competing.items[rank].pool;
        int64_t more = min_i64(pool->nodes - pool->autoscale.min, spare);
        sizes[pool->number] += (uint32_t)more;
        spare -= more;
    }
    array_free(&competing);
    return sizes;
}

static double most_of(const struct cluster *cluster, amount_on_node *amount_on)
{
    uint32_t *sizes = sizes_with_most(cluster, amount_on);
    double total = 0;
    for (size_t number = 0; number < cluster->pools.count; number++)
        total += sizes[number] * amount_on(&cluster->pools.items[number]);
    free(sizes);
    return total;
}

static double cpus_on(const struct pool *pool)
{
    return (double)pool->cpus;
}

static double gpus_on(const struct pool *pool)
{
    return (double)pool->gpus * WHOLE;
}

static double devices_on(const struct pool *pool)
{
    return (double)pool_devices(pool) * WHOLE;
}

static double bookable_on(const struct pool *pool)
{
    return (double)pool_bookable(pool);
}

static double memory_on(const struct pool *pool)
{
    return pool->memory == MEMORY_UNLIMITED ? 0 : (double)pool->memory;
}

struct capacity largest_capacity(const struct cluster *cluster)
{
    if (cluster->max_scaled_nodes == 0)
        return cluster_capacity(cluster);

    return (struct capacity){
        .cpus = (int64_t)most_of(cluster, cpus_on),
        .gpus = (int64_t)most_of(cluster, gpus_on),
        .devices = (int64_t)most_of(cluster, devices_on),
        .bookable = (int64_t)most_of(cluster, bookable_on),
        .memory = most_of(cluster, memory_on),
        .price_per_hour = most_of(cluster, pool_hourly_price),
    };
}

uint32_t *largest_sizes_for_gpus(const struct cluster *cluster)
{
    return sizes_with_most(cluster, bookable_on);
}
