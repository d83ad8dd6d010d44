// Random numbers. Each field of each stream has a generator of its own, so changing one field, or
// adding a stream, leaves every other draw as it was.
#pragma once

#include <gsl/gsl_rng.h>
#include <stdint.h>

#include "base/util/array.h"

struct dice {
    uint64_t seed; // of the run, the replication and the stream
    ARRAY(gsl_rng *) generators;
};

struct dice dice_of(uint64_t seed, uint32_t replication, const char *stream);
void dice_free(struct dice *dice);

// A new generator for `field`, which lives as long as `dice`.
gsl_rng *dice_for(struct dice *dice, const char *field);
