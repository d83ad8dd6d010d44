// Slurm's choice of nodes under topology/tree. docs/simulate/nodes.md gives the rule.
//
// It settles on a tree, then on the highest weight that the job needs, and then takes racks one by
// one. It counts nodes rather than what is free on them, and takes a rack's nodes in order.
#include "scheduler/placement/racks.h"
#include "scheduler/placement/slurm.h"

struct tree_search {
    struct node_search *search;
    const struct switch_place *switches;
    struct nodes_below *below;
    uint32_t tree;
    struct shortfall shortfall;
};

static bool is_in_tree(const struct tree_search *tree_search, const struct listed_node *listed)
{
    return listed->slots > 0 &&
           network_tree_of(tree_search->search->network, listed->node) == tree_search->tree;
}

// Of the trees that have enough: one with a node of the lowest weight, then the highest, and then
// the last. Their nodes are the listed ones, so the tree is found through those.
static uint32_t choose_tree(const struct tree_search *tree_search)
{
    const struct node_search *search = tree_search->search;
    if (!search->network->has_several_trees)
        return network_tree_of(search->network, 0);

    uint32_t best = NO_INDEX;
    int64_t best_weight = INT64_MAX;
    int64_t best_rank = 0;
    for (size_t index = 0; index < search->listed.count; index++) {
        const struct listed_node *listed = &search->listed.items[index];
        uint32_t tree = network_tree_of(search->network, listed->node);
        if (listed->slots == 0 || !is_enough_for(&tree_search->below[tree], tree_search->shortfall))
            continue;

        int64_t weight = weight_for_job(search, listed->node);
        int64_t rank = (int64_t)tree_search->switches[tree].height << 32 | tree;
        if (weight < best_weight || (weight == best_weight && rank > best_rank)) {
            best = tree;
            best_weight = weight;
            best_rank = rank;
        }
    }
    return best;
}

// The lowest weight above `above` of the tree's nodes, and in `of_weight` the nodes that have it.
static int64_t next_weight(const struct tree_search *tree_search, int64_t above,
                           struct nodes_below *of_weight)
{
    const struct node_search *search = tree_search->search;
    int64_t lowest = INT64_MAX;
    *of_weight = (struct nodes_below){0};
    for (size_t index = 0; index < search->listed.count; index++) {
        const struct listed_node *listed = &search->listed.items[index];
        int64_t weight = weight_for_job(search, listed->node);
        if (weight <= above || weight > lowest || !is_in_tree(tree_search, listed))
            continue;

        if (weight < lowest)
            *of_weight = (struct nodes_below){0};
        lowest = weight;
        of_weight->nodes++;
        of_weight->slots += listed->slots;
    }
    return lowest;
}

// The highest weight that the job needs, if it takes all the tree's nodes of lower weights.
static int64_t highest_weight_needed(const struct tree_search *tree_search)
{
    struct shortfall shortfall = tree_search->shortfall;
    int64_t weight = INT64_MIN;
    while (true) {
        struct nodes_below of_weight;
        weight = next_weight(tree_search, weight, &of_weight);
        if (weight == INT64_MAX || is_enough_for(&of_weight, shortfall))
            return weight;

        shortfall.nodes -= of_weight.nodes;
        shortfall.slots -= of_weight.slots;
    }
}

// Positive if the first rack is the better, and negative if the second is. One with enough nodes
// beats one without, and of two that have enough, the smaller wins. If neither has, the switches
// above them are compared so, up to where they meet. There the larger wins.
static int compare_racks(const struct tree_search *tree_search, uint32_t first, uint32_t second)
{
    const struct switch_place *switches = tree_search->switches;
    const struct nodes_below *below = tree_search->below;
    while (true) {
        bool first_is_enough = below[first].nodes >= tree_search->shortfall.nodes;
        if (first_is_enough != (below[second].nodes >= tree_search->shortfall.nodes))
            return first_is_enough ? 1 : -1;

        int by_nodes = compare_i64(below[first].nodes, below[second].nodes);
        if (first_is_enough || switches[first].parent == switches[second].parent) {
            if (by_nodes == 0)
                return compare_i64(switches[second].height, switches[first].height);
            return first_is_enough ? -by_nodes : by_nodes;
        }

        first = switches[first].parent;
        second = switches[second].parent;
    }
}

