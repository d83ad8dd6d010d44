#include "scheduler/nodes/nodes.h"

#include "base/util/memory.h"

// On a node that does not share its GPUs, all that is free counts as idle.
static uint32_t level_with_sharing(const struct nodes *nodes, const struct node_avail *room)
{
    if (!room->is_idle_first) {
        bool has_free_gpus = room->idle_gpus > 0 || room->best_share > 0;
        return has_free_gpus ? nodes->idle_level + avail_level(room) : 0;
    }
    int32_t idle = avail_idle_devices(room);
    if (idle == 0)
        return avail_level(room);
    return nodes->idle_level + gpu_level(idle * WHOLE);
}

static inline size_t place_of(const struct nodes *nodes, uint32_t node)
{
    const struct node_avail *room = &nodes->rooms[node];
    uint32_t level =
        nodes_have_sharing(nodes) ? level_with_sharing(nodes, room) : avail_level(room);
    return (size_t)level << nodes->index_shift | node;
}

static void set_levels(struct nodes *nodes, const struct cluster *cluster)
{
    bool has_sharing = false;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        nodes->top_level = (uint32_t)max_i64(nodes->top_level, gpu_level(pool_bookable(pool)));
        has_sharing |= pool_is_idle_first(pool);
    }
    if (has_sharing) {
        nodes->idle_level = nodes->top_level + 1;
        nodes->top_level += nodes->idle_level;
    }
}

void nodes_init(struct nodes *nodes, const struct catalog *catalog, bool keep_leases)
{
    const struct cluster *cluster = catalog->cluster;
    struct capacity capacity = cluster_capacity(cluster);
    *nodes = (struct nodes){
        .count = (uint32_t)cluster->nodes.count,
        .changes = 1,
    };
    nodes->free_by_pool =
        arena_zeroed(&nodes->arena, cluster->pools.count, sizeof(struct cpu_gpu_count));
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        nodes->free_by_pool[index] =
            (struct cpu_gpu_count){pool->nodes * pool->cpus, pool->nodes * pool_bookable(pool)};
    }
    set_levels(nodes, cluster);
    while (UINT32_C(1) << nodes->index_shift < nodes->count)
        nodes->index_shift++;
    bitset_init(&nodes->index, (size_t)(nodes->top_level + 1) << nodes->index_shift);
    nodes->log = arena_zeroed(&nodes->arena, (size_t)1 << nodes->index_shift, sizeof *nodes->log);
    nodes->last_changes = arena_zeroed(&nodes->arena, nodes->count, sizeof *nodes->last_changes);
    nodes->rooms = arena_zeroed(&nodes->arena, nodes->count, sizeof *nodes->rooms);
    nodes->free = (struct avail_view){.rooms = nodes->rooms,
                                      .cpus = capacity.cpus,
                                      .gpus = capacity.bookable,
                                      .count = nodes->count};
    if (keep_leases)
        nodes->leases = arena_zeroed(&nodes->arena, nodes->count, sizeof *nodes->leases);
    for (uint32_t node = 0; node < nodes->count; node++) {
        nodes->rooms[node] = avail_of_pool(catalog, cluster->nodes.items[node].pool, &nodes->arena);
        nodes->rooms[node].node = node;
        bitset_add(&nodes->index, place_of(nodes, node));
    }
}

void nodes_free(struct nodes *nodes)
{
    for (uint32_t node = 0; nodes->leases && node < nodes->count; node++)
        release_list_free(&nodes->leases[node]);
    bitset_free(&nodes->index);
    arena_free(&nodes->arena);
}

static inline void change(struct nodes *nodes, const struct node_alloc *node_alloc, int32_t sign)
{
    uint32_t node = node_alloc->node;
    size_t before = node_alloc->share_count ? place_of(nodes, node) : 0;
    avail_change(&nodes->rooms[node], node_alloc, sign);
    struct cpu_gpu_count *of_pool = &nodes->free_by_pool[nodes->rooms[node].pool];
    nodes->free.cpus += sign * node_alloc->cpus;
    of_pool->cpus += sign * node_alloc->cpus;
    nodes->last_changes[node] = nodes->changes;
    nodes->log[nodes->changes++ & ((UINT64_C(1) << nodes->index_shift) - 1)] = node;
    if (!node_alloc->share_count)
        return;
    for (uint32_t index = 0; index < node_alloc->share_count; index++) {
        nodes->free.gpus += (int64_t)sign * node_alloc->shares[index].amount;
        of_pool->gpus += (int64_t)sign * node_alloc->shares[index].amount;
    }
    bitset_remove(&nodes->index, before);
    bitset_add(&nodes->index, place_of(nodes, node));
}

void nodes_set_down(struct nodes *nodes, const struct node_avail *blank, bool is_down)
{
    struct device_alloc shares[CLUSTER_MAX_GPUS_PER_NODE];
    for (int32_t device = 0; device < blank->gpu_count; device++)
        shares[device] = (struct device_alloc){device, blank->bookable};
    struct node_alloc all = {blank->node,         (uint32_t)blank->gpu_count,
                             .cpus = blank->cpus, .memory = blank->memory,
                             .piece = WHOLE,      .shares = shares};
    change(nodes, &all, is_down ? -1 : 1);
    nodes->rooms[blank->node].cpus = is_down ? -1 : blank->cpus;
}

// There is no bound on how many of these share a node, and they change nothing there.
static bool is_empty(const struct node_alloc *node_alloc)
{
    return !node_alloc->cpus && !node_alloc->memory && !node_alloc->share_count &&
           !node_alloc->resources;
}

void nodes_take(struct nodes *nodes, const struct node_alloc *node_alloc, int64_t planned_end)
{
    if (is_empty(node_alloc))
        return;
    change(nodes, node_alloc, -1);
    if (nodes->leases)
        release_list_add(&nodes->leases[node_alloc->node], (struct lease){planned_end, node_alloc});
}

void nodes_give(struct nodes *nodes, const struct node_alloc *node_alloc, int64_t planned_end)
{
    if (is_empty(node_alloc))
        return;
    change(nodes, node_alloc, 1);
    if (nodes->leases)
        release_list_remove(&nodes->leases[node_alloc->node],
                            (struct lease){planned_end, node_alloc});
}
