#include "scheduler/nodes/eligible_pools.h"

#include <string.h>

#include "base/util/memory.h"

static size_t pool_count(const struct nodes *nodes)
{
    return nodes->catalog->cluster->pools.count;
}

static int64_t slots_on_empty_node(const struct nodes *nodes, const struct shape *shape,
                                   size_t pool)
{
    if (nodes->catalog->cluster->pools.items[pool].nodes == 0)
        return 0;
    return min_i64(avail_slots(&nodes->empty_by_pool[pool], shape), shape->tasks);
}

// Whether one node has, in sum, what all the groups of bundles ask for.
static bool holds_all_groups(const struct node_avail *empty, const struct shape *shape)
{
    wide_int cpus = 0;
    wide_int memory = 0;
    wide_int gpus = 0;
    for (const struct shape *group = shape; group; group = group->next_group) {
        if (avail_slots(empty, group) < group->tasks)
            return false;
        cpus += (wide_int)group->tasks * group->cpus;
        memory += (wide_int)group->tasks * group->memory;
        gpus += (wide_int)group->tasks * group->gpus;
    }

    return cpus <= empty->cpus && memory <= empty->memory && gpus <= avail_free_gpus(empty);
}

// With a bound on the number of nodes, each must hold what the others cannot, even if those are of
// the largest kind.
static int64_t min_slots_per_node(const struct nodes *nodes, const struct shape *part)
{
    if (part->max_nodes == 0)
        return 1;

    int64_t most_slots = 0;
    for (size_t pool = 0; pool < pool_count(nodes); pool++)
        most_slots = max_i64(most_slots, slots_on_empty_node(nodes, part, pool));
    return max_i64(part->tasks - (part->max_nodes - 1) * most_slots, 1);
}

// Marks the pools for one part of `shape`, and leaves the others as they are.
static void mark_pools_of_part(const struct nodes *nodes, const struct shape *shape,
                               const struct shape *part, bool *is_eligible)
{
    struct node_constraints storage;
    struct shape anywhere = shape_on_any_node(part, &storage);
    int64_t slots_needed = min_slots_per_node(nodes, &anywhere);
    bool groups_share_a_node = shape->next_group && shape->strategy == STRATEGY_STRICT_PACK;

    for (size_t pool = 0; pool < pool_count(nodes); pool++) {
        if (groups_share_a_node && !holds_all_groups(&nodes->empty_by_pool[pool], shape))
            continue;
        if (slots_on_empty_node(nodes, &anywhere, pool) >= slots_needed)
            is_eligible[pool] = true;
    }
}

void shape_find_eligible_pools(const struct nodes *nodes, const struct shape *shape,
                               bool *is_eligible)
{
    memset(is_eligible, 0, pool_count(nodes) * sizeof *is_eligible);
    for (const struct shape *part = shape; part; part = shape_next_part(part))
        mark_pools_of_part(nodes, shape, part, is_eligible);
}

// The kinds of a node's devices that are of the right model, and have enough memory.
static uint8_t usable_kinds(const struct node_avail *empty, const struct shape *part)
{
    uint8_t kinds = 0;
    for (int32_t device = 0; device < empty->device_count; device++) {
        if (avail_device_slots(empty, part, device) > 0)
            kinds |= avail_kind_bit(empty, device);
    }
    return kinds;
}

const uint8_t *shape_usable_gpus(struct catalog *catalog, const struct nodes *nodes,
                                 struct shape *shape)
{
    if (shape->cache.usable_gpus)
        return shape->cache.usable_gpus;

    size_t pools = pool_count(nodes);
    uint8_t *usable = memory_zeroed(pools, sizeof *usable);
    bool *is_eligible = memory_zeroed(pools, sizeof *is_eligible);
    for (const struct shape *part = shape; part; part = shape_next_part(part)) {
        if (!part->gpus)
            continue;

        memset(is_eligible, 0, pools * sizeof *is_eligible);
        mark_pools_of_part(nodes, shape, part, is_eligible);
        for (size_t pool = 0; pool < pools; pool++) {
            if (is_eligible[pool])
                usable[pool] |= usable_kinds(&nodes->empty_by_pool[pool], part);
        }
    }

    shape->cache.usable_gpus = intern_copy(&catalog->lists, usable, pools);
    free(is_eligible);
    free(usable);
    return shape->cache.usable_gpus;
}
