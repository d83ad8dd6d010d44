// What a running job holds on one node. One with unequal bundles may have several there.
#pragma once

#include <stdint.h>

struct device_alloc {
    int32_t device; // its number on the node
    int32_t amount; // WHOLE for all of it; more where the device is shared
};

struct node_alloc {
    uint32_t node;
    uint32_t share_count;
    int64_t tasks;
    int64_t cpus, memory; // for all of its tasks there
    int64_t gpu_memory;   // for each `piece` of a share
    int32_t piece;
    uint32_t part;                     // of the request, as for request_part
    const struct device_alloc *shares; // in order of device
    const int64_t *resources;          // for one task, in the scheduler's own order; or NULL
};
