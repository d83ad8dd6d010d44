#include "scheduler/nodes/largest_nodes.h"

void suited_nodes_add(struct suited_nodes *suited, int64_t count, int64_t slots_each)
{
    if (slots_each > 0) {
        suited->nodes += count;
        suited->slots += count * slots_each;
    }
}

void suited_nodes_add_largest(struct suited_nodes *suited, const struct nodes *nodes,
                              const struct shape *shape, int64_t count,
                              int64_t (*nodes_of)(const struct pool *pool))
{
    const struct cluster *cluster = nodes->catalog->cluster;

    // Each round takes the nodes with the most slots among those with fewer than the last round's.
    int64_t below = INT64_MAX;
    while (count > 0 && below > 0) {
        int64_t most_slots = 0;
        int64_t such_nodes = 0;
        for (size_t pool = 0; pool < cluster->pools.count; pool++) {
            int64_t slots = avail_slots(&nodes->empty_by_pool[pool], shape);
            if (slots >= below || slots < most_slots)
                continue;
            if (slots > most_slots)
                such_nodes = 0;
            most_slots = slots;
            such_nodes += nodes_of(&cluster->pools.items[pool]);
        }

        suited_nodes_add(suited, min_i64(such_nodes, count), most_slots);
        count -= such_nodes;
        below = most_slots;
    }
}
