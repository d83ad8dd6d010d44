#include "scheduler/nodes/nodes.h"

#include "base/util/memory.h"

// On a node that does not share its GPUs, all that is free counts as idle.
static uint32_t level_with_sharing(const struct nodes *nodes, const struct room *room)
{
    if (!room->is_idle_first) {
        bool has_free_gpus = room->idle_gpus > 0 || room->best_share > 0;
        return has_free_gpus ? nodes->idle_level + room_level(room) : 0;
    }
    int32_t idle = room_idle_devices(room);
    if (idle == 0)
        return room_level(room);
    return nodes->idle_level + gpu_level(idle * WHOLE);
}

static inline size_t place_of(const struct nodes *nodes, uint32_t node)
{
    const struct room *room = &nodes->rooms[node];
    uint32_t level = nodes_have_sharing(nodes) ? level_with_sharing(nodes, room) : room_level(room);
    return (size_t)level << nodes->index_shift | node;
}

static void set_levels(struct nodes *nodes, const struct cluster *cluster)
{
    bool has_sharing = false;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        nodes->top_level = (uint32_t)most(nodes->top_level, gpu_level(pool_bookable(pool)));
        has_sharing |= pool_is_idle_first(pool);
    }
    if (has_sharing) {
        nodes->idle_level = nodes->top_level + 1;
        nodes->top_level += nodes->idle_level;
    }
}

void nodes_init(struct nodes *nodes, const struct catalogue *catalogue, bool keep_leases)
{
    const struct cluster *cluster = catalogue->cluster;
    struct capacity capacity = cluster_capacity(cluster);
    *nodes = (struct nodes){
        .count = (uint32_t)cluster->nodes.count,
        .changes = 1,
    };
    nodes->free_by_pool = arena_zeroed(&nodes->arena, cluster->pools.count, sizeof(struct totals));
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        nodes->free_by_pool[index] =
            (struct totals){pool->nodes * pool->cpus, pool->nodes * pool_bookable(pool)};
    }
    set_levels(nodes, cluster);
    while (UINT32_C(1) << nodes->index_shift < nodes->count)
        nodes->index_shift++;
    bitset_init(&nodes->index, (size_t)(nodes->top_level + 1) << nodes->index_shift);
    nodes->log = arena_zeroed(&nodes->arena, (size_t)1 << nodes->index_shift, sizeof *nodes->log);
    nodes->last_changes = arena_zeroed(&nodes->arena, nodes->count, sizeof *nodes->last_changes);
    nodes->rooms = arena_zeroed(&nodes->arena, nodes->count, sizeof *nodes->rooms);
    nodes->free = (struct view){.rooms = nodes->rooms,
                                .cpus = capacity.cpus,
                                .gpus = capacity.bookable,
                                .count = nodes->count};
    if (keep_leases)
        nodes->leases = arena_zeroed(&nodes->arena, nodes->count, sizeof *nodes->leases);
    for (uint32_t node = 0; node < nodes->count; node++) {
        nodes->rooms[node] =
            room_of_pool(catalogue, cluster->nodes.items[node].pool, &nodes->arena);
        nodes->rooms[node].node = node;
        bitset_add(&nodes->index, place_of(nodes, node));
    }
}

void nodes_free(struct nodes *nodes)
{
    for (uint32_t node = 0; nodes->leases && node < nodes->count; node++)
        leases_free(&nodes->leases[node]);
    bitset_free(&nodes->index);
    arena_free(&nodes->arena);
}

static inline void change(struct nodes *nodes, const struct holding *holding, int32_t sign)
{
    uint32_t node = holding->node;
    size_t before = holding->share_count ? place_of(nodes, node) : 0;
    room_change(&nodes->rooms[node], holding, sign);
    struct totals *of_pool = &nodes->free_by_pool[nodes->rooms[node].pool];
    nodes->free.cpus += sign * holding->cpus;
    of_pool->cpus += sign * holding->cpus;
    nodes->last_changes[node] = nodes->changes;
    nodes->log[nodes->changes++ & ((UINT64_C(1) << nodes->index_shift) - 1)] = node;
    if (!holding->share_count)
        return;
    for (uint32_t index = 0; index < holding->share_count; index++) {
        nodes->free.gpus += (int64_t)sign * holding->shares[index].amount;
        of_pool->gpus += (int64_t)sign * holding->shares[index].amount;
    }
    bitset_remove(&nodes->index, before);
    bitset_add(&nodes->index, place_of(nodes, node));
}

void nodes_set_down(struct nodes *nodes, const struct room *blank, bool is_down)
{
    struct share shares[CLUSTER_MAX_GPUS_PER_NODE];
    for (int32_t device = 0; device < blank->gpu_count; device++)
        shares[device] = (struct share){device, blank->bookable};
    struct holding all = {blank->node,         (uint32_t)blank->gpu_count,
                          .cpus = blank->cpus, .memory = blank->memory,
                          .piece = WHOLE,      .shares = shares};
    change(nodes, &all, is_down ? -1 : 1);
    nodes->rooms[blank->node].cpus = is_down ? -1 : blank->cpus;
}

// There is no bound on how many of these share a node, and they change nothing there.
static bool is_empty(const struct holding *holding)
{
    return !holding->cpus && !holding->memory && !holding->share_count && !holding->resources;
}

void nodes_take(struct nodes *nodes, const struct holding *holding, int64_t planned_end)
{
    if (is_empty(holding))
        return;
    change(nodes, holding, -1);
    if (nodes->leases)
        leases_add(&nodes->leases[holding->node], (struct lease){planned_end, holding});
}

void nodes_give(struct nodes *nodes, const struct holding *holding, int64_t planned_end)
{
    if (is_empty(holding))
        return;
    change(nodes, holding, 1);
    if (nodes->leases)
        leases_remove(&nodes->leases[holding->node], (struct lease){planned_end, holding});
}
