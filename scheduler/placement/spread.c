// Nodes with the most free GPUs first: the levels of the nodes' index from the top down, and each
// level in the cluster's order.
#include "scheduler/placement/placement_rule.h"

static void offer_nodes(struct node_search *search, void *state)
{
    (void)state;
    const struct nodes *nodes = search->nodes;

    uint32_t level = nodes->top_level + 1;
    while (true) {
        size_t last = index_last_below(nodes, level);
        level = index_level(nodes, last);

        size_t entry = index_first(nodes, level);
        for (; entry <= last; entry = index_next(nodes, entry)) {
            if (search_offer(search, index_node(nodes, entry)))
                return;
        }
    }
}

const struct placement_rule PLACEMENT_SPREAD = {.offer = offer_nodes, .prefers_fixed_pools = true};
