#include "scheduler/nodes/nodes.h"

#include "base/util/memory.h"

static uint32_t level_of(const struct nodes *nodes, const struct node_avail *avail)
{
    if (avail->is_closed || avail->max_task_gpus == 0)
        return 0;

    // On a node that does not share its GPUs, all that is free counts as idle.
    uint32_t level = gpu_level(avail->max_task_gpus);
    if (!avail->is_idle_first)
        return nodes->idle_level + level;

    int32_t idle = avail_idle_devices(avail);
    if (idle == 0)
        return level;
    return nodes->idle_level + gpu_level(idle * WHOLE);
}

static size_t index_entry_of(const struct nodes *nodes, uint32_t node)
{
    return (size_t)level_of(nodes, &nodes->avail[node]) << nodes->node_bits | node;
}

static void init_index(struct nodes *nodes, const struct cluster *cluster)
{
    bool has_sharing = false;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        nodes->top_level = (uint32_t)max_i64(nodes->top_level, gpu_level(pool_bookable(pool)));
        if (pool_is_idle_first(pool))
            has_sharing = true;
    }

    // The levels are there twice: for nodes without an idle device, and for nodes with one.
    if (has_sharing) {
        nodes->idle_level = nodes->top_level + 1;
        nodes->top_level += nodes->idle_level;
    }

    while (UINT32_C(1) << nodes->node_bits < nodes->count)
        nodes->node_bits++;
    bitset_init(&nodes->index, (size_t)(nodes->top_level + 1) << nodes->node_bits);
}

static void add_to_totals(struct nodes *nodes, uint32_t pool, int64_t cpus, int64_t gpus)
{
    nodes->free.cpus += cpus;
    nodes->free.gpus += gpus;
    nodes->free_by_pool[pool].cpus += cpus;
    nodes->free_by_pool[pool].gpus += gpus;
}

static void find_pool_ends(struct nodes *nodes)
{
    nodes->pool_end = arena_zeroed(&nodes->arena, nodes->count, sizeof *nodes->pool_end);
    uint32_t end = nodes->count;
    for (uint32_t count = nodes->count; count > 0; count--) {
        if (nodes->avail[count - 1].pool != nodes->avail[end - 1].pool)
            end = count;
        nodes->pool_end[count - 1] = end;
    }
}

void nodes_init(struct nodes *nodes, const struct catalog *catalog, bool keeps_releases)
{
    const struct cluster *cluster = catalog->cluster;
    uint32_t count = (uint32_t)cluster->nodes.count;
    size_t pools = cluster->pools.count;
    *nodes =
        (struct nodes){.catalog = catalog, .count = count, .listed_count = count, .log_end = 1};
    init_index(nodes, cluster);

    struct arena *arena = &nodes->arena;
    nodes->avail = arena_zeroed(arena, count, sizeof *nodes->avail);
    nodes->free = (struct avail_view){.base = nodes->avail, .count = count};
    nodes->free_by_pool = arena_zeroed(arena, pools, sizeof *nodes->free_by_pool);
    nodes->empty_by_pool = arena_zeroed(arena, pools, sizeof *nodes->empty_by_pool);
    nodes->states = arena_zeroed(arena, count, sizeof *nodes->states);
    nodes->presences = arena_zeroed(arena, count, sizeof *nodes->presences);
    nodes->log = arena_zeroed(arena, (size_t)1 << nodes->node_bits, sizeof *nodes->log);
    nodes->last_change = arena_zeroed(arena, count, sizeof *nodes->last_change);
    if (keeps_releases)
        nodes->releases = arena_zeroed(arena, count, sizeof *nodes->releases);

    for (uint32_t pool = 0; pool < pools; pool++)
        nodes->empty_by_pool[pool] = avail_of_pool(catalog, pool, arena);

    for (uint32_t node = 0; node < count; node++) {
        struct node_avail *avail = &nodes->avail[node];
        *avail = avail_clone(&nodes->empty_by_pool[cluster->nodes.items[node].pool], arena);
        avail->node = node;
        avail->is_present = true;
        add_to_totals(nodes, avail->pool, avail->cpus, avail_free_gpus(avail));
        bitset_add(&nodes->index, index_entry_of(nodes, node));
    }
    find_pool_ends(nodes);
}

void nodes_free(struct nodes *nodes)
{
    if (nodes->releases) {
        for (uint32_t node = 0; node < nodes->count; node++)
            release_list_free(&nodes->releases[node]);
    }
    array_free(&nodes->not_up);
    bitset_free(&nodes->index);
    arena_free(&nodes->arena);
}

static void log_change(struct nodes *nodes, uint32_t node)
{
    nodes->last_change[node] = nodes->log_end;
    nodes->log[nodes->log_end & nodes_bit_mask(nodes)] = node;
    nodes->log_end++;
}

