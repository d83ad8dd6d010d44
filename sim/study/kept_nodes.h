// Which nodes of an option's cluster are those of the cluster as it is, and which are new.
#pragma once

#include "scheduler/cluster.h"

// All the parts of one pool in one cluster.
struct whole_pool {
    const struct pool *part; // the first that has nodes, or else any; NULL if there is no such pool
    int64_t nodes;           // the most that it may have
    int64_t min_nodes;
};

struct whole_pool whole_pool_find(const struct cluster *cluster, const char *name);

// Whether they have the same GPUs, CPUs and speed. False if either is NULL.
bool pools_run_alike(const struct pool *pool, const struct pool *other);

// Nodes that become other hardware under their old pool's name are new nodes.
int64_t kept_nodes_count(struct whole_pool before, struct whole_pool after);

// An option that enlarges a pool prices the nodes that it adds, and does not buy the old ones
// again. A pool has one price, so this gives it the mean of its nodes' prices for an hour.
void kept_nodes_keep_prices(const struct cluster *as_is, struct cluster *cluster);
