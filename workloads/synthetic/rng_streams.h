// Independent streams of random numbers. Each field of each stream of jobs has a generator of its
// own, seeded from their names. So changing one field, or adding a stream of jobs, leaves every
// other draw as it was, and two scenarios can be compared on common random numbers.
#pragma once

#include <gsl/gsl_rng.h>
#include <stdint.h>

#include "base/util/array.h"

// The generators of one stream of jobs, in one replication.
struct rng_streams {
    uint64_t seed; // a hash of the scenario's seed, the replication and the stream's name
    ARRAY(gsl_rng *) generators;
};

// `stream` is the name of the stream of jobs. The caller must call rng_streams_free.
struct rng_streams rng_streams_init(uint64_t seed, uint32_t replication, const char *stream);
void rng_streams_free(struct rng_streams *rngs);

// Returns a new generator for `field`, which `rngs` owns. Opening the same field again gives
// another generator of the same numbers.
gsl_rng *rng_streams_open(struct rng_streams *rngs, const char *field);
