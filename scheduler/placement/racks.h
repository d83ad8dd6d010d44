// Placement on a cluster with switches. docs/simulate/nodes.md gives the rules.
#pragma once

#include "scheduler/placement/node_search.h"

// Sorts the listed nodes into the search's `below`, but for those that have no slots left there.
void search_count_by_switch(struct node_search *search);

// Offers the listed nodes of one rack, as last counted, in the order of the list. Each then has no
// slots left there. Returns whether the job is now placed.
bool search_offer_rack(struct node_search *search, uint32_t rack);

// Places a job that no one rack can hold. It takes the racks that have the most room for it, until
// one can hold all the rest, and of those that can, the one with the least.
void place_on_few_racks(struct node_search *search);

// What a job still lacks, after the nodes that it has been offered.
struct shortfall {
    int64_t nodes;
    int64_t slots;
};

static inline struct shortfall shortfall_of_gang(const struct gang *gang)
{
    int64_t when_full = (gang->tasks - 1) / gang->shape->max_per_node + 1;
    return (struct shortfall){.nodes = max_i64(gang->min_nodes, when_full), .slots = gang->tasks};
}

static inline bool is_enough_for(const struct nodes_below *below, struct shortfall shortfall)
{
    return below->nodes >= shortfall.nodes && below->slots >= shortfall.slots;
}
