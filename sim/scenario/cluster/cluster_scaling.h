// The scenario's own key `autoscale`, which holds for all pools that scale. It is `none`, or a map
// with the most nodes that they may have together, and the times of those that state none.
#pragma once

#include "sim/scenario/cluster/cluster_config.h"

struct scaling_keys {
    const struct doc *autoscale; // or NULL
    const struct doc *cluster;   // from which the config was read; or NULL

    // For a run from a snapshot: the names of the nodes that had power at that moment.
    const char **powered_nodes;
    size_t powered_node_count;

    struct arena *arena;
    struct warnings *warnings;
};

// Reads the key into a config that has all its pools, and warns of what is only assumed of them.
bool cluster_scaling_read(struct cluster_config *config, const struct scaling_keys *keys,
                          struct error *error);
