#include "scheduler/placement/racks.h"

#include "base/util/memory.h"

void search_count_by_switch(struct node_search *search)
{
    const struct network *network = search->network;
    search->below.count = 0;
    while (search->below.count < network->switch_count)
        array_push(&search->below, (struct nodes_below){.first = NO_INDEX});
    struct nodes_below *below = search->below.items;

    // Go backwards, so that each rack's chain is in the order of the list.
    for (uint32_t count = (uint32_t)search->listed.count; count > 0; count--) {
        struct listed_node *listed = &search->listed.items[count - 1];
        if (listed->slots == 0)
            continue;

        struct nodes_below *rack = &below[network->rack_of[listed->node]];
        listed->next_in_rack = rack->first;
        rack->first = count - 1;
        rack->nodes++;
        rack->slots += listed->slots;
    }

    for (uint32_t rack = 0; rack < network->switch_count; rack++) {
        if (below[rack].first == NO_INDEX)
            continue;

        for (uint32_t above = rack; above != network->switches[rack].tree;) {
            above = network->switches[above].parent;
            below[above].nodes += below[rack].nodes;
            below[above].slots += below[rack].slots;
        }
    }
}

bool search_offer_rack(struct node_search *search, uint32_t rack)
{
    uint32_t *first = &search->below.items[rack].first;
    while (*first != NO_INDEX) {
        struct listed_node *listed = &search->listed.items[*first];
        *first = listed->next_in_rack;
        if (search_offer_listed(search, listed))
            return true;
    }
    return false;
}

// For a job with a number of nodes, it is mostly those that are short.
static int64_t room_in(const struct node_search *search, uint32_t rack)
{
    if (search->gang.min_nodes > 0)
        return search->below.items[rack].nodes;
    return search->below.items[rack].slots;
}

static bool is_better_rack(const struct node_search *search, uint32_t rack, uint32_t other,
                           struct shortfall shortfall)
{
    bool is_enough = is_enough_for(&search->below.items[rack], shortfall);
    if (is_enough != is_enough_for(&search->below.items[other], shortfall))
        return is_enough;
    if (is_enough)
        return room_in(search, rack) < room_in(search, other);
    return room_in(search, rack) > room_in(search, other);
}

// Of the tree's racks that have not been offered; NO_INDEX if there is none.
static uint32_t best_rack(const struct node_search *search, uint32_t tree,
                          struct shortfall shortfall)
{
    uint32_t best = NO_INDEX;
    for (uint32_t rack = 0; rack < search->below.count; rack++) {
        bool has_nodes = search->below.items[rack].first != NO_INDEX;
        if (!has_nodes || search->network->switches[rack].tree != tree)
            continue;
        if (best == NO_INDEX || is_better_rack(search, rack, best, shortfall))
            best = rack;
    }
    return best;
}

static bool place_in_tree(struct node_search *search, uint32_t tree)
{
    struct shortfall shortfall = shortfall_of_gang(&search->gang);
    if (!is_enough_for(&search->below.items[tree], shortfall))
        return false;

    while (true) {
        uint32_t rack = best_rack(search, tree, shortfall);
        if (rack == NO_INDEX)
            return false;
        if (search_offer_rack(search, rack))
            return true;

        shortfall.nodes -= search->below.items[rack].nodes;
        shortfall.slots -= search->below.items[rack].slots;
    }
}

void place_on_few_racks(struct node_search *search)
{
    search_list_in_any_order(search);
    search_unlist_too_small(search);
    search_count_by_switch(search);

    for (uint32_t top = 0;; top++) {
        INVARIANT(top < search->network->switch_count);
        if (search->network->switches[top].tree == top && place_in_tree(search, top))
            return;
    }
}
