// To add a parametric distribution, give it a row in FAMILIES. GSL does the drawing.
#include "workloads/synthetic/distribution.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/util/numbers.h"

struct distribution_family {
    const char *name;
    const char *example;

    // The first parameter has the unit of the values. The second is a plain number, except that of
    // the uniform distribution, and its name is NULL if there is none.
    const char *parameters[MAX_DISTRIBUTION_PARAMETERS];
    bool second_may_be_zero;

    double (*draw)(const gsl_rng *generator, double first, double second); // NULL for a choice
};

static double draw_exponential(const gsl_rng *generator, double mean, double unused)
{
    (void)unused;
    return gsl_ran_exponential(generator, mean);
}

static double draw_lognormal(const gsl_rng *generator, double median, double sigma)
{
    return median * exp(gsl_ran_gaussian_ziggurat(generator, sigma));
}

static double draw_pareto(const gsl_rng *generator, double min, double shape)
{
    return gsl_ran_pareto(generator, shape, min);
}

// The rows that need code of their own.
enum { FAMILY_UNIFORM, FAMILY_CHOICE };

static const struct distribution_family FAMILIES[] = {
    [FAMILY_UNIFORM] = {"uniform", .example = "{min: 1, max: 5}", .parameters = {"min", "max"},
                        .draw = gsl_ran_flat},
    [FAMILY_CHOICE] = {"choice", .example = "{1: 70, 8: 30}"},
    {"exponential", .example = "{mean: 10m}", .parameters = {"mean"}, .draw = draw_exponential},
    {"lognormal", .example = "{median: 15m, sigma: 1.5}", .parameters = {"median", "sigma"},
     .second_may_be_zero = true, .draw = draw_lognormal},
    {"weibull", .example = "{scale: 1h, shape: 0.7}", .parameters = {"scale", "shape"},
     .draw = gsl_ran_weibull},
    {"pareto", .example = "{min: 1m, shape: 1.5}", .parameters = {"min", "shape"},
     .draw = draw_pareto},
};

static bool is_uniform(const struct distribution *distribution)
{
    return distribution->family == &FAMILIES[FAMILY_UNIFORM];
}

static bool is_choice(const struct distribution *distribution)
{
    return distribution->family == &FAMILIES[FAMILY_CHOICE];
}

// Reading.

// The map's keys are the values, and its values their weights.
static bool read_choice(struct distribution *distribution, const struct doc *map,
                        struct arena *arena, struct error *error)
{
    union value *choices = arena_zeroed(arena, map->count, sizeof *choices);
    double *cumulative_weights = arena_zeroed(arena, map->count, sizeof *cumulative_weights);

    double total = 0;
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        if (!value_parse(&distribution->type, item->key, &choices[index], error))
            return failed_in(error, item->origin, distribution->type.name);

        double weight;
        if (!number_read(item->value, "weight", false, &weight, error))
            return false;
        total += weight;
        cumulative_weights[index] = total;
    }
    if (total <= 0)
        return fail_at(error, map->origin, "a choice needs a weight above 0, as in {1: 70, 8: 30}");

    distribution->choice_count = map->count;
    distribution->choices = choices;
    distribution->cumulative_weights = cumulative_weights;
    return true;
}

// A parameter is written like one of the distribution's values, but it is never negative or a word.
static struct value_type parameter_type(const struct distribution *distribution)
{
    struct value_type type = distribution->type;
    type.is_signed = false;
    type.keywords = NULL;
    return type;
}

// Reads a bound of a uniform distribution.
static bool read_bound(const struct distribution *distribution, const struct doc *doc,
                       double *bound, struct error *error)
{
    // Even where a value must be above 0, a bound of 0 makes sense, except for a count.
    struct value_type type = parameter_type(distribution);
    if (type.quantity != QUANTITY_COUNT)
        type.positive = false;

    union value value;
    if (!value_read(&type, doc, &value, error))
        return false;
    *bound = (double)value.number;
    return true;
}

// Reads the parameter that sets a distribution's scale, such as its mean or its median.
static bool read_scale(const struct distribution *distribution, const struct doc *doc,
                       double *scale, struct error *error)
{
    struct value_type type = parameter_type(distribution);
    type.positive = true;

    // A mean of 1.5 tasks, or of 2.5 GPUs, is fine, though no one job can have that.
    bool is_count = type.quantity == QUANTITY_COUNT;
    if (is_count || type.quantity == QUANTITY_GPUS)
        type.quantity = QUANTITY_AMOUNT;

    union value value;
    if (!value_read(&type, doc, &value, error))
        return false;

    // An amount is in ten-thousandths, and a count is not.
    if (is_count)
        *scale = in_wholes(value.number);
    else
        *scale = (double)value.number;
    return true;
}

static bool read_parameter(struct distribution *distribution, const struct doc *map, size_t index,
                           struct error *error)
{
    const struct distribution_family *family = distribution->family;
    const char *name = family->parameters[index];
    const struct doc *doc = doc_get(map, name);
    if (!doc)
        return fail_at(error, map->origin, "%s needs `%s`, as in %s", family->name, name,
                       family->example);

    double *parameter = &distribution->parameters[index];
    if (is_uniform(distribution))
        return read_bound(distribution, doc, parameter, error);
    if (index == 0)
        return read_scale(distribution, doc, parameter, error);
    return number_read(doc, name, !family->second_may_be_zero, parameter, error);
}

static bool read_parameters(struct distribution *distribution, const struct doc *map,
                            struct error *error)
{
    const struct distribution_family *family = distribution->family;
    size_t count = family->parameters[1] ? 2 : 1;
    if (!doc_check_keys(map, NAMES_OF(family->parameters, count), "parameter", error))
        return false;

