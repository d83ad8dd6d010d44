// Keeps a cluster within the sizes that the scheduler takes. Readers check as they go, so that an
// absurd count is refused at its own line, and before any memory is spent on it.
#pragma once

#include "base/util/error.h"
#include "scheduler/cluster.h"

// The size of a cluster so far. A zeroed one is empty.
struct cluster_size {
    int64_t nodes;
    int64_t max_node_gpus; // on any one node, counting each as often as it can be booked
    double cpus;
};

// Fails if a cluster may not have this many nodes.
bool cluster_limits_check_nodes(int64_t nodes, struct origin origin, struct error *error);

// Adds `nodes` nodes of this pool to `size`, and fails if that passes a limit.
bool cluster_limits_add(struct cluster_size *size, int64_t nodes, const struct pool *pool,
                        struct origin origin, struct error *error);

// Checks a complete cluster against every limit.
bool cluster_limits_check(const struct cluster *cluster, struct origin origin, struct error *error);
