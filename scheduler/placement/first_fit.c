// Nodes in the order of the cluster. Each level of the nodes' index is in that order, so merging
// the levels that have enough GPUs passes over the full nodes without a look at them.
#include "scheduler/placement/placement_rule.h"

// The heap has an item for each level, and that level's next entry of the index as its tie.
static void set_next_of_level(struct node_search *search, size_t entry)
{
    const struct nodes *nodes = search->nodes;
    heap_set(&search->heap, index_level(nodes, entry), index_node(nodes, entry), entry);
}

static void offer_nodes(struct node_search *search, void *state)
{
    (void)state;
    const struct nodes *nodes = search->nodes;
    struct heap *levels = &search->heap;

    heap_clear(levels);
    size_t entry = search_first_entry(search);
    while (entry != BITSET_NONE) {
        set_next_of_level(search, entry);
        entry = index_first(nodes, index_level(nodes, entry) + 1);
    }

    while (true) {
        entry = heap_top(levels)->tie;
        if (search_offer(search, index_node(nodes, entry)))
            return;

        uint32_t level = index_level(nodes, entry);
        size_t next = search_next_entry(search, entry);
        if (next != BITSET_NONE && index_level(nodes, next) == level)
            set_next_of_level(search, next);
        else
            heap_remove(levels, level);
    }
}

const struct placement_rule PLACEMENT_FIRST_FIT = {.offer = offer_nodes,
                                                   .prefers_fixed_pools = true};