// Adds the allocation to what is free if `sign` is 1, and subtracts it if `sign` is -1.
static inline void add_alloc(struct nodes *nodes, const struct node_alloc *alloc, int32_t sign)
{
    struct node_avail *avail = &nodes->avail[alloc->node];

    // Only GPUs move a node in the index.
    int64_t gpus = 0;
    if (alloc->device_count == 0) {
        avail_add(avail, alloc, sign);
    } else {
        bitset_remove(&nodes->index, index_entry_of(nodes, alloc->node));
        avail_add(avail, alloc, sign);
        bitset_add(&nodes->index, index_entry_of(nodes, alloc->node));
        for (uint32_t index = 0; index < alloc->device_count; index++)
            gpus += alloc->devices[index].amount;
    }

    if (!avail->is_closed)
        add_to_totals(nodes, avail->pool, sign * alloc->cpus, sign * gpus);
    log_change(nodes, alloc->node);
}

// Any number of such allocations can share a node, so they are kept out of its release list.
static bool takes_nothing(const struct node_alloc *alloc)
{
    return alloc->cpus == 0 && alloc->memory == 0 && alloc->device_count == 0 && !alloc->resources;
}

void nodes_take(struct nodes *nodes, const struct node_alloc *alloc, int64_t planned_end)
{
    if (takes_nothing(alloc))
        return;

    add_alloc(nodes, alloc, -1);
    if (nodes->releases) {
        struct release release = {.planned_end = planned_end, .alloc = alloc};
        release_list_add(&nodes->releases[alloc->node], release);
    }
}

void nodes_release(struct nodes *nodes, const struct node_alloc *alloc, int64_t planned_end)
{
    if (takes_nothing(alloc))
        return;

    add_alloc(nodes, alloc, 1);
    if (nodes->releases) {
        struct release release = {.planned_end = planned_end, .alloc = alloc};
        release_list_remove(&nodes->releases[alloc->node], release);
    }
}

static void unlist_not_up(struct nodes *nodes, uint32_t node)
{
    size_t index = 0;
    while (nodes->not_up.items[index] != node)
        index++;

    nodes->not_up.items[index] = array_last(&nodes->not_up);
    nodes->not_up.count--;
}

static const struct node_alloc OPENS_NODE = {.opens_node = true};
static const struct release BOOT = {.planned_end = BOOT_PLANNED_END, .alloc = &OPENS_NODE};

// Takes the node out of the index, the totals and the plans, so that it can be changed.
static void withdraw(struct nodes *nodes, uint32_t node)
{
    const struct node_avail *avail = &nodes->avail[node];
    bitset_remove(&nodes->index, index_entry_of(nodes, node));
    if (!avail->is_closed)
        add_to_totals(nodes, avail->pool, -avail->cpus, -avail_free_gpus(avail));
    if (nodes->releases && nodes_is_expected(nodes, node))
        release_list_remove(&nodes->releases[node], BOOT);
}

static void put_back(struct nodes *nodes, uint32_t node)
{
    struct node_avail *avail = &nodes->avail[node];
    avail->is_closed = nodes->states[node] != NODE_UP || nodes->presences[node] != NODE_PRESENT;

    if (nodes->presences[node] != NODE_UNLISTED)
        bitset_add(&nodes->index, index_entry_of(nodes, node));
    if (!avail->is_closed)
        add_to_totals(nodes, avail->pool, avail->cpus, avail_free_gpus(avail));
    if (nodes->releases && nodes_is_expected(nodes, node))
        release_list_add(&nodes->releases[node], BOOT);
    log_change(nodes, node);
}

void nodes_set_state(struct nodes *nodes, uint32_t node, enum node_state state)
{
    bool was_up = nodes->states[node] == NODE_UP;
    if (was_up == (state == NODE_UP)) {
        nodes->states[node] = (uint8_t)state;
        return;
    }

    withdraw(nodes, node);
    nodes->states[node] = (uint8_t)state;
    put_back(nodes, node);

    if (was_up)
        array_push(&nodes->not_up, node);
    else
        unlist_not_up(nodes, node);
    nodes->state_changes++;
}

// `sign` is 1 to count the node as it is now, and -1 to take that back.
static void count_presence(struct nodes *nodes, uint32_t node, int32_t sign)
{
    if (nodes->presences[node] != NODE_PRESENT)
        nodes->absent_count += (uint32_t)sign;
    if (nodes->presences[node] != NODE_UNLISTED)
        nodes->listed_count += (uint32_t)sign;
}

