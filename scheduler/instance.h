// An instance is one stay of a node in a pool that scales: from its launch until its removal. That
// is the time for which it is paid. A node that is launched again is a new instance.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum removal {
    REMOVAL_NONE,    // it is still there
    REMOVAL_IDLE,    // it had no job
    REMOVAL_DRAINED, // the autoscaler evicted its jobs, to run them on other nodes
    REMOVAL_SPOT,    // the provider took it away
    REMOVAL_FAILURE, // it failed at random
    REMOVALS,
};

// Each time is NEVER until it has come.
struct instance {
    uint32_t node;
    bool is_initial; // the cluster began with it, so it did not boot and counts as no launch
    enum removal removal;
    int64_t launched;
    int64_t up;
    int64_t noticed; // of a spot node: from then on it takes no new job
    int64_t removed;
};
