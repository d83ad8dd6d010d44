// The change in a pool's nodes is apportioned at two levels: first among the groups of parts that
// are in the same partitions, and then among the parts of each group. So what a partition gets does
// not depend on how many parts its nodes' memory, features and weights cut it into.
//
// Nodes are given or taken one at a time, each where that changes the proportions least. This is a
// divisor method, under which no part ever shrinks because the whole grows. The search of the
// `plan` command relies on that. Each node costs O(log parts).
#include "sim/scenario/cluster/pool_resize.h"

#include <string.h>

#include "base/util/heap.h"
#include "base/util/intern.h"
#include "base/util/memory.h"
#include "sim/scenario/cluster/cluster_limits.h"

int64_t pool_count_nodes(const struct cluster *cluster, const char *name)
{
    int64_t nodes = 0;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        if (strcmp(part->name, name) == 0)
            nodes += part->nodes;
    }
    return nodes;
}

// Some of a pool's nodes: one part, or a group of parts.
struct portion {
    int64_t old_size;
    int64_t new_size;
    int64_t rank; // of portions that tie, the one with the lowest rank shrinks first
};

// Offers a portion for the next step, which is +1 or -1 nodes. The heap's top is the portion that
// would then have the smallest ratio of new to old size when growing, or the largest when
// shrinking.
static void offer_portion(struct heap *candidates, const struct portion *portions, uint32_t number,
                          int64_t step)
{
    const struct portion *portion = &portions[number];
    int64_t next_size = portion->new_size + step;
    if (next_size < 0)
        return;

    // The ratio has 32 bits after the point. A tie is broken by the upper 32 bits of the heap's
    // second key, and then by the portion's number in the lower.
    int64_t size_ratio = (next_size << 32) / max_i64(portion->old_size, 1);
    if (step > 0) {
        uint64_t largest_first = (uint64_t)(CLUSTER_MAX_NODES - portion->old_size);
        heap_set(candidates, number, size_ratio, (largest_first << 32) | number);
    } else {
        uint64_t rank = (uint64_t)portion->rank;
        uint32_t last_first = UINT32_MAX - number;
        heap_set(candidates, number, -size_ratio, (rank << 32) | last_first);
    }
}

// Adds `change` nodes, which may be negative, to the new sizes of the portions.
static void apportion(struct portion *portions, size_t count, int64_t change)
{
    if (count == 0)
        return;

    int64_t step = change < 0 ? -1 : 1;
    struct heap candidates = {0};
    for (uint32_t number = 0; number < count; number++)
        offer_portion(&candidates, portions, number, step);

    for (int64_t left = llabs(change); left > 0; left--) {
        INVARIANT(!heap_is_empty(&candidates));
        uint32_t number = heap_pop(&candidates).item;
        portions[number].new_size += step;
        offer_portion(&candidates, portions, number, step);
    }
    heap_free(&candidates);
}

// The parts of one pool, in groups that are in the same partitions.
struct part_groups {
    struct intern partition_lists;  // by group
    ARRAY(struct portion) portions; // by group
    uint32_t *group_of;             // by the cluster's pools; NO_INDEX for parts of other pools
};

static struct part_groups group_parts(const struct cluster *cluster, const char *name)
{
    struct part_groups groups = {0};
    groups.group_of = memory_zeroed(cluster->pools.count, sizeof *groups.group_of);

    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        groups.group_of[index] = NO_INDEX;
        if (strcmp(part->name, name) != 0)
            continue;

        const char *partitions = part->partitions ? part->partitions : "";
        uint32_t group = intern_add_text(&groups.partition_lists, partitions);
        if (group == groups.portions.count)
            array_push(&groups.portions, (struct portion){0});
        groups.portions.items[group].old_size += part->nodes;
        groups.portions.items[group].new_size += part->nodes;
        groups.group_of[index] = group;
    }
    return groups;
}

static bool group_is_in(const struct part_groups *groups, size_t group,
                        const struct partition *partition)
{
    return list_has(intern_at(&groups->partition_lists, group), partition->name);
}

// Ranks each group by the sizes of the open partitions that it is in, so that the last node which a
// shrinking pool keeps is in its largest partition.
static void rank_groups(struct part_groups *groups, const struct slurm_config *slurm)
{
    struct portion *portions = groups->portions.items;
    for (size_t index = 0; index < slurm->partition_count; index++) {
        const struct partition *partition = &slurm->partitions[index];
        if (!partition_takes_any_job(partition))
            continue;

        int64_t nodes = 0;
        for (size_t group = 0; group < groups->portions.count; group++)
            if (group_is_in(groups, group, partition))
                nodes += portions[group].old_size;

        // The default partition counts as half a node larger, so that it wins a tie.
        int64_t half_nodes = 2 * nodes;
        if (partition == slurm->default_partition)
            half_nodes++;

        for (size_t group = 0; group < groups->portions.count; group++)
            if (group_is_in(groups, group, partition))
                portions[group].rank += half_nodes;
    }
}

