// The cluster's switches, in the form that fitting and placement need.
//
// A rack is a leaf switch, and a tree is all that lies below one top switch. A job never spans two
// trees. A node that is on no switch is given one of its own, so every node has a rack and a tree.
// Both are named by the number of their switch.
#pragma once

#include "base/util/arena.h"
#include "scheduler/cluster.h"

struct switch_place {
    uint32_t parent; // the switch itself, at the top of a tree
    uint32_t tree;
    uint32_t height; // 0 for a rack; else one more than that of its highest child
};

// Zeroed if the cluster has no switches.
struct network {
    struct switch_place *switches; // the cluster's, and then those of the nodes that are on none
    uint32_t switch_count;
    uint32_t *rack_of;      // by node
    uint32_t *tree_of_pool; // by pool; NO_INDEX if its nodes are in several trees
    bool has_several_trees;
    struct arena arena;
};

void network_init(struct network *network, const struct cluster *cluster);
void network_free(struct network *network);

// How many links lie between two switches of one tree.
int64_t network_distance(const struct network *network, uint32_t from, uint32_t to);

static inline bool network_is_known(const struct network *network)
{
    return network->switch_count > 0;
}

static inline uint32_t network_tree_of(const struct network *network, uint32_t node)
{
    return network->switches[network->rack_of[node]].tree;
}
