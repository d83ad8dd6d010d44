#include "sim/study/compare_speeds.h"

#include "sim/study/compare_choice.h"

// In per cent of the speed that the scenario gives.
enum { GIVEN_PERCENT = 100, LEAST_PERCENT = 25, MOST_PERCENT = 400, PERCENT_STEP = 5 };

static size_t choose_at(struct comparison *comparison, const char *pool, int64_t percent)
{
    struct speed_error error = {.pool = pool, .percent = percent};
    return comparison_choose(comparison, error, NO_OPTION);
}

// Looks between the given speed and `furthest` per cent of it.
static json_t *search_one_way(struct comparison *comparison, const char *pool, size_t best,
                              int64_t furthest)
{
    json_t *margin = json_object();
    if (choose_at(comparison, pool, furthest) == best) {
        json_put_number(margin, "holds", (double)furthest / GIVEN_PERCENT);
        json_put(margin, "flips", json_null());
        return margin;
    }

    int64_t holds = GIVEN_PERCENT;
    int64_t flips = furthest;
    while (llabs(flips - holds) > PERCENT_STEP) {
        int64_t middle = (holds + flips) / 2 / PERCENT_STEP * PERCENT_STEP;
        if (choose_at(comparison, pool, middle) == best)
            holds = middle;
        else
            flips = middle;
    }

    size_t then_best = choose_at(comparison, pool, flips);
    json_put_number(margin, "holds", (double)holds / GIVEN_PERCENT);
    json_put_number(margin, "flips", (double)flips / GIVEN_PERCENT);
    json_put(margin, "best", json_null());
    if (then_best != NO_OPTION)
        json_put(margin, "best", json_of_text(comparison_option_name(comparison, then_best)));
    return margin;
}

// More nodes of a pool that is there already, and that has the speed 1, rest on no estimate.
static bool has_estimated_speed(const json_t *pool)
{
    double added = figure_in(pool, "hardware[]", "added");
    if (added == 0)
        return false;
    if (added == figure_in(pool, "hardware[]", "nodes"))
        return true;
    return figure_in(pool, "hardware[]", "speed") != 1 ||
           json_object_size(json_object_get(pool, "stream_speeds")) > 0;
}

// A new object with an item of `hardware` for each pool to try, by its name.
static json_t *pools_to_try(const struct comparison *comparison)
{
    json_t *pools = json_object();
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        if (!option_is_within_budget(comparison, option))
            continue;

        size_t index;
        json_t *pool;
        json_array_foreach (json_object_get(comparison_hardware(comparison, option), "hardware"),
                            index, pool)
            if (has_estimated_speed(pool))
                json_object_set(pools, json_text(pool, "pool"), pool);
    }
    return pools;
}

json_t *speed_margins(struct comparison *comparison, size_t best)
{
    json_t *margins = json_array();
    json_t *pools = pools_to_try(comparison);

    const char *key;
    const json_t *pool;
    json_object_foreach (pools, key, pool) {
        // The cache keeps this name, so it must be one that outlives `pools`.
        const char *name = json_text(pool, "pool");
        json_t *margin = json_object();
        json_put(margin, "pool", json_of_text(key));
        json_put(margin, "slower", search_one_way(comparison, name, best, LEAST_PERCENT));
        json_put(margin, "faster", search_one_way(comparison, name, best, MOST_PERCENT));
        json_array_append_new(margins, margin);
    }
    json_decref(pools);
    return margins;
}
