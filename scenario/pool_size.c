#include "scenario/pool_size.h"

#include <string.h>

#include "base/heap.h"
#include "base/memory.h"
#include "scenario/cluster_size.h"

int64_t pool_size(const struct cluster *cluster, const char *name)
{
    int64_t nodes = 0;
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (strcmp(cluster->pools.items[pool].name, name) == 0)
            nodes += cluster->pools.items[pool].nodes;
    return nodes;
}

static uint64_t partition_count(const struct pool *part)
{
    uint64_t count = 1;
    for (const char *next = part->partitions; next && *next; next++)
        count += *next == '|';
    return count;
}

// Enters the part by how far one more step would take it from the size that it had. Of equals, the
// one in the fewest partitions shrinks first, and the largest grows first.
static void enter_part(struct heap *turns, const struct pool *part, int64_t size, int64_t step)
{
    if (size + step < 0)
        return;
    int64_t proportion = ((size + step) << 32) / most(part->nodes, 1);
    uint64_t order = step < 0 ? partition_count(part) : CLUSTER_MAX_NODES - part->nodes;
    heap_set(turns, part->number, step * proportion, order << 32 | part->number);
}

// One node at a time, so that no part shrinks as the whole grows: the search of a plan needs that.
static void apportion(const struct cluster *cluster, const char *name, int64_t change,
                      int64_t *sizes)
{
    int64_t step = change < 0 ? -1 : 1;
    struct heap turns = {0};
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        sizes[pool] = cluster->pools.items[pool].nodes;
        if (strcmp(cluster->pools.items[pool].name, name) == 0)
            enter_part(&turns, &cluster->pools.items[pool], sizes[pool], step);
    }
    for (; change != 0; change -= step) {
        uint32_t pool = heap_pop(&turns).item;
        sizes[pool] += step;
        enter_part(&turns, &cluster->pools.items[pool], sizes[pool], step);
    }
    heap_free(&turns);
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

bool pool_resize(struct cluster *cluster, const char *name, int64_t nodes, struct origin origin,
                 struct arena *arena, struct error *error)
{
    int64_t had = pool_size(cluster, name);
    if (nodes == had)
        return true;
    struct cluster_size others = {.nodes = (int64_t)cluster->nodes.count - had};
    if (!cluster_size_add(&others, nodes, &(struct pool){0}, origin, error))
        return false;
    int64_t *sizes = memory_zeroed(cluster->pools.count, sizeof *sizes);
    apportion(cluster, name, nodes - had, sizes);
    rebuild_nodes(cluster, sizes, arena);
    free(sizes);
    return true;
}
