#include "sim/scenario/cluster/cluster_limits.h"

#include "base/util/format.h"
#include "base/util/intern.h"
#include "base/util/units.h"

#define MAX_CPUS 1e12

static bool fail_over_limit(const char *subject, double limit, const char *noun,
                            struct origin origin, struct error *error)
{
    return fail_at(error, origin, "%s may have at most %s", subject, human_count(limit, noun).text);
}

bool cluster_limits_check_nodes(int64_t nodes, struct origin origin, struct error *error)
{
    if (nodes > CLUSTER_MAX_NODES)
        return fail_over_limit("a cluster", CLUSTER_MAX_NODES, "node", origin, error);
    return true;
}

bool cluster_limits_add(struct cluster_size *size, int64_t nodes, const struct pool *pool,
                        struct origin origin, struct error *error)
{
    if (pool_devices(pool) > CLUSTER_MAX_GPUS_PER_NODE) {
        const char *device = pool->kinds ? "slice" : "GPU";
        return fail_over_limit("a node", CLUSTER_MAX_GPUS_PER_NODE, device, origin, error);
    }

    size->nodes += nodes;
    size->max_node_gpus = max_i64(size->max_node_gpus, pool_bookable(pool) / WHOLE);
    size->cpus += (double)nodes * in_wholes(pool->cpus);

    if (!cluster_limits_check_nodes(size->nodes, origin, error))
        return false;
    if (size->nodes * size->max_node_gpus > CLUSTER_MAX_GPUS)
        return fail_over_limit("with every node counted like its largest, and each GPU as often as "
                               "it can be booked, a cluster",
                               CLUSTER_MAX_GPUS, "GPU", origin, error);
    if (size->cpus > MAX_CPUS)
        return fail_over_limit("a cluster", MAX_CPUS, "CPU", origin, error);
    return true;
}

static size_t count_resource_names(const struct cluster *cluster)
{
    struct intern names = {0};
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        const struct resource *resources = cluster->pools.items[pool].resources;
        if (!resources)
            continue;
        for (const struct resource *resource = resources; resource->name; resource++)
            intern_add_text(&names, resource->name);
    }

    size_t count = intern_count(&names);
    intern_free(&names);
    return count;
}

bool cluster_limits_check(const struct cluster *cluster, struct origin origin, struct error *error)
{
    if (cluster->pools.count > CLUSTER_MAX_POOLS)
        return fail_over_limit("a cluster", CLUSTER_MAX_POOLS, "pool", origin, error);

    struct cluster_size size = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (!cluster_limits_add(&size, pool->nodes, pool, origin, error))
            return false;
    }

    if (count_resource_names(cluster) > CLUSTER_MAX_RESOURCES)
        return fail_over_limit("a cluster", CLUSTER_MAX_RESOURCES, "custom resource", origin,
                               error);
    return true;
}
