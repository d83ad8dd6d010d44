#include "workloads/synthetic/distribution.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

#include "base/util/numbers.h"

struct curve {
    const char *name;
    const char *parameters[2]; // the first has the field's unit; the second may be missing
    const char *example;
    double (*draw)(const gsl_rng *generator, double first, double second);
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

enum { UNIFORM, CHOICE };
static const struct curve CURVES[] = {
    [UNIFORM] = {"uniform", {"min", "max"}, "{min: 1, max: 5}", gsl_ran_flat},
    [CHOICE] = {"choice", {0}, "{1: 70, 8: 30}", NULL},
    {"exponential", {"mean"}, "{mean: 10m}", draw_exponential},
    {"lognormal", {"median", "sigma"}, "{median: 15m, sigma: 1.5}", draw_lognormal},
    {"weibull", {"scale", "shape"}, "{scale: 1h, shape: 0.7}", gsl_ran_weibull},
    {"pareto", {"min", "shape"}, "{min: 1m, shape: 1.5}", draw_pareto},
};

static bool read_choice(struct distribution *distribution, const struct doc *map,
                        struct arena *arena, struct error *error)
{
    union value *choices = arena_zeroed(arena, map->count, sizeof *choices);
    double *cumulative = arena_zeroed(arena, map->count, sizeof *cumulative);
    double total = 0;
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        double weight = 0;
        if (!value_parse(&distribution->type, item->key, &choices[index], error))
            return failed_in(error, item->origin, distribution->type.name);
        if (!number_read(item->value, "weight", false, &weight, error))
            return false;
        cumulative[index] = total += weight;
    }
    distribution->choice_count = map->count;
    distribution->choices = choices;
    distribution->cumulative_weights = cumulative;
    return total > 0 ||
           fail_at(error, map->origin, "a choice needs a weight above 0, as in {1: 70, 8: 30}");
}

static bool read_parameter(struct distribution *distribution, const struct doc *map, size_t index,
                           struct error *error)
{
    const struct curve *curve = distribution->curve;
    const char *name = curve->parameters[index];
    const struct doc *doc = doc_get(map, name);
    if (!doc)
        return fail_at(error, map->origin, "%s needs `%s`, as in %s", curve->name, name,
                       curve->example);
    bool is_uniform = curve == &CURVES[UNIFORM];
    if (index == 1 && !is_uniform)
        return number_read(doc, name, strcmp(name, "sigma") != 0, &distribution->parameters[1],
                           error);

    // A mean of 1.5 tasks, or of 2.5 GPUs, is fine, though no one job can have that.
    struct value_type type = distribution->type;
    type.is_signed = false;
    bool is_count = type.quantity == QUANTITY_COUNT && !is_uniform;
    if (!is_uniform && (is_count || type.quantity == QUANTITY_GPUS))
        type.quantity = QUANTITY_AMOUNT;
    type.keywords = NULL;
    type.positive = !is_uniform || (type.positive && type.quantity == QUANTITY_COUNT);
    union value value;
    if (!value_read(&type, doc, &value, error))
        return false;
    distribution->parameters[index] = is_count ? in_wholes(value.number) : (double)value.number;
    return true;
}

static bool read_curve(struct distribution *distribution, const struct doc *map,
                       struct error *error)
{
    const struct curve *curve = distribution->curve;
    size_t count = curve->parameters[1] ? 2 : 1;
    if (!doc_check_keys(map, NAMES_OF(curve->parameters, count), "parameter", error))
        return false;
    for (size_t index = 0; index < count; index++)
        if (!read_parameter(distribution, map, index, error))
            return false;
    if (curve == &CURVES[UNIFORM] && distribution->parameters[0] > distribution->parameters[1])
        return fail_at(error, map->origin, "min is above max; swap them");
    return true;
}

