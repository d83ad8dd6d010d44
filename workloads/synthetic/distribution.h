// A value that may be drawn afresh for each job: a constant, a weighted choice, or a curve.
#pragma once

#include "workloads/model/value.h"
#include "workloads/synthetic/rng_streams.h"

struct curve;

// A zeroed one is the constant 0.
struct distribution {
    struct value_type type;
    struct origin origin;
    union value constant;

    const struct curve *curve;
    double parameters[2]; // those with a unit are in the type's own

    size_t choice_count;
    const union value *choices;
    const double *cumulative_weights;
};

// It lives in `arena` and borrows from the tree.
bool distribution_read(struct distribution *distribution, const struct value_type *type,
                       const struct doc *doc, struct arena *arena, struct error *error);

static inline bool distribution_is_random(const struct distribution *distribution)
{
    return distribution->curve || distribution->choice_count;
}

// A middling draw, for estimates. Not for text.
double distribution_typical(const struct distribution *distribution);

// A distribution with its own generator.
struct sampler {
    const struct distribution *distribution;
    gsl_rng *generator; // NULL for a constant
    size_t capped;      // draws that were too large for their type, and were cut
};

struct sampler sampler_of(const struct distribution *distribution, struct rng_streams *rngs,
                          const char *field);
union value sampler_draw_random(struct sampler *sampler);

static inline union value sampler_draw(struct sampler *sampler)
{
    return sampler->generator ? sampler_draw_random(sampler) : sampler->distribution->constant;
}
