// Random numbers. Each field of each stream has a generator of its own, so changing one field, or
// adding a stream, leaves every other draw as it was.
#pragma once

#include <gsl/gsl_rng.h>
#include <stdint.h>

#include "base/util/array.h"

struct rng_streams {
    uint64_t seed; // of the run, the replication and the stream
    ARRAY(gsl_rng *) generators;
};

struct rng_streams rng_streams_init(uint64_t seed, uint32_t replication, const char *stream);
void rng_streams_free(struct rng_streams *rngs);

// A new generator for `field`, which lives as long as `dice`.
gsl_rng *rng_streams_open(struct rng_streams *rngs, const char *field);
