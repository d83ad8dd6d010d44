// Nodes in an order drawn afresh for each job. Every node with room is as likely as any other.
#include "scheduler/rules.h"
#include "scheduler/search.h"

void placement_random(struct search *search)
{
    const struct nodes *nodes = search->nodes;
    heap_clear(&search->ranking);
    size_t place = nodes_first_from(nodes, search_level(search));
    for (; place != BITSET_NONE; place = nodes_after(nodes, place)) {
        uint32_t node = place_node(nodes, place);
        if (search_slots(search, node) > 0)
            heap_set(&search->ranking, node, 0, scramble(search->dice + node));
    }
    while (!search_offer(search, heap_pop(&search->ranking).item))
        continue;
}
