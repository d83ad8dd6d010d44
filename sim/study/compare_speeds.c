#include "sim/study/compare_speeds.h"

#include "sim/study/compare_choice.h"
#include "sim/study/compare_hardware.h"

// In per cent of the speed that the scenario gives.
enum { GIVEN_PERCENT = 100, LEAST_PERCENT = 25, MOST_PERCENT = 400, PERCENT_STEP = 5 };

static size_t choose_at(struct comparison *comparison, struct speed_error error, int64_t percent)
{
    error.percent = percent;
    return comparison_choose(comparison, error, NO_OPTION);
}

// Looks between the given speed and `furthest` per cent of it.
static json_t *search_one_way(struct comparison *comparison, struct speed_error error, size_t best,
                              int64_t furthest)
{
    json_t *margin = json_object();
    if (choose_at(comparison, error, furthest) == best) {
        json_put_number(margin, "holds", (double)furthest / GIVEN_PERCENT);
        json_put(margin, "flips", json_null());
        return margin;
    }

    int64_t holds = GIVEN_PERCENT;
    int64_t flips = furthest;
    while (llabs(flips - holds) > PERCENT_STEP) {
        int64_t middle = (holds + flips) / 2 / PERCENT_STEP * PERCENT_STEP;
        if (choose_at(comparison, error, middle) == best)
            holds = middle;
        else
            flips = middle;
    }

    size_t then_best = choose_at(comparison, error, flips);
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

static bool is_to_try(const struct comparison *comparison, size_t option, const json_t *pool)
{
    return option_is_within_budget(comparison, option) && has_estimated_speed(pool);
}

static bool was_tried_before(const struct comparison *comparison, size_t option, const json_t *pool)
{
    for (size_t earlier = 0; earlier < option; earlier++) {
        const json_t *other =
            hardware_find_pool(comparison_hardware(comparison, earlier), json_text(pool, "pool"));
        if (hardware_shares_speed(other, pool) && is_to_try(comparison, earlier, other))
            return true;
    }
    return false;
}

static json_t *margin_of_pool(struct comparison *comparison, size_t option, const json_t *pool,
                              size_t best)
{
    struct speed_error error = {.pool = json_text(pool, "pool"), .point = option};
    json_t *margin = json_object();
    json_put(margin, "pool", json_of_text(error.pool));
    json_put(margin, "option", json_of_text(comparison_option_name(comparison, option)));
    json_put(margin, "slower", search_one_way(comparison, error, best, LEAST_PERCENT));
    json_put(margin, "faster", search_one_way(comparison, error, best, MOST_PERCENT));
    return margin;
}

json_t *speed_margins(struct comparison *comparison, size_t best)
{
    json_t *margins = json_array();
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        const json_t *pools = json_object_get(comparison_hardware(comparison, option), "hardware");
        size_t index;
        const json_t *pool;
        json_array_foreach (pools, index, pool)
            if (is_to_try(comparison, option, pool) && !was_tried_before(comparison, option, pool))
                json_array_append_new(margins, margin_of_pool(comparison, option, pool, best));
    }
    return margins;
}
