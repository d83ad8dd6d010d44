// What a running job holds on one node. A job with unequal bundles may have several of these there.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct device_alloc {
    int32_t device; // its number on the node
    int32_t amount; // WHOLE for all of it. It can be more where devices are oversubscribed.
};

struct node_alloc {
    uint32_t node;
    uint32_t part; // of the request, as for request_part
    int64_t tasks;
    int64_t cpus;             // for all of those tasks
    int64_t memory;           // for all of those tasks
    const int64_t *resources; // for one task, in the scheduler's own order; or NULL

    // In order of their numbers. Where GPUs are bound to sockets, the list goes on with an entry
    // for each socket, whose amount is the CPUs that are taken there.
    const struct device_alloc *devices;
    uint32_t device_count;
    int16_t gpu_per_device; // what one task takes of each of its devices
    uint8_t socket_count;
    bool opens_node;    // it is no job's, and stands for a boot in a plan; see nodes/nodes.h
    int64_t gpu_memory; // that one task takes on each of its devices
};

_Static_assert(sizeof(struct node_alloc) <= 64,
               "a large cluster's speed is that of its cache lines");
