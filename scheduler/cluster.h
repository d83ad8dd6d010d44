// A description of machines: nodes in order, each belonging to a pool of like nodes. It never
// changes while a scheduler uses it. A zeroed cluster is empty. It borrows its texts and lists.
#pragma once

#include "base/util/array.h"
#include "scheduler/request.h"
#include "scheduler/reservation.h"

// The memory of a node on which memory is never the limit.
#define MEMORY_UNLIMITED (INT64_C(1) << 62)

#define DEFAULT_LIFETIME (5 * YEAR)

enum {
    CLUSTER_MAX_NODES = 1000000,
    CLUSTER_MAX_POOLS = 10000,
    CLUSTER_MAX_GPUS_PER_NODE = 4096,
    CLUSTER_MAX_GPUS = 64000000, // counted as if every node had as many as the largest
    CLUSTER_MAX_KINDS = 8,       // of device on one node
    CLUSTER_MAX_SOCKETS = 8,     // on one node, where GPUs are bound to them
    CLUSTER_MAX_RESOURCES = 64,  // distinct names of custom resources
};

_Static_assert(CLUSTER_MAX_KINDS <= 8, "a set of kinds of device is a uint8_t");

enum sharing_mode { SHARING_NONE, SHARING_TIME_SLICE, SHARING_MPS };

// How jobs share a pool's devices. Zeroed if they do not.
struct sharing {
    enum sharing_mode mode;
    int32_t bookable;  // of each device; more than WHOLE where it is oversubscribed
    double overhead;   // for the simulator; the scheduler never reads it
    bool ignores_idle; // a device may be shared while another is idle
};

// A device is what a task is given: a GPU, or a MIG slice of one. Where a node's devices are not
// all alike, each is of some kind.
struct device_kind {
    const char *name;
    double part;    // of a physical GPU; those of a node's devices add up to its GPUs
    double speed;   // against a whole GPU
    int64_t memory; // 0 for the pool's `gpu_memory`
    bool lacks_mps;
};

// A time for which one node is down.
struct outage {
    uint32_t node; // its place in the pool
    int64_t from;
    int64_t to;
};

struct distribution;

// The `idle` of a pool that leaves it to the autoscaler's rule.
#define IDLE_BY_RULE (-1)

// How a pool grows and shrinks. The pool's `nodes` are the most that it may have. Zeroed for a pool
// whose nodes are always there.
struct autoscale {
    bool is_on;
    uint32_t min; // the pool starts with its first so many nodes
    int64_t idle; // a node without jobs is removed after so long; or NEVER, or IDLE_BY_RULE

    int64_t boot;                          // from a node's launch until it is up: the typical time
    const struct distribution *boot_draws; // for the drivers; NULL if every boot takes that time
};

// How the provider takes a pool's nodes away. Zeroed if it does not. Such a pool has `autoscale`
// on, even if its size is fixed, so that its nodes are replaced.
struct spot {
    int64_t mean_lifetime; // from when a node is up
    int64_t notice;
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
    int32_t gpus;       // physical ones
    int64_t gpu_memory; // of each GPU; 0 if it is never the limit
    const char *gpu_model;
    const char *accepts; // other GPU models whose jobs it takes, joined by '|'; or NULL
    struct sharing sharing;
    const struct resource *resources;
    const struct label *labels;
    int64_t speed;       // see speed.h; 0 for 1
    int64_t speed_error; // in millionths: a factor on every speed here, a job's own too; 0 for 1

    // What each node costs; see pool_hourly_price.
    double price_per_hour;
    double purchase_price;
    int64_t lifetime; // over which the purchase is written off; 0 for DEFAULT_LIFETIME

    struct autoscale autoscale;
    struct spot spot;

    // Zeroed where each GPU is one device, and all are alike.
    const struct device_kind *kinds;
    int32_t kind_count;
    const uint8_t *kind_of; // by device: an index into `kinds`
    int32_t device_count;

    // Zeroed unless GPUs are bound to sockets. The CPUs are divided evenly among those.
    int32_t sockets;
    const uint8_t *socket_of; // by device

    // As Kubernetes has them; else zeroed.
    const char *taints; // see taints.h
    int64_t pods;       // the most tasks that one node runs; 0 for any number

    // As Slurm has them; else zeroed.
    int32_t threads; // of a core
    int64_t weight;
    int64_t shards;         // of each GPU
    int64_t mps;            // of each GPU
    const char *features;   // names joined by '|'
    const char *partitions; // names joined by '|'

    // For the simulator. The scheduler is told of failures only as they happen.
    int64_t time_to_failure; // a mean for one node; 0 if none fails
    int64_t repair;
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
    uint32_t leaf; // the switch that it is on, if the cluster has any; NO_INDEX if it is on none
};

// A rack is a leaf switch. A job runs only on nodes that have some switch above them all.
struct network_switch {
    const char *name;
    uint32_t parent; // NO_INDEX at the top of a tree
};

