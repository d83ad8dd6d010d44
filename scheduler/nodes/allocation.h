// All that one job holds. These are used again, so a steady run allocates nothing.
#pragma once

#include "scheduler/nodes/devices.h"

// It points into itself, so it must not be moved.
struct allocation {
    uint32_t ticket, place; // the second among the scheduler's `runners`
    int64_t started, planned_end;
    struct {
        struct holding *items;
        size_t count;
    } holdings;
    struct {
        struct share *items;
        size_t count;
    } shares;

    // Both lists lie in one of these. On a large cluster, each block apart is a miss of the cache.
    struct {
        struct holding holding;
        struct share shares[8];
    } usual;
    ARRAY(char) larger;
};

// Empties it. Holdings are pointed to, and point to shares, so both get their full size first.
static inline void allocation_begin(struct allocation *allocation, size_t holdings, size_t shares)
{
    size_t size = holdings * sizeof(struct holding) + shares * sizeof(struct share);
    void *block = &allocation->usual;
    if (size > sizeof allocation->usual) {
        array_reserve(&allocation->larger, size);
        block = allocation->larger.items;
    }
    allocation->holdings.items = block;
    allocation->shares.items = (void *)(allocation->holdings.items + holdings);
    allocation->holdings.count = allocation->shares.count = 0;
}

// Chooses the devices as devices_choose does.
static inline struct holding *allocation_add(struct allocation *allocation,
                                             const struct shape *shape, int64_t tasks,
                                             const struct room *room, const struct room *ranking)
{
    struct holding *holding = &allocation->holdings.items[allocation->holdings.count++];
    *holding = holding_of(shape, tasks, room, ranking,
                          allocation->shares.items + allocation->shares.count);
    allocation->shares.count += holding->share_count;
    return holding;
}

static inline struct holding *allocation_add_copy(struct allocation *allocation,
                                                  struct holding holding)
{
    struct share *shares = allocation->shares.items + allocation->shares.count;
    for (uint32_t index = 0; index < holding.share_count; index++)
        shares[index] = holding.shares[index];
    holding.shares = shares;
    allocation->shares.count += holding.share_count;
    allocation->holdings.items[allocation->holdings.count] = holding;
    return &allocation->holdings.items[allocation->holdings.count++];
}

static inline void allocation_free(struct allocation *allocation)
{
    array_free(&allocation->larger);
}
