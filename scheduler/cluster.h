// A description of machines: nodes in order, each belonging to a pool of like nodes.
// A zeroed cluster is empty. It borrows its strings and lists.
#pragma once

#include "base/array.h"
#include "scheduler/request.h"

// The memory of a node on which memory is never the limit.
#define MEMORY_UNLIMITED (INT64_C(1) << 62)

enum {
    CLUSTER_MAX_NODES = 1000000,
    CLUSTER_MAX_GPUS_PER_NODE = 4096,
    CLUSTER_MAX_GPUS = 64000000, // counted as if every node had as many as the largest
    CLUSTER_MAX_RESOURCES = 64,  // distinct names of custom resources
};

struct pool {
    const char *name;
    uint32_t nodes; // counted by cluster_add_node

    // For each node.
    int64_t cpus;
    int64_t memory;
    int32_t gpus; // devices
    const char *gpu_model;
    const struct resource *resources;
    const struct label *labels;
    double price_per_hour;
};

struct node {
    const char *name;
    uint32_t pool;
};

struct cluster {
    ARRAY(struct pool) pools;
    ARRAY(struct node) nodes;
};

struct capacity {
    int64_t cpus, gpus; // both in ten-thousandths
    double memory;      // of the nodes that state theirs
    double price_per_hour;
};

void cluster_add_node(struct cluster *cluster, uint32_t pool, const char *name);
struct capacity cluster_capacity(const struct cluster *cluster);
int32_t cluster_most_gpus_per_node(const struct cluster *cluster);
void cluster_free(struct cluster *cluster);

static inline const struct pool *cluster_pool_of(const struct cluster *cluster, size_t node)
{
    return &cluster->pools.items[cluster->nodes.items[node].pool];
}

// Whether the pool's GPU model and labels suit the request, whatever its size.
bool pool_suits(const struct pool *pool, const struct request *request);
