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
    CLUSTER_MAX_SLICES = 7,
    CLUSTER_MAX_RESOURCES = 64, // distinct names of custom resources
};

enum sharing_mode { SHARING_NONE, SHARING_TIME_SLICE, SHARING_MPS };

// Zeroed for none. The scheduler reads only `bookable`.
struct sharing {
    enum sharing_mode mode;
    int32_t bookable; // of each device, in ten-thousandths
    double overhead;
};

// A part of a GPU under MIG, which is a device of its own.
struct slice {
    const char *name;
    double part; // of its GPU; the parts of a layout add up to 1
    double speed;
    int64_t memory;
};

struct pool {
    const char *name;
    uint32_t nodes; // counted by cluster_add_node

    // For each node.
    int64_t cpus;
    int64_t memory;
    int32_t gpus;
    int64_t gpu_memory; // of each GPU; 0 if it is never the limit
    struct sharing sharing;
    const struct slice *slices; // into which each GPU is cut; or NULL
    int32_t slice_count;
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

struct totals {
    int64_t cpus, gpus;
};

struct capacity {
    int64_t cpus, gpus; // both in ten-thousandths
    int64_t devices,
        bookable;  // likewise: with each slice as one; and times over, where they are shared
    double memory; // of the nodes that state theirs
    double price_per_hour;
};

void cluster_add_node(struct cluster *cluster, uint32_t pool, const char *name);
struct capacity cluster_capacity(const struct cluster *cluster);
int32_t cluster_most_devices_per_node(const struct cluster *cluster);
bool cluster_has_sharing(const struct cluster *cluster);
void cluster_free(struct cluster *cluster);

static inline const struct pool *cluster_pool_of(const struct cluster *cluster, size_t node)
{
    return &cluster->pools.items[cluster->nodes.items[node].pool];
}

// A node's devices are its GPUs; or under MIG the slices of its first GPU, then of the next.
static inline int32_t pool_devices(const struct pool *pool)
{
    return pool->slices ? pool->gpus * pool->slice_count : pool->gpus;
}

// NULL without MIG.
static inline const struct slice *pool_slice(const struct pool *pool, int32_t device)
{
    return pool->slices ? &pool->slices[device % pool->slice_count] : NULL;
}

static inline int32_t pool_bookable_each(const struct pool *pool)
{
    return pool->sharing.mode == SHARING_NONE ? WHOLE : pool->sharing.bookable;
}

// On one node.
static inline int64_t pool_bookable(const struct pool *pool)
{
    return (int64_t)pool_devices(pool) * pool_bookable_each(pool);
}

// 0 if it is never the limit.
static inline int64_t pool_device_memory(const struct pool *pool, int32_t device)
{
    return pool->slices ? pool_slice(pool, device)->memory : pool->gpu_memory;
}

// Whether the device is of a model that the request allows.
bool pool_device_suits(const struct pool *pool, int32_t device, const struct request *request);

// Whether the pool's labels suit the request, and the model of some device, whatever its size.
bool pool_suits(const struct pool *pool, const struct request *request);
bool pool_has_model(const struct pool *pool, const struct request *request);
