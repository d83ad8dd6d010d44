#include "scheduler/nodes/network.h"

// Gives the switch its tree, and raises the heights of those above it.
static void climb_from(struct network *network, uint32_t start)
{
    struct switch_place *switches = network->switches;
    uint32_t top = start;
    for (uint32_t height = 1; switches[top].parent != top; height++) {
        top = switches[top].parent;
        if (switches[top].height < height)
            switches[top].height = height;
    }
    switches[start].tree = top;
}

static void place_switches(struct network *network, const struct cluster *cluster)
{
    for (uint32_t number = 0; number < network->switch_count; number++) {
        network->switches[number].parent = number;
        if (number < cluster->switch_count && cluster->switches[number].parent != NO_INDEX)
            network->switches[number].parent = cluster->switches[number].parent;
    }

    for (uint32_t number = 0; number < network->switch_count; number++)
        climb_from(network, number);
}

static void find_trees_of_pools(struct network *network, const struct cluster *cluster)
{
    for (uint32_t node = 0; node < cluster->nodes.count; node++)
        network->tree_of_pool[cluster->nodes.items[node].pool] = network_tree_of(network, node);

    for (uint32_t node = 0; node < cluster->nodes.count; node++) {
        uint32_t tree = network_tree_of(network, node);
        uint32_t *of_pool = &network->tree_of_pool[cluster->nodes.items[node].pool];
        if (tree != *of_pool)
            *of_pool = NO_INDEX;
        if (tree != network_tree_of(network, 0))
            network->has_several_trees = true;
    }
}

void network_init(struct network *network, const struct cluster *cluster)
{
    *network = (struct network){.switch_count = (uint32_t)cluster->switch_count};
    if (!network_is_known(network))
        return;

    struct arena *arena = &network->arena;
    network->rack_of = arena_zeroed(arena, cluster->nodes.count, sizeof *network->rack_of);
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        network->rack_of[node] = cluster->nodes.items[node].leaf;
        if (network->rack_of[node] == NO_INDEX) {
            network->rack_of[node] = network->switch_count;
            network->switch_count++;
        }
    }

    network->switches = arena_zeroed(arena, network->switch_count, sizeof *network->switches);
    place_switches(network, cluster);

    size_t pools = cluster->pools.count;
    network->tree_of_pool = arena_zeroed(arena, pools, sizeof *network->tree_of_pool);
    find_trees_of_pools(network, cluster);
}

void network_free(struct network *network)
{
    arena_free(&network->arena);
}

int64_t network_distance(const struct network *network, uint32_t from, uint32_t to)
{
    // The lower of two switches cannot be above the other, so it is the one to climb.
    const struct switch_place *switches = network->switches;
    int64_t links = 0;
    for (; from != to; links++) {
        if (switches[from].height < switches[to].height)
            from = switches[from].parent;
        else
            to = switches[to].parent;
    }
    return links;
}
