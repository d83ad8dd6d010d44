// Nodes with the fewest free GPUs first, which keeps whole nodes free for large jobs.
#include "scheduler/placement/node_search.h"
#include "scheduler/rules.h"

void placement_best_fit(struct search *search)
{
    size_t place = nodes_first_from(search->nodes, search_level(search));
    while (!search_offer(search, place_node(search->nodes, place)))
        place = nodes_after(search->nodes, place);
}
