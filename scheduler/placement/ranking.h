// For placement rules that give every node a rank: offers the nodes lowest first, and among equals
// in the cluster's order. A job of one task needs only the lowest, and is spared the heap.
#pragma once

#include "scheduler/placement/node_search.h"

struct ranking {
    struct search *search;
    bool needs_all;
    uint32_t first;
    int64_t lowest;
};

static inline struct ranking ranking_begin(struct search *search)
{
    heap_clear(&search->ranking);
    return (struct ranking){search, search->gang.tasks > 1, NO_INDEX, INT64_MAX};
}

// The node must have room.
static inline void ranking_add(struct ranking *ranking, uint32_t node, int64_t rank)
{
    if (rank <= ranking->lowest && (rank < ranking->lowest || node < ranking->first)) {
        ranking->first = node;
        ranking->lowest = rank;
    }
    if (ranking->needs_all)
        heap_set(&ranking->search->ranking, node, rank, node);
}

// Places the job, and returns the first node.
static inline uint32_t ranking_offer(struct ranking *ranking)
{
    struct search *search = ranking->search;
    while (!search_offer(search,
                         ranking->needs_all ? heap_pop(&search->ranking).item : ranking->first))
        continue;
    return ranking->first;
}