void nodes_set_presence(struct nodes *nodes, uint32_t node, enum presence presence)
{
    if (presence == nodes->presences[node])
        return;

    withdraw(nodes, node);
    count_presence(nodes, node, -1);
    nodes->presences[node] = (uint8_t)presence;
    count_presence(nodes, node, 1);
    put_back(nodes, node);
    nodes->state_changes++;

    if (!nodes->unlisted_until) {
        nodes->unlisted_until = arena_zeroed(&nodes->arena, nodes->count, sizeof(uint32_t));
        nodes->free.unlisted_until = nodes->unlisted_until;
    }
    nodes->unlisted_until[node] = presence == NODE_UNLISTED ? nodes->pool_end[node] : 0;
}

void nodes_copy_presences(struct nodes *nodes, const struct nodes *from)
{
    for (uint32_t node = 0; node < nodes->count; node++)
        nodes_set_presence(nodes, node, from->presences[node]);
}

void nodes_copy_free(struct nodes *nodes, const struct nodes *from, uint32_t node)
{
    withdraw(nodes, node);
    avail_copy(&nodes->avail[node], &from->avail[node]);
    put_back(nodes, node);
}

const struct avail_view *nodes_empty_view(struct nodes *nodes)
{
    // It is made on demand, since most runs never need it.
    if (nodes->empty.base)
        return &nodes->empty;

    // Nobody writes to a view, so the nodes of a pool can share their lists.
    struct node_avail *base = arena_zeroed(&nodes->arena, nodes->count, sizeof *base);
    for (uint32_t node = 0; node < nodes->count; node++) {
        base[node] = nodes->empty_by_pool[nodes->avail[node].pool];
        base[node].node = node;
    }

    nodes->empty = (struct avail_view){
        .base = base, .count = nodes->count, .cpus = INT64_MAX, .gpus = INT64_MAX};
    return &nodes->empty;
}

// The first node from this one on that is of a suitable pool, and has the CPUs and the GPUs for a
// task; or else the count of nodes. This is far quicker than counting the slots of each.
static uint32_t next_with_room(const struct nodes *nodes, const struct shape *shape, uint32_t node)
{
    int64_t cpus = shape_min_cpus(shape);
    while (node < nodes->count) {
        uint32_t end = nodes->pool_end[node];
        if (!shape->suits_pool[nodes->avail[node].pool])
            node = end;

        for (; node < end; node = view_next(&nodes->free, node)) {
            const struct node_avail *avail = &nodes->avail[node];
            if (avail->cpus >= cpus && avail->max_task_gpus >= shape->gpus && !avail->is_closed)
                return node;
        }
    }
    return node;
}

size_t index_skip_at_level_0(const struct nodes *nodes, const struct shape *shape, size_t entry)
{
    while (entry != BITSET_NONE && index_level(nodes, entry) == 0) {
        uint32_t node = next_with_room(nodes, shape, (uint32_t)entry);
        if (node == entry)
            break;
        entry = bitset_next(&nodes->index, node);
    }
    return entry;
}

static void check_totals(const struct nodes *nodes)
{
    struct cpu_gpu_count all = {0};
    for (size_t pool = 0; pool < nodes->catalog->cluster->pools.count; pool++) {
        struct cpu_gpu_count free = {0};
        for (uint32_t node = 0; node < nodes->count; node++) {
            const struct node_avail *avail = &nodes->avail[node];
            if (avail->pool == pool && !avail->is_closed) {
                free.cpus += avail->cpus;
                free.gpus += avail_free_gpus(avail);
            }
        }

        INVARIANT(free.cpus == nodes->free_by_pool[pool].cpus);
        INVARIANT(free.gpus == nodes->free_by_pool[pool].gpus);
        all.cpus += free.cpus;
        all.gpus += free.gpus;
    }
    INVARIANT(all.cpus == nodes->free.cpus && all.gpus == nodes->free.gpus);
}

// Releasing everything in a node's list, in order, must leave the node empty.
static void check_releases(const struct nodes *nodes, uint32_t node, struct arena *scratch)
{
    const struct release_list *list = &nodes->releases[node];
    struct node_avail avail = avail_clone(&nodes->avail[node], scratch);
    avail.is_closed = false;

    for (size_t index = 0; index < list->count; index++) {
        const struct release *release = &list->items[index];
        INVARIANT(index == 0 || release[-1].planned_end <= release->planned_end);
        avail_release(&avail, release->alloc);
    }
    INVARIANT(avail_equal(&avail, &nodes->empty_by_pool[avail.pool]));
}

void nodes_check(const struct nodes *nodes)
{
    check_totals(nodes);

    uint32_t indexed = 0;
    for (size_t entry = index_first(nodes, 0); entry != BITSET_NONE;
         entry = index_next(nodes, entry)) {
        INVARIANT(entry == index_entry_of(nodes, index_node(nodes, entry)));
        indexed++;
    }
    INVARIANT(indexed == nodes->listed_count);

    if (nodes->releases) {
        struct arena scratch = {0};
        for (uint32_t node = 0; node < nodes->count; node++)
            check_releases(nodes, node, &scratch);
        arena_free(&scratch);
    }
}
