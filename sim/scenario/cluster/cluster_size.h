// Keeps a cluster within the sizes that the scheduler takes, while a reader adds to it.
#pragma once

#include "base/util/error.h"
#include "scheduler/cluster.h"

// Zeroed for an empty cluster.
struct cluster_size {
    int64_t nodes, most_gpus;
    double cpus;
};

// Counts `nodes` more nodes, of this pool.
bool cluster_size_add(struct cluster_size *size, int64_t nodes, const struct pool *pool,
                      struct origin origin, struct error *error);

// For a cluster that is whole.
bool cluster_size_check(const struct cluster *cluster, struct origin origin, struct error *error);
