// When nodes go down and come back: at random, and at fixed times. Each node's failures come from
// a stream of its own, by its name, so they are the same under any policy and any workload.
#pragma once

#include <gsl/gsl_rng.h>

#include "base/util/heap.h"
#include "sim/engine/schedule.h"

// Zeroed where no node ever goes down.
struct outages {
    const struct cluster *cluster;
    struct heap changes; // of spells
    ARRAY(struct spell {
        uint32_t node;
        bool is_on;
        int64_t end;    // of a fixed one; NEVER for a node's random failures
        uint64_t state; // of those
    }) spells;
    uint32_t *depths; // by node: the spells that keep it down
    int64_t fixed_on;
    gsl_rng *generator;
};

void outages_init(struct outages *outages, const struct cluster *cluster, uint64_t seed);
void outages_free(struct outages *outages);

static inline int64_t outages_next(const struct outages *outages)
{
    return heap_min_key(&outages->changes);
}

// Plays the next change. False if it leaves its node as it was.
bool outages_play(struct outages *outages, struct downtime *change);
