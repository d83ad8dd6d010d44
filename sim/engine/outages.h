// When nodes go down and come back: at random, and at fixed times. Each node's failures come from
// a random stream of its own, seeded by its name, so they are the same under any policy and any
// workload.
#pragma once

#include <gsl/gsl_rng.h>

#include "base/util/heap.h"
#include "sim/engine/schedule.h"

// One reason for a node to be down: a fixed outage, or the whole series of its random failures.
struct outage_timer {
    uint32_t node;
    bool is_random;
    bool is_under_way;  // it is keeping the node down
    int64_t fixed_end;  // of a fixed outage
    uint64_t rng_state; // of random failures
};

// A node is down while any of its timers is under way. Each timer that has a change to come is in
// the heap, so a change costs O(log n). If no node ever goes down, all but `cluster` is zeroed.
struct outages {
    const struct cluster *cluster;
    ARRAY(struct outage_timer) timers;
    struct heap changes;     // of timers, by when each next begins or ends an outage
    uint32_t *under_way;     // by node: how many timers keep it down
    int64_t fixed_under_way; // how many fixed outages are under way, on all nodes
    gsl_rng *generator;
};

// Borrows the cluster.
void outages_init(struct outages *outages, const struct cluster *cluster, uint64_t seed);
void outages_free(struct outages *outages);

// When the next outage begins or ends; NEVER if none will.
static inline int64_t outages_next(const struct outages *outages)
{
    return heap_min_key(&outages->changes);
}

// Plays the next change. False if it leaves its node as it was, because outages overlap.
bool outages_play(struct outages *outages, struct downtime *change);
