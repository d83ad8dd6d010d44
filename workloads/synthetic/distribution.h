// A value that may be drawn afresh for each job: a constant, a weighted choice, or a parametric
// distribution such as the lognormal.
#pragma once

#include "workloads/model/value.h"
#include "workloads/synthetic/rng_streams.h"

enum { MAX_DISTRIBUTION_PARAMETERS = 2 };

// A row of the table in distribution.c.
struct distribution_family;

// A zeroed one is the constant 0.
struct distribution {
    struct value_type type; // of the values that are drawn
    struct origin origin;

    const struct distribution_family *family; // NULL for a constant
    union value constant;

    // Of a parametric distribution. Those that have a unit are in the type's own.
    double parameters[MAX_DISTRIBUTION_PARAMETERS];

    // Of a weighted choice.
    size_t choice_count;
    const union value *choices;
    const double *cumulative_weights;
};

// Reads a plain value, or a map such as {lognormal: {median: 15m, sigma: 1.5}}. The distribution's
// lists live in `arena`, and its texts borrow from the tree.
bool distribution_read(struct distribution *distribution, const struct value_type *type,
                       const struct doc *doc, struct arena *arena, struct error *error);

// Reads what the map has under the type's name. Without that key, the distribution stays as it is.
bool distribution_read_if_given(struct distribution *distribution, const struct value_type *type,
                                const struct doc *map, struct arena *arena, struct error *error);

static inline bool distribution_is_random(const struct distribution *distribution)
{
    return distribution->family != NULL;
}

// A typical draw, for rough estimates: the mean, or else the distribution's first parameter.
// The values must be numbers, not texts.
double distribution_typical(const struct distribution *distribution);

// A distribution with a generator of its own.
struct sampler {
    const struct distribution *distribution;
    gsl_rng *generator; // NULL for a constant
    size_t capped;      // the draws that were too large for their type, and became its maximum
};

// The sampler borrows the distribution, and `rngs` owns its generator. `field` names the generator.
struct sampler sampler_init(const struct distribution *distribution, struct rng_streams *rngs,
                            const char *field);

// The part of sampler_draw for a distribution that is not a constant.
union value sampler_draw_random(struct sampler *sampler);

// Draws the next value, rounded to one that the type allows.
static inline union value sampler_draw(struct sampler *sampler)
{
    if (!sampler->generator)
        return sampler->distribution->constant;
    return sampler_draw_random(sampler);
}