    for (size_t index = 0; index < count; index++)
        if (!read_parameter(distribution, map, index, error))
            return false;

    if (is_uniform(distribution) && distribution->parameters[0] > distribution->parameters[1])
        return fail_at(error, map->origin, "min is above max; swap them");
    return true;
}

bool distribution_read(struct distribution *distribution, const struct value_type *type,
                       const struct doc *doc, struct arena *arena, struct error *error)
{
    *distribution = (struct distribution){.type = *type, .origin = doc->origin};
    if (doc->kind != DOC_MAP)
        return value_read(type, doc, &distribution->constant, error);

    // Texts can only be chosen from a list.
    struct names allowed = NAMES(FAMILIES);
    if (type->is_text)
        allowed = NAMES_OF(&FAMILIES[FAMILY_CHOICE], 1);
    if (!doc_check_keys(doc, allowed, "distribution", error))
        return false;
    if (doc->count != 1)
        return fail_at(error, doc->origin, "%s takes a value such as %s, or one distribution",
                       type->name, type->example);

    const struct doc_item *item = &doc->items[0];
    const struct distribution_family *family = &FAMILIES[names_find(NAMES(FAMILIES), item->key)];
    if (!doc_expect(item->value, DOC_MAP, family->name, family->example, error))
        return false;

    distribution->family = family;
    if (is_choice(distribution))
        return read_choice(distribution, item->value, arena, error);
    return read_parameters(distribution, item->value, error);
}

bool distribution_read_if_given(struct distribution *distribution, const struct value_type *type,
                                const struct doc *map, struct arena *arena, struct error *error)
{
    const struct doc *doc = doc_get(map, type->name);
    if (!doc)
        return true;
    return distribution_read(distribution, type, doc, arena, error);
}

static double mean_of_choice(const struct distribution *distribution)
{
    double weighted_sum = 0;
    double total_weight = 0;
    for (size_t index = 0; index < distribution->choice_count; index++) {
        double weight = distribution->cumulative_weights[index] - total_weight;
        weighted_sum += weight * (double)distribution->choices[index].number;
        total_weight += weight;
    }
    return weighted_sum / total_weight;
}

double distribution_typical(const struct distribution *distribution)
{
    if (!distribution_is_random(distribution))
        return (double)distribution->constant.number;
    if (is_choice(distribution))
        return mean_of_choice(distribution);
    if (is_uniform(distribution))
        return (distribution->parameters[0] + distribution->parameters[1]) / 2;
    return distribution->parameters[0];
}

// Drawing.

struct sampler sampler_init(const struct distribution *distribution, struct rng_streams *rngs,
                            const char *field)
{
    struct sampler sampler = {.distribution = distribution};
    if (distribution_is_random(distribution))
        sampler.generator = rng_streams_open(rngs, field);
    return sampler;
}

// This inverts the cumulative weights by bisection. gsl_ran_discrete would be quicker, but then a
// small change to one weight could change the draws of many jobs.
static union value draw_choice(const struct distribution *distribution, const gsl_rng *generator)
{
    const double *cumulative_weights = distribution->cumulative_weights;
    size_t low = 0;
    size_t high = distribution->choice_count - 1;
    double drawn = gsl_rng_uniform(generator) * cumulative_weights[high];

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (drawn < cumulative_weights[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return distribution->choices[low];
}

// A uniform distribution is discrete if it is of a count, or of CPUs or GPUs between whole bounds
// that reach beyond 1. Returns the step between its values, or 0 for any other distribution.
static double discrete_step(const struct distribution *distribution)
{
    if (!is_uniform(distribution))
        return 0;

    enum quantity quantity = distribution->type.quantity;
    if (quantity == QUANTITY_COUNT)
        return 1;
    if (quantity != QUANTITY_AMOUNT && quantity != QUANTITY_GPUS)
        return 0;

    double min = distribution->parameters[0];
    double max = distribution->parameters[1];
    if (max > WHOLE && fmod(min, WHOLE) == 0 && fmod(max, WHOLE) == 0)
        return WHOLE;
    return 0;
}

// What a draw is rounded to a multiple of. A job has either a fraction of one GPU, or whole GPUs.
static double granularity(enum quantity quantity, double drawn)
{
    if (quantity == QUANTITY_GPUS && drawn > WHOLE)
        return WHOLE;
    if (quantity == QUANTITY_MEMORY && drawn > MIB)
        return MIB;
    return 1;
}

static double draw_rounded(const struct distribution *distribution, const gsl_rng *generator)
{
    const double *parameters = distribution->parameters;

    // Rounding to the nearest step would make the two bounds half as likely as the other values.
    // So this draws up to one step beyond the maximum, and rounds down.
    double step = discrete_step(distribution);
    if (step > 0) {
        double drawn = gsl_ran_flat(generator, parameters[0], parameters[1] + step);
        return floor(drawn / step) * step;
    }

    double drawn = distribution->family->draw(generator, parameters[0], parameters[1]);
    double unit = granularity(distribution->type.quantity, drawn);
    return floor(drawn / unit + 0.5) * unit;
}

union value sampler_draw_random(struct sampler *sampler)
{
    const struct distribution *distribution = sampler->distribution;
    if (is_choice(distribution))
        return draw_choice(distribution, sampler->generator);

    double drawn = draw_rounded(distribution, sampler->generator);
    int64_t max = quantity_max(distribution->type.quantity);
    if (isnan(drawn) || drawn > (double)max) {
        sampler->capped++;
        return (union value){.number = max};
    }

    int64_t min = distribution->type.positive ? 1 : 0;
    return (union value){.number = max_i64((int64_t)drawn, min)};
}
