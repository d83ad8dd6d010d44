#include "scheduler/nodes/scaling_limits.h"

#include <string.h>

#include "base/util/format.h"
#include "scheduler/nodes/largest_nodes.h"

enum { MAX_POOLS_NAMED = 3 };

// Returns the nodes of all parts of this pool, or NO_INDEX if this is not the first that suits.
static uint32_t maximum_of(const struct nodes *nodes, const struct shape *shape,
                           const struct pool *pool)
{
    const struct cluster *cluster = nodes->catalog->cluster;
    uint32_t maximum = 0;
    for (uint32_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        if (strcmp(part->name, pool->name) != 0)
            continue;
        if (index < pool->number && avail_slots(&nodes->empty_by_pool[index], shape) > 0)
            return NO_INDEX;
        maximum += part->nodes;
    }
    return maximum;
}

bool scaling_limits_name_maximum(const struct nodes *nodes, const struct shape *shape,
                                 struct error *why_not)
{
    // More nodes are of no use to a job that is wrong in itself, or limits their number.
    if (shape->min_nodes > shape->tasks)
        return false;

    const struct cluster *cluster = nodes->catalog->cluster;
    size_t named = 0;
    for (size_t index = 0; index < cluster->pools.count && named < MAX_POOLS_NAMED; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        bool is_at_fault = !shape->max_nodes || pool->nodes < shape->max_nodes;
        if (!pool->autoscale.is_on || !is_at_fault ||
            avail_slots(&nodes->empty_by_pool[index], shape) == 0)
            continue;

        uint32_t maximum = maximum_of(nodes, shape, pool);
        if (maximum == NO_INDEX)
            continue;
        error_append(why_not, "%s the pool %.80s has a maximum of %s", named == 0 ? ";" : ", and",
                     pool->name, human_count(maximum, "node").text);
        named++;
    }
    return false;
}

static int64_t nodes_above_minimum(const struct pool *pool)
{
    if (!pool->autoscale.is_on)
        return 0;
    return pool->nodes - pool->autoscale.min;
}

bool scaling_limits_allow(const struct nodes *nodes, const struct shape *shape,
                          struct error *why_not)
{
    const struct cluster *cluster = nodes->catalog->cluster;
    if (cluster->max_scaled_nodes == 0)
        return true;

    struct suited_nodes room = {0};
    int64_t spare = cluster->max_scaled_nodes;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        int64_t always_there = pool->autoscale.is_on ? pool->autoscale.min : pool->nodes;
        suited_nodes_add(&room, always_there, avail_slots(&nodes->empty_by_pool[index], shape));
        spare -= pool->autoscale.min;
    }
    suited_nodes_add_largest(&room, nodes, shape, spare, nodes_above_minimum);

    if (room.slots >= shape->tasks && room.nodes >= shape->min_nodes)
        return true;
    return fail(why_not,
                "it needs more than the maximum of %s that the pools which scale may have "
                "together",
                human_count(cluster->max_scaled_nodes, "node").text);
}
