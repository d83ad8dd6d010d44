// A description of machines: nodes in order, each belonging to a pool of like nodes.
// A zeroed cluster is empty. It borrows its strings and lists.
#pragma once

#include "base/util/array.h"
#include "scheduler/request.h"

// The memory of a node on which memory is never the limit.
#define MEMORY_UNLIMITED (INT64_C(1) << 62)

enum {
    CLUSTER_MAX_NODES = 1000000,
    CLUSTER_MAX_POOLS = 10000,
    CLUSTER_MAX_GPUS_PER_NODE = 4096,
    CLUSTER_MAX_GPUS = 64000000, // counted as if every node had as many as the largest
    CLUSTER_MAX_KINDS = 8,       // of device on one node
    CLUSTER_MAX_RESOURCES = 64,  // distinct names of custom resources
};

enum sharing_mode { SHARING_NONE, SHARING_TIME_SLICE, SHARING_MPS };

// Zeroed for none. The scheduler never reads `overhead`.
struct sharing {
    enum sharing_mode mode;
    int32_t bookable; // of each device, in ten-thousandths
    double overhead;
    bool ignores_idle; // a device may be shared while another is idle
};

// Where a node's devices are not all alike: a MIG slice, or one of several models.
struct device_kind {
    const char *name;
    double part; // of a physical GPU; those of a node's devices add up to its GPUs
    double speed;
    int64_t memory;
    bool lacks_mps;
};

struct outage {
    uint32_t node; // its place in the pool
    int64_t from, to;
};

// Nodes that are alike in everything. Where partitions, weights or features cut across one kind of
// hardware, several of these share a name: users see one pool, and these are its parts.
struct pool {
    const char *name;
    uint32_t number; // set by cluster_add_pool
    uint32_t nodes;  // counted by cluster_add_node

    // For each node.
    int64_t cpus;
    int64_t memory;
    int32_t gpus;
    int64_t gpu_memory; // of each GPU; 0 if it is never the limit
    struct sharing sharing;
    const struct device_kind *kinds; // NULL where each GPU is one device, and all are alike
    const uint8_t *kind_of;          // by device
    int32_t kind_count, device_count;
    const char *gpu_model;
    const struct resource *resources;
    const struct label *labels;
    double price_per_hour;

    // As Slurm has them; else zeroed.
    int32_t threads; // of a core
    int64_t weight;
    int64_t shards, mps;               // of each GPU
    const char *features, *partitions; // names joined by '|'

    // The scheduler is told of these only as they happen.
    int64_t time_to_failure, repair; // the first is a mean, and 0 for none
    const struct outage *outages;
    size_t outage_count;
};

enum node_state {
    NODE_UP,
    NODE_DRAINING, // its jobs run on, but no new one starts on it
    NODE_DOWN,     // nothing runs on it
};

struct node {
    const char *name;
    uint32_t pool;
};

struct cluster {
    ARRAY(struct pool) pools;
    ARRAY(struct node) nodes;
};

struct cpu_gpu_count {
    int64_t cpus, gpus;
};

struct capacity {
    int64_t cpus, gpus; // both in ten-thousandths
    int64_t devices,
        bookable;  // likewise: with each slice as one; and times over, where they are shared
    double memory; // of the nodes that state theirs
    double price_per_hour;
};

uint32_t cluster_add_pool(struct cluster *cluster, struct pool pool);
void cluster_add_node(struct cluster *cluster, uint32_t pool, const char *name);
struct capacity cluster_capacity(const struct cluster *cluster);
int32_t cluster_max_devices_per_node(const struct cluster *cluster);
bool cluster_has_sharing(const struct cluster *cluster);
bool cluster_has_failures(const struct cluster *cluster);
void cluster_free(struct cluster *cluster);

static inline const struct pool *cluster_pool_of(const struct cluster *cluster, size_t node)
{
    return &cluster->pools.items[cluster->nodes.items[node].pool];
}

static inline int32_t pool_devices(const struct pool *pool)
{
    return pool->kinds ? pool->device_count : pool->gpus;
}

// NULL where all are alike.
static inline const struct device_kind *pool_kind(const struct pool *pool, int32_t device)
{
    return pool->kinds ? &pool->kinds[pool->kind_of[device]] : NULL;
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
    return pool->kinds && pool_kind(pool, device)->memory ? pool_kind(pool, device)->memory
                                                          : pool->gpu_memory;
}

// A bit for each kind of device that the request allows; where all are alike, 1 or 0.
uint8_t pool_kinds_suiting(const struct pool *pool, const struct request *request);
bool pool_device_suits(const struct pool *pool, int32_t device, const struct request *request);

// Whether the pool's labels and partition suit the request, and the model of some device, whatever
// its size.
bool pool_suits(const struct pool *pool, const struct request *request);
bool pool_has_model(const struct pool *pool, const struct request *request);

// What so many tasks take of one node.
struct need {
    int64_t cpus, memory;
    int64_t booked_cpus; // fewer where CPUs are shared
};

// `cpus` and `memory` are those of a task. What could never fit comes out as INT64_MAX.
struct need layout_need(const struct layout *layout, const struct pool *pool, int64_t cpus,
                        int64_t memory, int64_t tasks);

static inline struct need request_need(const struct request *request, const struct pool *pool,
                                       int64_t tasks)
{
    struct need plain;
    if (request->ext || __builtin_mul_overflow(tasks, request->cpus, &plain.cpus) ||
        __builtin_mul_overflow(tasks, request->memory, &plain.memory) || plain.cpus > pool->cpus)
        return layout_need(&request_ext(request)->layout, pool, request->cpus, request->memory,
                           tasks);
    plain.booked_cpus = plain.cpus;
    return plain;
}
