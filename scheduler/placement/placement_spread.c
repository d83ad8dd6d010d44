// Nodes with the most free GPUs first.
#include "scheduler/placement/node_search.h"
#include "scheduler/rules.h"

void placement_spread(struct search *search)
{
    const struct nodes *nodes = search->nodes;
    for (uint32_t level = nodes->top_level + 1;;) {
        level = place_level(nodes, nodes_last_below(nodes, level));
        size_t place = nodes_first_from(nodes, level);
        for (; place != BITSET_NONE && place_level(nodes, place) == level;
             place = nodes_after(nodes, place))
            if (search_offer(search, place_node(nodes, place)))
                return;
    }
}
