// All that one job holds. These are used again, so a steady run allocates nothing.
#pragma once

#include "scheduler/nodes/devices.h"

// It points into itself, so it must not be moved.
struct allocation {
    uint32_t ticket, place; // the second among the scheduler's `runners`
    int64_t started, planned_end;
    struct {
        struct node_alloc *items;
        size_t count;
    } node_allocs;
    struct {
        struct device_alloc *items;
        size_t count;
    } shares;

    // Both lists lie in one of these. On a large cluster, each block apart is a miss of the cache.
    struct {
        struct node_alloc node_alloc;
        struct device_alloc shares[8];
    } usual;
    ARRAY(char) larger;
};

// Empties it. Holdings are pointed to, and point to shares, so both get their full size first.
static inline void allocation_begin(struct allocation *allocation, size_t node_allocs,
                                    size_t shares)
{
    size_t size = node_allocs * sizeof(struct node_alloc) + shares * sizeof(struct device_alloc);
    void *block = &allocation->usual;
    if (size > sizeof allocation->usual) {
        array_reserve(&allocation->larger, size);
        block = allocation->larger.items;
    }
    allocation->node_allocs.items = block;
    allocation->shares.items = (void *)(allocation->node_allocs.items + node_allocs);
    allocation->node_allocs.count = allocation->shares.count = 0;
}

// Chooses the devices as devices_choose does.
static inline struct node_alloc *allocation_add(struct allocation *allocation,
                                                const struct shape *shape, int64_t tasks,
                                                const struct node_avail *room,
                                                const struct node_avail *ranking)
{
    struct node_alloc *node_alloc = &allocation->node_allocs.items[allocation->node_allocs.count++];
    *node_alloc = node_alloc_of(shape, tasks, room, ranking,
                                allocation->shares.items + allocation->shares.count);
    allocation->shares.count += node_alloc->share_count;
    return node_alloc;
}

static inline struct node_alloc *allocation_add_copy(struct allocation *allocation,
                                                     struct node_alloc node_alloc)
{
    struct device_alloc *shares = allocation->shares.items + allocation->shares.count;
    for (uint32_t index = 0; index < node_alloc.share_count; index++)
        shares[index] = node_alloc.shares[index];
    node_alloc.shares = shares;
    allocation->shares.count += node_alloc.share_count;
    allocation->node_allocs.items[allocation->node_allocs.count] = node_alloc;
    return &allocation->node_allocs.items[allocation->node_allocs.count++];
}

static inline void allocation_free(struct allocation *allocation)
{
    array_free(&allocation->larger);
}
