// Nodes with the fewest free GPUs first, which keeps whole nodes free for large jobs. That is the
// order of the nodes' index.
#include "scheduler/placement/placement_rule.h"

static void offer_nodes(struct node_search *search, void *state)
{
    (void)state;
    size_t entry = search_first_entry(search);
    while (!search_offer(search, index_node(search->nodes, entry)))
        entry = search_next_entry(search, entry);
}

const struct placement_rule PLACEMENT_BEST_FIT = {.offer = offer_nodes,
                                                  .prefers_fixed_pools = true};
