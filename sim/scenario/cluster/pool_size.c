#include "sim/scenario/cluster/pool_size.h"

#include <string.h>

#include "base/util/heap.h"
#include "base/util/intern.h"
#include "base/util/memory.h"
#include "sim/scenario/cluster/cluster_size.h"

int64_t pool_size(const struct cluster *cluster, const char *name)
{
    int64_t nodes = 0;
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (strcmp(cluster->pools.items[pool].name, name) == 0)
            nodes += cluster->pools.items[pool].nodes;
    return nodes;
}

// Some of a pool's nodes.
struct device_alloc {
    int64_t had, size;
    int64_t rank; // of equals, the lowest shrinks first
};

// Enters the share by how far one more step would take it from the size that it had. Of equals, the
// largest grows first.
static void enter_share(struct heap *turns, const struct device_alloc *shares, uint32_t number,
                        int64_t step)
{
    struct device_alloc share = shares[number];
    if (share.size + step < 0)
        return;
    int64_t proportion = ((share.size + step) << 32) / max_i64(share.had, 1);
    uint64_t tie = (uint64_t)(CLUSTER_MAX_NODES - share.had) << 32 | number;
    if (step < 0)
        tie = (uint64_t)share.rank << 32 | (UINT32_MAX - number);
    heap_set(turns, number, step * proportion, tie);
}

// One node at a time, so that no share shrinks as the whole grows: the search of a plan needs that.
static void apportion(struct device_alloc *shares, size_t count, int64_t change)
{
    int64_t step = change < 0 ? -1 : 1;
    struct heap turns = {0};
    for (uint32_t number = 0; number < count; number++)
        enter_share(&turns, shares, number, step);
    for (; count > 0 && change != 0; change -= step) {
        uint32_t number = heap_pop(&turns).item;
        shares[number].size += step;
        enter_share(&turns, shares, number, step);
    }
    heap_free(&turns);
}

// The parts of a pool, in groups that have the same partitions.
struct groups {
    struct intern partitions; // numbered as the groups are
    ARRAY(struct device_alloc) shares;
    uint32_t *group_of; // by pool; NO_INDEX for the parts of other pools
};

static struct groups group_parts(const struct cluster *cluster, const char *name)
{
    struct groups groups = {.group_of = memory_zeroed(cluster->pools.count, sizeof(uint32_t))};
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        const struct pool *part = &cluster->pools.items[pool];
        groups.group_of[pool] = NO_INDEX;
        if (strcmp(part->name, name) != 0)
            continue;
        uint32_t group = intern_name(&groups.partitions, part->partitions ? part->partitions : "");
        if (group == groups.shares.count)
            array_push(&groups.shares, (struct device_alloc){0});
        groups.shares.items[group].had += part->nodes;
        groups.shares.items[group].size += part->nodes;
        groups.group_of[pool] = group;
    }
    return groups;
}

// A group ranks by the sizes of the partitions that it serves, so the last node of a pool is in its
// largest one. The default partition wins a tie.
static void rank_groups(struct groups *groups, const struct slurm_config *slurm_config)
{
    struct device_alloc *shares = groups->shares.items;
    for (size_t index = 0; slurm_config && index < slurm_config->partition_count; index++) {
        const struct partition *partition = &slurm_config->partitions[index];
        if (!partition_takes_any_job(partition))
            continue;
        int64_t nodes = 0;
        for (size_t group = 0; group < groups->shares.count; group++)
            if (list_has(intern_at(&groups->partitions, group), partition->name))
                nodes += shares[group].had;
        for (size_t group = 0; group < groups->shares.count; group++)
            if (list_has(intern_at(&groups->partitions, group), partition->name))
                shares[group].rank += 2 * nodes + (partition == slurm_config->usual);
    }
}

static void size_parts(const struct cluster *cluster, const struct groups *groups, uint32_t group,
                       int64_t *sizes)
{
    ARRAY(struct device_alloc) parts = {0};
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (groups->group_of[pool] == group)
            array_push(&parts,
                       (struct device_alloc){sizes[pool], sizes[pool], .rank = sizes[pool]});
    struct device_alloc whole = groups->shares.items[group];
    apportion(parts.items, parts.count, whole.size - whole.had);
    size_t next = 0;
    for (size_t pool = 0; next < parts.count; pool++)
        if (groups->group_of[pool] == group)
            sizes[pool] = parts.items[next++].size;
    array_free(&parts);
}

// By pool. The partitions get their shares first, so that it does not matter into how many parts
// memory, features and weights cut each of them.
static int64_t *new_sizes(const struct cluster *cluster, const struct slurm_config *slurm_config,
                          const char *name, int64_t change)
{
    int64_t *sizes = memory_zeroed(cluster->pools.count, sizeof *sizes);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        sizes[pool] = cluster->pools.items[pool].nodes;
    struct groups groups = group_parts(cluster, name);
    rank_groups(&groups, slurm_config);
    apportion(groups.shares.items, groups.shares.count, change);
    for (uint32_t group = 0; group < groups.shares.count; group++)
        size_parts(cluster, &groups, group, sizes);
    intern_free(&groups.partitions);
    array_free(&groups.shares);
    free(groups.group_of);
    return sizes;
}

// `added` counts the new nodes of all parts, for their names.
static void fill_part(struct cluster *cluster, uint32_t pool, int64_t size, int64_t *added,
                      struct arena *arena)
{
    const struct pool *part = &cluster->pools.items[pool];
    while (part->nodes < size)
        cluster_add_node(cluster, pool,
                         arena_format(arena, "%s+%lld", part->name, (long long)++*added));
}

static void rebuild_nodes(struct cluster *cluster, const int64_t *sizes, struct arena *arena)
{
    struct cluster old = {.nodes = cluster->nodes};
    uint32_t *left = memory_zeroed(cluster->pools.count, sizeof *left);
    memset(&cluster->nodes, 0, sizeof cluster->nodes);
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        left[pool] = cluster->pools.items[pool].nodes;
        cluster->pools.items[pool].nodes = 0;
    }
    int64_t added = 0;
    for (size_t index = 0; index < old.nodes.count; index++) {
        struct node node = old.nodes.items[index];
        if (cluster->pools.items[node.pool].nodes < sizes[node.pool])
            cluster_add_node(cluster, node.pool, node.name);
        if (--left[node.pool] == 0)
            fill_part(cluster, node.pool, sizes[node.pool], &added, arena);
    }
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++) // those that had no nodes
        fill_part(cluster, pool, sizes[pool], &added, arena);
    free(left);
    array_free(&old.nodes);
}

bool pool_resize(struct cluster *cluster, const struct slurm_config *slurm_config, const char *name,
                 int64_t nodes, struct origin origin, struct arena *arena, struct error *error)
{
    int64_t had = pool_size(cluster, name);
    if (nodes == had)
        return true;
    struct cluster_size others = {.nodes = (int64_t)cluster->nodes.count - had};
    if (!cluster_size_add(&others, nodes, &(struct pool){0}, origin, error))
        return false;
    int64_t *sizes = new_sizes(cluster, slurm_config, name, nodes - had);
    rebuild_nodes(cluster, sizes, arena);
    free(sizes);
    return true;
}
