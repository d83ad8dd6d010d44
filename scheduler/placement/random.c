// Nodes in an order that is drawn afresh for each job. Every node with a slot is as likely as any
// other to come first.
#include "scheduler/placement/placement_rule.h"
#include "scheduler/placement/ranking.h"

static int32_t draw_device(const struct node_search *search, uint32_t node)
{
    const struct node_avail *avail = view_node(search->view, node);
    int32_t drawn = NO_DEVICE;
    uint64_t lowest = UINT64_MAX;
    for (int32_t device = 0; device < avail->device_count; device++) {
        uint64_t draw = mix64(~search->random_bits + (uint64_t)device);
        if (avail->device_free[device] >= search->shape->gpus && draw <= lowest) {
            drawn = device;
            lowest = draw;
        }
    }
    return drawn;
}

static void offer_nodes(struct node_search *search, void *state)
{
    (void)state;
    const struct nodes *nodes = search->nodes;
    struct ranking ranking = ranking_begin(search);

    size_t entry = search_first_entry(search);
    for (; entry != BITSET_NONE; entry = search_next_entry(search, entry)) {
        uint32_t node = index_node(nodes, entry);
        int64_t rank = (int64_t)(mix64(search->random_bits + node) >> 1);

        // Counting slots costs more than drawing, so a node that cannot win is not counted.
        bool may_be_used = ranking.needs_all || rank <= ranking.best_rank;
        if (may_be_used && search_slots(search, node) > 0)
            ranking_add(&ranking, node, rank);
    }
    ranking_offer(&ranking);

    // The published packing experiment, which `pack` repeats, draws the device too.
    if (search->is_packing && search_is_for_one_fraction(search, ranking.best_node))
        search->device = draw_device(search, ranking.best_node);
}

static bool is_random(size_t node_count)
{
    (void)node_count;
    return true;
}

const struct placement_rule PLACEMENT_RANDOM = {
    .offer = offer_nodes,
    .is_random = is_random,
    .prefers_fixed_pools = true,
};
