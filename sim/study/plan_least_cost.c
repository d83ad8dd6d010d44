#include "sim/study/plan_least_cost.h"

#include <math.h>

#include "base/metrics/summary.h"
#include "sim/study/spending.h"

// A value that costs at most so much more than the answer is nearly as cheap.
#define COST_TOLERANCE 0.02

// A smaller saving is no reason for a higher setting than the goals need.
#define NEGLIGIBLE_SAVING 0.01

enum { SCAN_STEPS = 8 };

bool plan_line_rents(struct plan_grid *grid, size_t line)
{
    const json_t *top = plan_grid_summary(grid, line, grid->top, SEARCH_SEEDS);
    return spending_varies(top) && figure_get(top, "cluster.price_per_hour") > 0 &&
           key_keeps_jobs(plan_grid_searched_key(grid));
}

static double cost_at(struct plan_grid *grid, size_t line, size_t value)
{
    return figure_get(plan_grid_summary(grid, line, value, SEARCH_SEEDS), YEARLY_COST_FIGURE);
}

// Tries values from `low` to `high`, `step` apart, and returns the cheapest good one of them and
// `best`. Among equals that is the lowest.
static size_t scan(struct plan_grid *grid, size_t line, size_t low, size_t high, size_t step,
                   size_t best)
{
    ARRAY(struct point_key) keys = {0};
    for (size_t value = low; value < high + step; value += step)
        array_push(&keys, plan_grid_key(grid, line, value < high ? value : high));
    point_cache_fetch(&grid->cache, keys.items, keys.count);

    for (size_t index = 0; index < keys.count; index++) {
        size_t value =
            study_value_index(grid->study, keys.items[index].point, grid->study->main_axis);
        double cost = cost_at(grid, line, value);
        double best_cost = cost_at(grid, line, best);
        bool is_cheaper = cost < best_cost || (cost == best_cost && value < best);
        if (is_cheaper && plan_point_is_confirmed(grid, line, value))
            best = value;
    }
    array_free(&keys);
    return best;
}

static size_t value_below(size_t value, size_t distance)
{
    return value > distance ? value - distance : 0;
}

static size_t value_above(const struct plan_grid *grid, size_t value, size_t distance)
{
    return value + distance < grid->top ? value + distance : grid->top;
}

// Scans the whole line, and then ever more finely around the best value so far. Unlike a bisection,
// this is not led astray by noise between neighbours.
static size_t find_cheapest_value(struct plan_grid *grid, size_t line, size_t best)
{
    size_t low = 0;
    size_t high = grid->top;
    while (high - low > SCAN_STEPS) {
        size_t step = (high - low + SCAN_STEPS - 1) / SCAN_STEPS;
        best = scan(grid, line, low, high, step, best);
        low = value_below(best, step);
        high = value_above(grid, best, step);
    }
    best = scan(grid, line, low, high, 1, best);

    size_t centre;
    do {
        centre = best;
        best = scan(grid, line, value_below(centre, PLAN_NEIGHBOURS),
                    value_above(grid, centre, PLAN_NEIGHBOURS), 1, centre);
    } while (best != centre);
    return best;
}

static bool costs_are_within_noise(struct plan_grid *grid, size_t line, size_t value, size_t other)
{
    json_t *differences = point_cache_differences(&grid->cache, plan_grid_key(grid, line, value),
                                                  plan_grid_key(grid, line, other));
    bool is_within_noise = json_is_true(json_find(differences, YEARLY_COST_FIGURE ".within_noise"));
    json_decref(differences);
    return is_within_noise;
}

void plan_seek_least_cost(struct plan_grid *grid, struct plan_candidate *candidate)
{
    size_t line = candidate->line;
    size_t lowest = candidate->value;
    size_t cheapest = find_cheapest_value(grid, line, lowest);

    // Who asks which `max` meets a goal wants the lowest, and not one that was a little lucky.
    if (grid->study->goals.count > 0 && !plan_grid_searches_nodes(grid)) {
        double saving = 1 - cost_at(grid, line, cheapest) / cost_at(grid, line, lowest);
        bool is_worthwhile = saving > NEGLIGIBLE_SAVING;
        if (!is_worthwhile || costs_are_within_noise(grid, line, cheapest, lowest))
            return;
    }

    candidate->is_least_cost = true;
    if (cheapest != lowest) {
        candidate->value = cheapest;
        candidate->search_value = cheapest;
    }
}

static bool is_nearly_as_cheap(struct plan_grid *grid, struct plan_candidate best, size_t value)
{
    double bound = (1 + COST_TOLERANCE) * cost_at(grid, best.line, best.value);
    return cost_at(grid, best.line, value) <= bound &&
           !plan_point_shortfall(grid, plan_grid_point(grid, best.line, value));
}

// The value furthest from the answer, towards one end of the line, that is nearly as cheap.
static size_t end_of_flat_range(struct plan_grid *grid, struct plan_candidate best, size_t end)
{
    if (is_nearly_as_cheap(grid, best, end))
        return end;

    int64_t inside = (int64_t)best.value;
    int64_t outside = (int64_t)end;
    while (llabs(outside - inside) > 1) {
        int64_t middle = (inside + outside) / 2;
        if (is_nearly_as_cheap(grid, best, (size_t)middle))
            inside = middle;
        else
            outside = middle;
    }
    return (size_t)inside;
}

// The good neighbours of the answer whose cost differs from its own by no more than the noise.
static json_t *neighbours_within_noise(struct plan_grid *grid, struct plan_candidate best)
{
    json_t *sets = json_array();
    size_t last = value_above(grid, best.value, PLAN_NEIGHBOURS);
    for (size_t value = value_below(best.value, PLAN_NEIGHBOURS); value <= last; value++) {
        if (value == best.value ||
            plan_point_shortfall(grid, plan_grid_point(grid, best.line, value)))
            continue;
        if (costs_are_within_noise(grid, best.line, value, best.value))
            json_array_append_new(sets, plan_grid_values(grid, best.line, value));
    }
    return sets;
}

json_t *plan_describe_least_cost(struct plan_grid *grid, struct plan_candidate best)
{
    size_t from = end_of_flat_range(grid, best, 0);
    size_t to = end_of_flat_range(grid, best, grid->top);

    json_t *least_cost = json_object();
    json_put_number(least_cost, "tolerance", COST_TOLERANCE);
    json_put(least_cost, "from", plan_grid_values(grid, best.line, from));
    json_put(least_cost, "to", plan_grid_values(grid, best.line, to));
    json_put(least_cost, "within_noise", neighbours_within_noise(grid, best));
    json_put(least_cost, "is_highest_tried", json_boolean(best.value == grid->top));
    return least_cost;
}
