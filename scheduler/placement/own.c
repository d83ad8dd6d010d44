// Nodes in the order of the user's own rule, which is asked about each node that has a slot.
#include "scheduler/placement/placement_rule.h"
#include "scheduler/placement/ranking.h"

static void offer_nodes(struct node_search *search, void *state)
{
    (void)state;
    search_list_in_cluster_order(search);

    struct ranking ranking = ranking_begin(search);
    for (size_t index = 0; index < search->listed.count; index++) {
        uint32_t node = search->listed.items[index].node;
        ranking_add(&ranking, node, search->rank_node(search->rank_context, search->shape, node));
    }
    ranking_offer(&ranking);
}

const struct placement_rule PLACEMENT_OWN = {.offer = offer_nodes};
