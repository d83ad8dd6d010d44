// The idle GPUs, counted by pool and kind of device, and what waiting jobs have yet to claim of
// them. The counts catch up from the log of changed nodes, so no question looks at every node.
//
// Amounts are ten-thousandths of a device. A device is idle as far as it is not booked once, and
// also while its node is down or draining. Absent nodes have no devices here.
#pragma once

#include "scheduler/nodes/nodes.h"

// The like devices of one pool.
struct device_group {
    uint32_t pool;
    uint8_t kind;
    double part; // of a physical GPU, for each device
    int64_t idle;
    int64_t unclaimed; // of the idle ones, in this round
    int64_t bookable;  // what is left to book, on the nodes that are up
};

// A node's part in a group.
struct device_count {
    int64_t idle;
    int64_t bookable;
    int64_t claimed;     // by jobs that name nodes
    uint64_t claimed_in; // the round for which that holds
};

struct idle_gpus {
    const struct nodes *nodes;
    ARRAY(struct device_group) groups;
    size_t *first_groups;        // by pool, with one more for the end
    size_t max_kinds;            // of any pool
    struct device_count *counts; // by node, and then by kind
    int64_t unclaimed;           // of all the groups
    uint64_t as_of;              // a position in the node log
    uint64_t round;              // counts the calls of idle_gpus_begin
};

void idle_gpus_init(struct idle_gpus *gpus, const struct nodes *nodes);
void idle_gpus_free(struct idle_gpus *gpus);

// Begins a round of claims, with all that is idle now unclaimed.
void idle_gpus_begin(struct idle_gpus *gpus);

struct gpu_claim {
    double gpus;   // physical ones, in ten-thousandths
    bool is_whole; // it got all that it asked for
};

// Where a job could run.
struct usable_gpus {
    const uint8_t *kinds; // by pool, as from shape_usable_gpus
    const uint8_t *nodes; // by node, for a job that names or excludes some; else NULL
};

// Takes up to `wanted` of the unclaimed devices that are usable, from the first pool on.
struct gpu_claim idle_gpus_claim(struct idle_gpus *gpus, struct usable_gpus usable, int64_t wanted);

// What can still be booked of the usable devices, whichever nodes the job names.
int64_t idle_gpus_bookable(const struct idle_gpus *gpus, struct usable_gpus usable);

static inline bool device_group_is_usable(const struct device_group *group,
                                          struct usable_gpus usable)
{
    return usable.kinds[group->pool] & (1U << group->kind);
}
