#include "sim/scenario/cluster/cluster_size.h"

#include "base/util/format.h"
#include "base/util/intern.h"
#include "base/util/numbers.h"
#include "base/util/units.h"

#define MAX_CPUS 1e12

static bool too_large(struct origin origin, const char *whole, double limit, const char *noun,
                      struct error *error)
{
    return fail_at(error, origin, "%s may have at most %s", whole, human_count(limit, noun).text);
}

bool cluster_size_add(struct cluster_size *size, int64_t nodes, const struct pool *pool,
                      struct origin origin, struct error *error)
{
    if (pool_devices(pool) > CLUSTER_MAX_GPUS_PER_NODE)
        return too_large(origin, "a node", CLUSTER_MAX_GPUS_PER_NODE, pool->kinds ? "slice" : "GPU",
                         error);
    size->nodes += nodes;
    size->most_gpus = max_i64(size->most_gpus, pool_bookable(pool) / WHOLE);
    size->cpus += (double)nodes * in_wholes(pool->cpus);
    if (size->nodes > CLUSTER_MAX_NODES)
        return too_large(origin, "a cluster", CLUSTER_MAX_NODES, "node", error);
    if (size->nodes * size->most_gpus > CLUSTER_MAX_GPUS)
        return too_large(origin,
                         "with every node counted like its largest, and each GPU as often as it "
                         "can be booked, a cluster",
                         CLUSTER_MAX_GPUS, "GPU", error);
    return size->cpus <= MAX_CPUS || too_large(origin, "a cluster", MAX_CPUS, "CPU", error);
}

bool cluster_size_check(const struct cluster *cluster, struct origin origin, struct error *error)
{
    struct cluster_size size = {0};
    struct intern names = {0};
    bool fits = cluster->pools.count <= CLUSTER_MAX_POOLS ||
                too_large(origin, "a cluster", CLUSTER_MAX_POOLS, "pool", error);
    for (const struct pool *pool = cluster->pools.items;
         fits && pool < cluster->pools.items + cluster->pools.count; pool++) {
        for (const struct resource *each = pool->resources; each && each->name; each++)
            intern_name(&names, each->name);
        fits = cluster_size_add(&size, pool->nodes, pool, origin, error);
    }
    size_t resources = intern_count(&names);
    intern_free(&names);
    return fits &&
           (resources <= CLUSTER_MAX_RESOURCES ||
            too_large(origin, "a cluster", CLUSTER_MAX_RESOURCES, "custom resource", error));
}