// A rack displaces the best so far if it is as near to those taken and better, or nearer and no
// worse. That is no total order, so the order of the switches matters, as it does in Slurm.
static uint32_t best_rack(const struct tree_search *tree_search)
{
    const struct nodes_below *below = tree_search->below;
    uint32_t best = NO_INDEX;
    for (uint32_t rack = 0; rack < tree_search->search->below.count; rack++) {
        if (below[rack].first == NO_INDEX || tree_search->switches[rack].tree != tree_search->tree)
            continue;
        if (best == NO_INDEX) {
            best = rack;
            continue;
        }

        int nearer = compare_i64(below[best].distance, below[rack].distance);
        int better = compare_racks(tree_search, rack, best);
        if (nearer >= 0 && better >= 0 && nearer + better > 0)
            best = rack;
    }
    return best;
}

// Returns whether the job is now placed.
static bool take_rack(struct tree_search *tree_search, uint32_t taken)
{
    struct node_search *search = tree_search->search;
    struct nodes_below *below = tree_search->below;
    if (search_offer_rack(search, taken))
        return true;

    tree_search->shortfall.nodes -= below[taken].nodes;
    tree_search->shortfall.slots -= below[taken].slots;
    for (uint32_t rack = 0; rack < search->below.count; rack++) {
        if (below[rack].first != NO_INDEX && tree_search->switches[rack].tree == tree_search->tree)
            below[rack].distance += network_distance(search->network, taken, rack);
    }
    return false;
}

static void count_by_switch(struct tree_search *tree_search)
{
    search_count_by_switch(tree_search->search);
    tree_search->below = tree_search->search->below.items;
}

// Offers all the tree's nodes below the weight that the job needs, and passes over all above it.
// The racks of those that it offers go into the search's heap.
static bool apply_weights(struct tree_search *tree_search)
{
    struct node_search *search = tree_search->search;
    int64_t needed = highest_weight_needed(tree_search);
    for (size_t index = 0; index < search->listed.count; index++) {
        struct listed_node *listed = &search->listed.items[index];
        int64_t weight = weight_for_job(search, listed->node);
        if (weight == needed || !is_in_tree(tree_search, listed))
            continue;
        if (weight > needed) {
            listed->slots = 0;
            continue;
        }

        uint32_t rack = search->network->rack_of[listed->node];
        heap_set(&search->heap, rack, rack, rack);
        tree_search->shortfall.nodes--;
        tree_search->shortfall.slots -= listed->slots;
        if (search_offer_listed(search, listed))
            return true;
    }

    count_by_switch(tree_search);
    return false;
}

static bool place_in_best_tree(struct node_search *search)
{
    struct tree_search tree_search = {.search = search,
                                      .switches = search->network->switches,
                                      .shortfall = shortfall_of_gang(&search->gang)};
    count_by_switch(&tree_search);
    tree_search.tree = choose_tree(&tree_search);

    heap_clear(&search->heap);
    bool has_weights = search->has_weights || is_sized_by_gpus(search->shape);
    if (has_weights && apply_weights(&tree_search))
        return true;

    // The racks that the job is on already come first.
    while (!heap_is_empty(&search->heap)) {
        if (take_rack(&tree_search, heap_pop(&search->heap).item))
            return true;
    }

    while (true) {
        uint32_t rack = best_rack(&tree_search);
        if (rack == NO_INDEX)
            return false;
        if (take_rack(&tree_search, rack))
            return true;
    }
}

void slurm_place_on_switches(struct node_search *search)
{
    search_unlist_too_small(search);
    if (place_in_best_tree(search))
        return;

    // Nodes that are enough in sum can be too many, or on too many racks. The job does fit
    // somewhere, so it begins again without regard to weights.
    gang_forget_offers(&search->gang);
    place_on_few_racks(search);
}
