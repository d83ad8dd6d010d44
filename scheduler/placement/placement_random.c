// Nodes in an order drawn afresh for each job. Every node with room is as likely as any other.
#include "scheduler/placement/ranking.h"
#include "scheduler/rules.h"

// The published packing experiment draws the device too.
static void draw_device(struct search *search, const struct node_avail *room)
{
    uint64_t lowest = UINT64_MAX;
    for (int32_t device = 0; device < room->gpu_count; device++) {
        uint64_t draw = mix64(~search->dice + (uint64_t)device);
        if (room->shares[device] >= search->shape->gpus && draw <= lowest) {
            search->device = device;
            lowest = draw;
        }
    }
}

void placement_random(struct search *search)
{
    const struct nodes *nodes = search->nodes;
    struct ranking ranking = ranking_begin(search);
    size_t place = nodes_first_from(nodes, search_level(search));
    for (; place != BITSET_NONE; place = nodes_after(nodes, place)) {
        uint32_t node = place_node(nodes, place);
        int64_t rank = (int64_t)(mix64(search->dice + node) >> 1);
        if ((ranking.needs_all || rank <= ranking.lowest) && search_slots(search, node) > 0)
            ranking_add(&ranking, node, rank);
    }
    uint32_t first = ranking_offer(&ranking);
    if (search->is_packing && search_has_lone_fraction(search, first))
        draw_device(search, view_room(search->view, first));
}
