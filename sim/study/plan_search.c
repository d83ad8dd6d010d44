#include "sim/study/plan_search.h"

#include <math.h>

enum {
    SCAN_POINTS = 8, // tried at even distances over a line whose top fails

    // Growth is searched in per cent of the workload as it is.
    BASE_PERCENT = 100,
    MAX_PERCENT = 400,
    FIRST_GROWTH_STEP = 16,
    MAX_PERCENT_OF_JOB_LIMIT = 90, // the number of jobs drawn varies, so some room is left
};

// The first value from `low` to `high` that meets the criterion, given that `high` does.
static size_t bisect(struct plan_grid *grid, size_t line, size_t low, size_t high,
                     plan_criterion *criterion)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (criterion(grid, line, middle))
            high = middle;
        else
            low = middle + 1;
    }
    return high;
}

// Looks for any value that passes.
static bool find_passing_value(struct plan_grid *grid, size_t line, size_t *value)
{
    *value = grid->top;
    if (plan_point_passes(grid, line, grid->top))
        return true;

    // A goal such as a minimum utilization fails at the top, and leaves only a range in the middle.
    // That range can start no lower than where the goals that the top does meet begin to hold.
    size_t start = bisect(grid, line, 0, grid->top, plan_point_matches_top);
    for (size_t index = 0; index < SCAN_POINTS; index++) {
        *value = start + (grid->top - start) * index / SCAN_POINTS;
        if (plan_point_passes(grid, line, *value))
            return true;
    }
    return false;
}

// The lowest value that passes, given one that does.
static size_t find_lowest_value(struct plan_grid *grid, size_t line, size_t passing)
{
    size_t lowest = bisect(grid, line, 0, passing, plan_point_passes);

    // More nodes can mean more waiting, so one failure does not rule out everything below it. Go on
    // down until several values in a row have failed.
    size_t tried = lowest;
    while (tried > 0 && lowest - tried < PLAN_NEIGHBOURS) {
        tried--;
        if (plan_point_passes(grid, line, tried))
            lowest = tried;
    }
    return lowest;
}

// Looks for the lowest value from `start` up that passes on fresh seeds too. It is usually close,
// so this goes up in steps that double, and then bisects the last step.
static bool find_confirmed_value(struct plan_grid *grid, size_t line, size_t start, size_t *value)
{
    size_t low = start;
    size_t high = start;
    for (size_t step = 1; !plan_point_is_confirmed(grid, line, high); step *= 2) {
        if (high == grid->top)
            return false;
        low = high + 1;
        high += step;
        if (high > grid->top)
            high = grid->top;
    }

    *value = bisect(grid, line, low, high, plan_point_is_confirmed);
    return true;
}

bool plan_search_line(struct plan_grid *grid, size_t line, struct plan_candidate *candidate)
{
    size_t passing;
    if (!find_passing_value(grid, line, &passing))
        return false;

    *candidate = (struct plan_candidate){.line = line};
    candidate->search_value = find_lowest_value(grid, line, passing);
    return find_confirmed_value(grid, line, candidate->search_value, &candidate->value);
}

static double percent_to_factor(int64_t percent)
{
    return (double)percent / BASE_PERCENT;
}

// The most growth that is tried. A grown workload must stay under the limit on jobs.
static int64_t max_growth_percent(const struct study *study)
{
    int64_t jobs = max_i64((int64_t)study->first_job_count, 1);
    int64_t within_job_limit = (int64_t)MAX_PERCENT_OF_JOB_LIMIT * WORKLOAD_MAX_JOBS / jobs;
    return min_i64(MAX_PERCENT, within_job_limit);
}

// Growth need not change anything: listed jobs that all arrive at once cannot arrive any faster.
static bool growth_changes_workload(struct plan_grid *grid, size_t point, int64_t percent)
{
    struct point_key key = {.point = point, .seeds = SEARCH_SEEDS, .growth = 1};
    const json_t *base = point_cache_get(&grid->cache, key);
    key.growth = percent_to_factor(percent);
    const json_t *grown = point_cache_get(&grid->cache, key);

    const char *load =
        json_object_get(base, "offered_load_at_max") ? "offered_load_at_max" : "offered_load";
    bool has_same_load = json_equal(json_object_get(base, load), json_object_get(grown, load));
    bool has_same_jobs = json_equal(json_object_get(base, "jobs"), json_object_get(grown, "jobs"));
    return !has_same_load || !has_same_jobs;
}

struct growth_margin plan_search_growth(struct plan_grid *grid, size_t point)
{
    // The point passes at `low` per cent. It fails at `high`, unless the two are equal.
    int64_t low = BASE_PERCENT;
    int64_t high = BASE_PERCENT;

    int64_t max_percent = max_growth_percent(grid->study);
    for (int64_t step = FIRST_GROWTH_STEP; low < max_percent; step *= 2) {
        high = min_i64(low + step, max_percent);
        if (!plan_point_passes_grown(grid, point, percent_to_factor(high)))
            break;
        low = high;
    }

    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        if (plan_point_passes_grown(grid, point, percent_to_factor(middle)))
            low = middle;
        else
            high = middle;
    }

    if (!growth_changes_workload(grid, point, high))
        return (struct growth_margin){.is_measured = false};
    return (struct growth_margin){
        .is_measured = true,
        .is_lower_bound = low == high,
        .fraction = percent_to_factor(low - BASE_PERCENT),
        .enough = percent_to_factor(low),
        .too_much = percent_to_factor(high),
    };
}

double plan_search_expected_points(const struct plan_grid *grid)
{
    enum {
        POINTS_BESIDE_BISECTION = 3, // the top, a neighbour below, and the run on fresh seeds
        POINTS_FOR_GROWTH = 8,
    };
    double per_line = log2((double)(grid->top + 1)) + POINTS_BESIDE_BISECTION;
    return (double)grid->line_count * per_line + PLAN_NEIGHBOURS + POINTS_FOR_GROWTH;
}
