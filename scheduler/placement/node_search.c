#include "scheduler/placement/node_search.h"

static void list_if_roomy(struct search *search, uint32_t node)
{
    int64_t slots = search_slots(search, node);
    if (slots > 0)
        array_push(&search->listed, (struct member){node, slots});
}

static int by_node(const void *left, const void *right)
{
    return compare_i64(((const struct member *)left)->node, ((const struct member *)right)->node);
}

void search_list_roomy(struct search *search, bool in_order)
{
    const struct nodes *nodes = search->nodes;
    // Sorting more than so many takes longer than looking at every node.
    size_t left = in_order ? nodes->count / 16 : SIZE_MAX;
    size_t place = nodes_first_from(nodes, search_level(search));
    for (search->listed.count = 0; left > 0 && place != BITSET_NONE;
         left--, place = nodes_after(nodes, place))
        list_if_roomy(search, place_node(nodes, place));
    if (place != BITSET_NONE) {
        search->listed.count = 0;
        for (uint32_t node = 0; node < nodes->count; node++)
            list_if_roomy(search, node);
    } else if (in_order && search->listed.count > 1) {
        qsort(search->listed.items, search->listed.count, sizeof *search->listed.items, by_node);
    }
}