// A time for which a node was, or will be, down or draining. The scheduler is not told in advance.
struct node_event {
    const char *node; // one that the cluster lacks is passed over
    enum node_state state;
    int64_t from;
    int64_t to; // NEVER if the node does not come back
};

struct cluster {
    ARRAY(struct pool) pools;
    ARRAY(struct node) nodes;

    const struct network_switch *switches; // none if the topology is not known
    size_t switch_count;
    const struct resource *licences; // that all nodes share; or NULL
    const struct reservation *reservations;
    size_t reservation_count;
    const struct node_event *node_events;
    size_t node_event_count;

    // The most nodes that the pools which scale may have together, as Ray's `max_workers`; or 0.
    uint32_t max_scaled_nodes;

    // Nodes of those pools that are up at the start, as in a snapshot. They count towards `min`.
    const uint32_t *initial_nodes;
    size_t initial_node_count;
};

// In ten-thousandths.
struct cpu_gpu_count {
    int64_t cpus;
    int64_t gpus;
};

// A whole cluster's. The counts are in ten-thousandths.
struct capacity {
    int64_t cpus;
    int64_t gpus;     // physical ones
    int64_t devices;  // with each MIG slice as one
    int64_t bookable; // the devices, several times over where they are oversubscribed
    double memory;    // of the nodes that state theirs
    double price_per_hour;
};

// Returns the pool's number. It has no nodes at first.
uint32_t cluster_add_pool(struct cluster *cluster, struct pool pool);
void cluster_add_node(struct cluster *cluster, uint32_t pool, const char *name);
void cluster_free(struct cluster *cluster);

struct capacity cluster_capacity(const struct cluster *cluster);
int32_t cluster_max_devices_per_node(const struct cluster *cluster);
bool cluster_has_sharing(const struct cluster *cluster);
bool cluster_has_failures(const struct cluster *cluster);
bool cluster_scales(const struct cluster *cluster);
bool cluster_has_taints(const struct cluster *cluster);

// NULL if there is none of that name.
const struct reservation *cluster_reservation(const struct cluster *cluster, const char *name);

// Sets `is_reserved`, by node, for the nodes of the reservation. It leaves the others as they are.
void cluster_mark_reserved(const struct cluster *cluster, const struct reservation *reservation,
                           uint8_t *is_reserved);

static inline const struct pool *cluster_pool_of(const struct cluster *cluster, size_t node)
{
    return &cluster->pools.items[cluster->nodes.items[node].pool];
}

// What one node costs for an hour: its `price_per_hour`, and that hour's part of its purchase.
double pool_hourly_price(const struct pool *pool);

// The devices of one node.
static inline int32_t pool_devices(const struct pool *pool)
{
    if (pool->kinds)
        return pool->device_count;
    return pool->gpus;
}

// NULL where all devices are alike.
static inline const struct device_kind *pool_kind(const struct pool *pool, int32_t device)
{
    if (!pool->kinds)
        return NULL;
    return &pool->kinds[pool->kind_of[device]];
}

// What can be booked of one device.
static inline int32_t pool_bookable_each(const struct pool *pool)
{
    if (pool->sharing.mode == SHARING_NONE)
        return WHOLE;
    return pool->sharing.bookable;
}

// What can be booked of all the devices of one node.
static inline int64_t pool_bookable(const struct pool *pool)
{
    return (int64_t)pool_devices(pool) * pool_bookable_each(pool);
}

// 0 if it is never the limit.
static inline int64_t pool_device_memory(const struct pool *pool, int32_t device)
{
    const struct device_kind *kind = pool_kind(pool, device);
    if (kind && kind->memory)
        return kind->memory;
    return pool->gpu_memory;
}

// Whether a pool suits a request, whatever their sizes.

// Whether devices of this kind, which may be NULL, stand in for one of these models through the
// pool's `accepts`. The models are joined by '|'.
bool pool_accepts(const struct pool *pool, const struct device_kind *kind, const char *models);

// A bit for each kind of device that the request allows. Where all are alike, it is 1 or 0.
uint8_t pool_kinds_suiting(const struct pool *pool, const struct request *request);
bool pool_device_suits(const struct pool *pool, int32_t device, const struct request *request);
bool pool_has_model(const struct pool *pool, const struct request *request);

// By its labels, its taints, its partition, and the model of some device.
bool pool_suits(const struct pool *pool, const struct request *request);
bool pool_suits_some_part(const struct pool *pool, const struct request *request);

// What some tasks take of one node. What could never fit comes out as INT64_MAX.
struct node_need {
    int64_t cpus;
    int64_t memory;
    int64_t booked_cpus; // fewer than `cpus` where several jobs may be given one CPU
};

// `cpus` and `memory` are those of one task.
struct node_need layout_need(const struct layout *layout, const struct pool *pool, int64_t cpus,
                             int64_t memory, int64_t tasks);

static inline struct node_need request_need(const struct request *request, const struct pool *pool,
                                            int64_t tasks)
{
    return layout_need(&request_ext(request)->layout, pool, request->cpus, request->memory, tasks);
}
