// For placement rules that give each node a rank. It offers the nodes with the lowest rank first,
// and equals in the cluster's order. A job of one task needs only the best node, and is spared the
// heap.
#pragma once

#include "scheduler/placement/node_search.h"

struct ranking {
    struct node_search *search;
    bool needs_all; // the job may take more nodes than the best one
    uint32_t best_node;
    int64_t best_rank;
};

static inline struct ranking ranking_begin(struct node_search *search)
{
    heap_clear(&search->heap);
    return (struct ranking){.search = search,
                            .needs_all = search->gang.tasks > 1,
                            .best_node = NO_INDEX,
                            .best_rank = INT64_MAX};
}

// The node must have a slot.
static inline void ranking_add(struct ranking *ranking, uint32_t node, int64_t rank)
{
    if (rank < ranking->best_rank || (rank == ranking->best_rank && node < ranking->best_node)) {
        ranking->best_node = node;
        ranking->best_rank = rank;
    }
    if (ranking->needs_all)
        heap_set(&ranking->search->heap, node, rank, node);
}

// Places the job.
static inline void ranking_offer(struct ranking *ranking)
{
    struct node_search *search = ranking->search;
    if (!ranking->needs_all) {
        search_offer(search, ranking->best_node);
        return;
    }

    bool is_placed = false;
    while (!is_placed)
        is_placed = search_offer(search, heap_pop(&search->heap).item);
}
