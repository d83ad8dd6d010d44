#include "sim/study/kept_nodes.h"

#include <string.h>
#include <strings.h>

#include "base/util/memory.h"
#include "scheduler/speed.h"

struct whole_pool whole_pool_find(const struct cluster *cluster, const char *name)
{
    struct whole_pool whole = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        if (strcmp(part->name, name) != 0)
            continue;
        if (whole.nodes == 0)
            whole.part = part;
        whole.nodes += part->nodes;
        whole.min_nodes += part->autoscale.is_on ? part->autoscale.min : part->nodes;
    }
    return whole;
}

static bool have_same_gpus(const struct pool *pool, const struct pool *other)
{
    const char *model = pool->gpu_model ? pool->gpu_model : "";
    const char *other_model = other->gpu_model ? other->gpu_model : "";
    return pool->gpus == other->gpus && strcasecmp(model, other_model) == 0;
}

bool pools_run_alike(const struct pool *pool, const struct pool *other)
{
    return pool && other && have_same_gpus(pool, other) && pool->cpus == other->cpus &&
           speed_of_pool(pool) == speed_of_pool(other);
}

// Without a price of its own, a change to the CPUs, the memory or the speed is only a "what if".
static bool is_same_hardware(const struct pool *before, const struct pool *after)
{
    // Nodes that were rented must yet be bought.
    if (before->autoscale.is_on && after->purchase_price > 0)
        return false;
    if (before->purchase_price == after->purchase_price)
        return have_same_gpus(before, after);
    return pools_run_alike(before, after) && before->memory == after->memory;
}

int64_t kept_nodes_count(struct whole_pool before, struct whole_pool after)
{
    if (!before.part || !after.part || !is_same_hardware(before.part, after.part))
        return 0;
    return min_i64(before.nodes, after.nodes);
}

// A new rent holds for the whole pool, unless the old nodes were left without one.
static double hourly_price_of_kept_node(const struct pool *before, const struct pool *after)
{
    if (before->price_per_hour == 0)
        return pool_hourly_price(before);
    return pool_hourly_price(before) - before->price_per_hour + after->price_per_hour;
}

static double mean_hourly_price(const struct cluster *as_is, const struct cluster *cluster,
                                const struct pool *part)
{
    struct whole_pool before = whole_pool_find(as_is, part->name);
    struct whole_pool after = whole_pool_find(cluster, part->name);
    int64_t kept = kept_nodes_count(before, after);
    double price = pool_hourly_price(part);

    // A pool that scales has no old nodes: each is launched at the present price.
    if (kept == 0 || kept == after.nodes || part->autoscale.is_on)
        return price;

    double share_kept = (double)kept / (double)after.nodes;
    return price + share_kept * (hourly_price_of_kept_node(before.part, part) - price);
}

void kept_nodes_keep_prices(const struct cluster *as_is, struct cluster *cluster)
{
    // The parts of a pool are judged by its first, so none may change until all are known.
    double *prices = memory_zeroed(cluster->pools.count, sizeof *prices);
    for (size_t index = 0; index < cluster->pools.count; index++)
        prices[index] = mean_hourly_price(as_is, cluster, &cluster->pools.items[index]);

    for (size_t index = 0; index < cluster->pools.count; index++) {
        cluster->pools.items[index].price_per_hour = prices[index];
        cluster->pools.items[index].purchase_price = 0;
    }
    free(prices);
}
