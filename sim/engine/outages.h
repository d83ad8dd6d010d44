// When nodes drain, go down and come back: at random, and at fixed times. Each node's failures come
// from a random stream of its own, seeded by its name, so they are the same under any policy and
// any workload.
#pragma once

#include <gsl/gsl_rng.h>

#include "base/util/heap.h"
#include "scheduler/cluster.h"

// One reason for a node not to be up: a pool's outage, a node event, or the whole series of the
// node's random failures.
struct outage_timer {
    uint32_t node;
    enum node_state state; // down or draining
    bool is_random;
    bool is_under_way;  // it is keeping the node in that state
    int64_t fixed_end;  // of a fixed outage; NEVER if the node does not come back
    uint64_t rng_state; // of random failures
};

// How many of a node's timers are under way. A node that is both down and draining is down.
struct node_outages {
    uint32_t down;
    uint32_t draining;
};

// Each timer that has a change to come is in the heap, so a change costs O(log n). If every node is
// always up, all but `cluster` is zeroed.
struct outages {
    const struct cluster *cluster;
    ARRAY(struct outage_timer) timers;
    struct heap changes; // of timers, by when each next begins or ends an outage
    struct node_outages *by_node;
    int64_t fixed_to_come;   // how many changes of fixed outages are yet to be played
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

// The two states are the same where outages overlap.
struct node_change {
    uint32_t node;
    enum node_state from;
    enum node_state to;
};

// Plays the next change.
struct node_change outages_play(struct outages *outages);