// Passes the change in one group on to its parts, whose entries in `sizes` are updated.
static void resize_parts(const struct cluster *cluster, const struct part_groups *groups,
                         uint32_t group, int64_t *sizes)
{
    ARRAY(struct portion) parts = {0};
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        int64_t size = sizes[pool];
        if (groups->group_of[pool] == group)
            array_push(&parts, (struct portion){.old_size = size, .new_size = size, .rank = size});
    }

    const struct portion *whole = &groups->portions.items[group];
    apportion(parts.items, parts.count, whole->new_size - whole->old_size);

    size_t part = 0;
    for (size_t pool = 0; part < parts.count; pool++) {
        if (groups->group_of[pool] != group)
            continue;
        sizes[pool] = parts.items[part].new_size;
        part++;
    }
    array_free(&parts);
}

// Returns the number of nodes that each of the cluster's pools is to have. The caller frees it.
static int64_t *compute_sizes(const struct cluster *cluster, const struct slurm_config *slurm,
                              const char *name, int64_t change)
{
    int64_t *sizes = memory_zeroed(cluster->pools.count, sizeof *sizes);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        sizes[pool] = cluster->pools.items[pool].nodes;

    struct part_groups groups = group_parts(cluster, name);
    if (slurm)
        rank_groups(&groups, slurm);
    apportion(groups.portions.items, groups.portions.count, change);
    for (uint32_t group = 0; group < groups.portions.count; group++)
        resize_parts(cluster, &groups, group, sizes);

    intern_free(&groups.partition_lists);
    array_free(&groups.portions);
    free(groups.group_of);
    return sizes;
}

// Adds new nodes to a part until it has `size`. `added` counts the new nodes of all parts, and
// numbers their names.
static void grow_part(struct cluster *cluster, uint32_t pool, int64_t size, int64_t *added,
                      struct arena *arena)
{
    const struct pool *part = &cluster->pools.items[pool];
    while (part->nodes < size) {
        *added += 1;
        const char *name = arena_format(arena, "%s+%lld", part->name, (long long)*added);
        cluster_add_node(cluster, pool, name);
    }
}

// Makes the list of nodes anew, in its old order, with `sizes[pool]` nodes in each pool.
static void rebuild_nodes(struct cluster *cluster, const int64_t *sizes, struct arena *arena)
{
    struct cluster old = {.nodes = cluster->nodes};
    memset(&cluster->nodes, 0, sizeof cluster->nodes);
    uint32_t *old_nodes_left = memory_zeroed(cluster->pools.count, sizeof *old_nodes_left);
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        old_nodes_left[pool] = cluster->pools.items[pool].nodes;
        cluster->pools.items[pool].nodes = 0;
    }

    int64_t added = 0;
    for (size_t index = 0; index < old.nodes.count; index++) {
        struct node node = old.nodes.items[index];
        if (cluster->pools.items[node.pool].nodes < sizes[node.pool]) {
            cluster_add_node(cluster, node.pool, node.name);
            cluster->nodes.items[cluster->nodes.count - 1].leaf = node.leaf;
        }

        old_nodes_left[node.pool]--;
        if (old_nodes_left[node.pool] == 0)
            grow_part(cluster, node.pool, sizes[node.pool], &added, arena);
    }

    // A part that had no nodes gets its new ones at the end.
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++)
        grow_part(cluster, pool, sizes[pool], &added, arena);

    free(old_nodes_left);
    array_free(&old.nodes);
}

bool pool_resize(struct cluster *cluster, const struct slurm_config *slurm, const char *name,
                 int64_t nodes, struct origin origin, struct arena *arena, struct error *error)
{
    int64_t change = nodes - pool_count_nodes(cluster, name);
    if (change == 0)
        return true;
    if (!cluster_limits_check_nodes((int64_t)cluster->nodes.count + change, origin, error))
        return false;

    int64_t *sizes = compute_sizes(cluster, slurm, name, change);
    rebuild_nodes(cluster, sizes, arena);
    free(sizes);

    INVARIANT(pool_count_nodes(cluster, name) == nodes);
    return true;
}
