// Nodes in the order of the cluster.
#include "scheduler/placement/node_search.h"
#include "scheduler/rules.h"

void placement_first_fit(struct search *search)
{
    // Each level of the index is in node order, so this merges the levels that have enough.
    const struct nodes *nodes = search->nodes;
    struct heap *levels = &search->ranking;
    heap_clear(levels);
    size_t place = nodes_first_from(nodes, search_level(search));
    for (; place != BITSET_NONE; place = nodes_first_from(nodes, place_level(nodes, place) + 1))
        heap_set(levels, place_level(nodes, place), place_node(nodes, place), place);
    while (!search_offer(search, (uint32_t)heap_top(levels)->key)) {
        uint32_t level = heap_top(levels)->item;
        place = nodes_after(nodes, heap_top(levels)->tie);
        if (place != BITSET_NONE && place_level(nodes, place) == level)
            heap_set(levels, level, place_node(nodes, place), place);
        else
            heap_remove(levels, level);
    }
}