bool distribution_read(struct distribution *distribution, const struct value_type *type,
                       const struct doc *doc, struct arena *arena, struct error *error)
{
    *distribution = (struct distribution){.type = *type, .origin = doc->origin};
    if (doc->kind != DOC_MAP)
        return value_read(type, doc, &distribution->constant, error);
    struct names allowed = type->is_text ? NAMES_OF(&CURVES[CHOICE], 1) : NAMES(CURVES);
    if (!doc_check_keys(doc, allowed, "distribution", error))
        return false;
    if (doc->count != 1)
        return fail_at(error, doc->origin, "%s takes a value such as %s, or one distribution",
                       type->name, type->example);
    const struct curve *curve = &CURVES[names_find(NAMES(CURVES), doc->items[0].key)];
    const struct doc *map = doc->items[0].value;
    if (!doc_expect(map, DOC_MAP, curve->name, curve->example, error))
        return false;
    if (curve == &CURVES[CHOICE])
        return read_choice(distribution, map, arena, error);
    distribution->curve = curve;
    return read_curve(distribution, map, error);
}

double distribution_typical(const struct distribution *distribution)
{
    if (distribution->curve == &CURVES[UNIFORM])
        return (distribution->parameters[0] + distribution->parameters[1]) / 2;
    if (distribution->curve)
        return distribution->parameters[0];
    if (!distribution->choice_count)
        return (double)distribution->constant.number;
    double sum = 0;
    double weights = 0;
    for (size_t index = 0; index < distribution->choice_count; index++) {
        double weight = distribution->cumulative_weights[index] - weights;
        sum += weight * (double)distribution->choices[index].number;
        weights += weight;
    }
    return sum / weights;
}

struct sampler sampler_of(const struct distribution *distribution, struct rng_streams *rngs,
                          const char *field)
{
    gsl_rng *generator =
        distribution_is_random(distribution) ? rng_streams_open(rngs, field) : NULL;
    return (struct sampler){.distribution = distribution, .generator = generator};
}

// By inversion rather than gsl_ran_discrete, so that a small change of weight changes few jobs.
static union value draw_choice(const struct distribution *distribution, const gsl_rng *generator)
{
    const double *cumulative = distribution->cumulative_weights;
    size_t low = 0;
    size_t high = distribution->choice_count - 1;
    double drawn = gsl_rng_uniform(generator) * cumulative[high];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (drawn < cumulative[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return distribution->choices[low];
}

// The step of a uniform draw that must give whole things, each as likely as the next; else 0.
static double whole_step(const struct distribution *distribution)
{
    enum quantity quantity = distribution->type.quantity;
    const double *bounds = distribution->parameters;
    if (distribution->curve != &CURVES[UNIFORM])
        return 0;
    if (quantity == QUANTITY_COUNT)
        return 1;
    if ((quantity != QUANTITY_AMOUNT && quantity != QUANTITY_GPUS) || bounds[1] <= WHOLE)
        return 0;
    return fmod(bounds[0], WHOLE) == 0 && fmod(bounds[1], WHOLE) == 0 ? WHOLE : 0;
}

static double grain_of(enum quantity quantity, double drawn)
{
    if (quantity == QUANTITY_GPUS && drawn > WHOLE)
        return WHOLE;
    return quantity == QUANTITY_MEMORY && drawn > MIB ? MIB : 1;
}

union value sampler_draw_random(struct sampler *sampler)
{
    const struct distribution *distribution = sampler->distribution;
    if (!distribution->curve)
        return draw_choice(distribution, sampler->generator);
    const struct value_type *type = &distribution->type;
    double step = whole_step(distribution);
    double drawn = distribution->curve->draw(sampler->generator, distribution->parameters[0],
                                             distribution->parameters[1] + step);
    double grain = step > 0 ? step : grain_of(type->quantity, drawn);
    drawn = floor(drawn / grain + (step > 0 ? 0 : 0.5)) * grain;
    int64_t max = quantity_max(type->quantity);
    if (!(drawn <= (double)max)) {
        sampler->capped++;
        return (union value){max};
    }
    return (union value){max_i64((int64_t)drawn, type->positive)};
}
