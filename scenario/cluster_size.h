// Keeps a cluster within the sizes that the scheduler takes, while a reader adds to it.
#pragma once

#include "base/error.h"
#include "scheduler/cluster.h"

// Zeroed for an empty cluster.
struct cluster_size {
    int64_t nodes, most_gpus;
    double cpus;
};

// Counts `nodes` more nodes, each with these GPUs and ten-thousandths of CPUs.
bool cluster_size_add(struct cluster_size *size, int64_t nodes, int64_t gpus, int64_t cpus,
                      struct origin origin, struct error *error);
