#include "sim/study/compare_horizon.h"

#include <math.h>

#include "sim/study/compare_choice.h"
#include "sim/study/compare_growth.h"

// In years. INFINITY for an option that buys nothing.
static double lifetime_of_purchase(const struct comparison *comparison, size_t option)
{
    double shortest = INFINITY;
    size_t index;
    const json_t *pool;
    json_array_foreach (json_object_get(comparison_hardware(comparison, option), "hardware"), index,
                        pool) {
        if (json_number_at(pool, "added") > 0 && json_number_at(pool, "purchase_price") > 0)
            shortest = fmin(shortest, json_number_at(pool, "lifetime") / in_seconds(YEAR));
    }
    return shortest;
}

int64_t comparison_find_horizon(struct comparison *comparison)
{
    if (!comparison_has_growth(comparison))
        return 0;

    bool some_option_scales = false;
    double lasts = INFINITY;
    double lifetime = INFINITY;
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        if (!option_is_within_budget(comparison, option) ||
            option_shortfall(comparison, option, NO_SPEED_ERROR))
            continue;

        some_option_scales |= spending_varies(option_summary(comparison, option, NO_SPEED_ERROR));
        lasts = fmin(lasts, option_figure(comparison, option, NO_SPEED_ERROR, LASTS_FIGURE));
        lifetime = fmin(lifetime, lifetime_of_purchase(comparison, option));
    }

    if (isinf(lifetime))
        lifetime = (double)DEFAULT_LIFETIME / YEAR;
    return some_option_scales ? (int64_t)fmin(lasts, lifetime) : 0;
}

// The search for a lifespan has simulated each whole year. A year costs the mean of its two ends.
static double weight_of_year(const struct comparison *comparison, int64_t year)
{
    bool is_an_end = year == 0 || year == comparison->horizon;
    return (is_an_end ? 0.5 : 1) / (double)comparison->horizon;
}

static struct point_key key_in_year(const struct comparison *comparison, struct point_key key,
                                    int64_t year)
{
    return key_after_growth(comparison->study, key, year * TENTHS_PER_YEAR);
}

double horizon_yearly_cost(struct comparison *comparison, struct point_key key)
{
    double cost = 0;
    for (int64_t year = 0; year <= comparison->horizon; year++) {
        const json_t *summary =
            point_cache_get(&comparison->cache, key_in_year(comparison, key, year));
        cost += weight_of_year(comparison, year) * figure_get(summary, YEARLY_COST_FIGURE);
    }
    return cost;
}

static struct weighted_point term_of_year(const struct comparison *comparison, size_t option,
                                          int64_t year, double sign)
{
    struct point_key key = key_in_year(comparison, option_key(option), year);
    return (struct weighted_point){.index = point_cache_runs_index(&comparison->cache, key),
                                   .weight = sign * weight_of_year(comparison, year)};
}

json_t *horizon_cost_difference(const struct comparison *comparison, size_t option, size_t other)
{
    if (comparison->cache.failed)
        return NULL;

    ARRAY(struct weighted_point) terms = {0};
    for (int64_t year = 0; year <= comparison->horizon; year++) {
        array_push(&terms, term_of_year(comparison, option, year, 1));
        array_push(&terms, term_of_year(comparison, other, year, -1));
    }

    json_t *difference = points_weighted_difference(&comparison->cache.runs, YEARLY_COST_FIGURE,
                                                    terms.items, terms.count);
    array_free(&terms);
    return difference;
}
