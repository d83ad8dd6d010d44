// A plan looks for the smallest cluster that meets the goals. Each look at a point costs a set of
// simulations, and its result is noisy and not quite monotonic. The method:
//
//  1. Search along one axis, the study's main one. If other keys vary too, each combination of
//     them is a "line", and steps 2 to 4 are done for each line.
//  2. Find any value that passes. That is usually the top of the line; if not, scan the line.
//  3. Bisect below it for the lowest value that passes, and check a few values below that. All
//     points use the same seeds (common random numbers), so noise does little to reorder them.
//  4. Confirm the result on fresh seeds. The lowest value that passed is likely to have been lucky
//     on the search's seeds, and fresh ones have no such bias. If it fails, move up until one
//     holds.
//     Where nodes are rented, go on from there to the cheapest good value (plan_least_cost.c).
//  5. Take the cheapest of the lines' results as the answer.
//  6. Check a few values above the answer, and search for how far the workload can grow on it.
//  7. If there is no answer, or its growth has an end, find out whether restrictions are why.
//
// plan_criteria.c says what passes, plan_search.c does the searching, and point_cache.c runs the
// points. This file chooses the answer and writes the summary.
#include "sim/study/plan.h"

#include <fnmatch.h>
#include <math.h>

#include "base/metrics/summary.h"
#include "base/util/memory.h"
#include "base/util/sort.h"
#include "sim/study/compare_hardware.h"
#include "sim/study/plan_least_cost.h"
#include "sim/study/plan_ownership.h"
#include "sim/study/plan_search.h"
#include "sim/study/restriction_trial.h"
#include "sim/study/spending.h"

enum { MAX_LINES = 1000 };

// Whether the cost may be least at some value other than the lowest.
static bool searches_cost(const struct study *study)
{
    if (!key_keeps_jobs(study->axes[study->main_axis].key))
        return false;
    return study_rents_at(study, 0) || study_rents_at(study, study->point_count - 1);
}

bool plan_check(const struct study *study, struct error *error)
{
    if (study->goals.count == 0 && !searches_cost(study))
        return fail(error,
                    "a plan needs something to meet; add such as --goal 'wait.p95<30m'. "
                    "Without a goal it finds the least cost, if a pool scales and has a price");

    const struct axis *searched = &study->axes[study->main_axis];
    if (!searched->is_rising)
        return fail_at(error, searched->origin,
                       "a plan searches through rising numbers in one unit, as "
                       "in 4..64 or 4,8,16; `sweep` compares other values");

    size_t line_count = study->point_count / searched->count;
    if (line_count > MAX_LINES)
        return fail(error, "the keys beside %s have over 1,000 combinations; give fewer values",
                    searched->key);
    return true;
}

// A new copy of the part of a summary at a dotted path, or NULL.
static json_t *copy_part(const json_t *summary, const char *path)
{
    return json_deep_copy(json_find(summary, path));
}

// The GPUs of the nodes that the point's `cluster.POOL.nodes` keys count; null if it has no such
// key.
static json_t *gpus_of_varied_nodes(const struct plan_grid *grid, size_t point)
{
    if (grid->cache.failed)
        return json_null();

    const struct study *study = grid->study;
    bool varies_nodes = false;
    double gpus = 0;
    for (size_t axis = 0; axis < study->axis_count; axis++) {
        if (fnmatch("cluster.*.nodes", study->axes[axis].key, 0) != 0)
            continue;
        varies_nodes = true;
        gpus += study_gpus_of_nodes(study, point, axis);
    }

    if (!varies_nodes || isnan(gpus))
        return json_null();
    return json_of_number(gpus);
}

// The verdicts on the goals on fresh seeds; null if the seed makes no difference.
static json_t *fresh_verdicts(struct plan_grid *grid, struct plan_candidate best)
{
    const json_t *summary = plan_grid_summary(grid, best.line, best.value, SEARCH_SEEDS);
    if (!plan_summary_is_random(summary) || grid->study->goals.count == 0)
        return json_null();
    return copy_part(plan_grid_summary(grid, best.line, best.value, FRESH_SEEDS), "goals");
}

// The lower point that passed in the search and failed on fresh seeds; null if there was none.
static json_t *unconfirmed_point(struct plan_grid *grid, struct plan_candidate best)
{
    if (best.search_value == best.value)
        return json_null();
    return plan_grid_values(grid, best.line, best.search_value);
}

// The points just above the answer that fail, though they are larger.
static json_t *failing_neighbours(struct plan_grid *grid, struct plan_candidate best)
{
    json_t *failing = json_array();
    for (size_t distance = 1; distance <= PLAN_NEIGHBOURS; distance++) {
        size_t value = best.value + distance;
        if (value > grid->top)
            break;
        if (!plan_point_passes(grid, best.line, value))
            json_array_append_new(failing, plan_grid_values(grid, best.line, value));
    }
    return failing;
}

// Whether restrictions are why even the top of a line falls short at this growth.
static json_t *try_top_without_restrictions(struct plan_grid *grid, size_t line, double growth)
{
    struct point_key key = {
        .point = plan_grid_point(grid, line, grid->top), .seeds = SEARCH_SEEDS, .growth = growth};
    return try_without_restrictions(&grid->cache, key);
}

// Adds how far the workload can grow before a goal is missed.
static void add_growth(struct plan_grid *grid, struct plan_candidate best, json_t *answer)
{
    struct point_key key = plan_grid_key(grid, best.line, best.value);
    struct growth_margin margin = {0};
    if (grid->study->goals.count > 0)
        margin = plan_search_growth(grid, key.point);
    json_put(answer, "growth", margin.is_measured ? json_of_number(margin.fraction) : NULL);
    json_put(answer, "growth_is_at_least", json_boolean(margin.is_lower_bound));

    json_t *restrictions = NULL;
    if (margin.is_measured && !margin.is_lower_bound)
        restrictions = try_top_without_restrictions(grid, best.line, margin.too_much);
    json_put(answer, "growth_restrictions", restrictions);

    // More work means more rent.
    key.growth = margin.enough;
    const json_t *grown = point_cache_find(&grid->cache, key);
    if (spending_varies(grown))
        json_put(json_put(answer, "grown", json_object()), YEARLY_COST_FIGURE,
                 copy_part(grown, YEARLY_COST_FIGURE));
}

// A cluster that scales has a price only on average.
static json_t *hourly_cost(const json_t *summary)
{
    if (!spending_varies(summary))
        return copy_part(summary, "cluster.price_per_hour");
    return json_of_number(figure_get(summary, YEARLY_COST_FIGURE) * HOUR / YEAR);
}

static json_t *describe_answer(struct plan_grid *grid, struct plan_candidate best)
{
    size_t point = plan_grid_point(grid, best.line, best.value);
    const json_t *summary = plan_grid_summary(grid, best.line, best.value, SEARCH_SEEDS);

    json_t *answer = json_object();
    json_put(answer, "price_per_hour", hourly_cost(summary));
    json_put(answer, "gpus", gpus_of_varied_nodes(grid, point));
    json_put(answer, "cost", copy_part(summary, "cost"));
    json_put(answer, YEARLY_COST_FIGURE, copy_part(summary, YEARLY_COST_FIGURE));
    json_put(answer, "goals", copy_part(summary, "goals"));

    json_put(answer, "fresh_goals", fresh_verdicts(grid, best));
    json_put(answer, "unconfirmed", unconfirmed_point(grid, best));
    json_put(answer, "is_lowest_tried", json_boolean(best.value == 0));
    json_put(answer, "larger_that_fail", failing_neighbours(grid, best));
    add_growth(grid, best, answer);

    if (best.is_least_cost)
        json_put(answer, "least_cost", plan_describe_least_cost(grid, best));
    if (best.is_least_cost && plan_grid_searches_nodes(grid))
        json_put(answer, "ownership", plan_describe_ownership(grid, best));
    return answer;
}

// The cost decides. Ties go to fewer GPUs, then to fewer CPUs, and then to the lower value.
static bool is_cheaper(struct plan_grid *grid, struct plan_candidate candidate,
                       struct plan_candidate other)
{
    static const char *const COST_FIGURES[] = {YEARLY_COST_FIGURE, "cluster.gpus", "cluster.cpus"};

    const json_t *summary = plan_grid_summary(grid, candidate.line, candidate.value, SEARCH_SEEDS);
    const json_t *other_summary = plan_grid_summary(grid, other.line, other.value, SEARCH_SEEDS);
    for (size_t index = 0; index < LENGTH(COST_FIGURES); index++) {
        double cost = figure_get(summary, COST_FIGURES[index]);
        double other_cost = figure_get(other_summary, COST_FIGURES[index]);
        if (cost != other_cost)
            return cost < other_cost;
    }
    return candidate.value < other.value;
}

// By how much the top of a line misses its goals, as shares of their bounds.
static double sum_of_misses(struct plan_grid *grid, size_t line)
{
    const json_t *summary = plan_grid_summary(grid, line, grid->top, SEARCH_SEEDS);
    double sum = 0;
    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(summary, "goals"), index, verdict)
        sum += fmax(-figure_in(verdict, "goals[]", "margin"), 0);
    return sum;
}

static size_t line_closest_to_goals(struct plan_grid *grid)
{
    size_t closest = 0;
    for (size_t line = 1; line < grid->line_count; line++) {
        if (sum_of_misses(grid, line) < sum_of_misses(grid, closest))
            closest = line;
    }
    return closest;
}

// The lowest value tried from which the goals have the same figures as at the top of the line;
// null if that is the top itself.
static json_t *start_of_plateau(struct plan_grid *grid, size_t line)
{
    const json_t *top = plan_grid_summary(grid, line, grid->top, SEARCH_SEEDS);
    size_t start = grid->top;
    for (size_t value = grid->top; value-- > 0;) {
        const json_t *summary = point_cache_find(&grid->cache, plan_grid_key(grid, line, value));
        if (!summary)
            continue;
        if (!json_equal(json_object_get(summary, "goals"), json_object_get(top, "goals")))
            break;
        start = value;
    }

    if (start == grid->top)
        return json_null();
    return plan_grid_values(grid, line, start);
}

static json_t *describe_no_answer(struct plan_grid *grid)
{
    size_t line = line_closest_to_goals(grid);
    json_t *reasons = json_object();
    json_put(reasons, "top", plan_grid_values(grid, line, grid->top));
    json_put(reasons, "same_from", start_of_plateau(grid, line));
    json_put(reasons, "restrictions", try_top_without_restrictions(grid, line, 1));
    return reasons;
}

// Searches every line, and adds `best`, `answer`, `candidates` and perhaps `no_answer`.
static void add_answer(struct plan_grid *grid, json_t *summary)
{
    json_t *candidates = json_array();
    struct plan_candidate best = {0};
    bool has_best = false;
    for (size_t line = 0; line < grid->line_count && !grid->cache.failed; line++) {
        struct plan_candidate candidate;
        if (!plan_search_line(grid, line, &candidate))
            continue;
        if (plan_line_rents(grid, line))
            plan_seek_least_cost(grid, &candidate);

        json_array_append_new(candidates, plan_grid_values(grid, line, candidate.value));
        if (!has_best || is_cheaper(grid, candidate, best))
            best = candidate;
        has_best = true;
    }

    if (has_best) {
        json_put(summary, "best", plan_grid_values(grid, best.line, best.value));
        json_put(summary, "answer", describe_answer(grid, best));
        json_put(summary, "hardware",
                 hardware_of_point(grid->study, plan_grid_point(grid, best.line, best.value)));
    } else {
        json_put(summary, "best", json_null());
        json_put(summary, "answer", json_null());
        json_put(summary, "no_answer", describe_no_answer(grid));
    }
    json_put(summary, "candidates", candidates);
}

static int compare_by_point(const void *a, const void *b)
{
    const struct cached_point *left = a;
    const struct cached_point *right = b;
    return compare_i64((int64_t)left->key.point, (int64_t)right->key.point);
}

// A new copy of a point's summary, in which `meets` covers all that a plan asks of it.
static json_t *describe_tried_point(struct plan_grid *grid, const struct cached_point *entry)
{
    json_t *summary = json_deep_copy(entry->summary);
    const char *shortfall = plan_point_shortfall(grid, entry->key.point);
    json_put(summary, "meets", json_boolean(!shortfall));
    json_put(summary, "shortfall", shortfall ? json_string(shortfall) : NULL);
    return summary;
}

// Adds `points`, and copies their runs to `tried`. Those of a changed scenario, and those on fresh
// seeds, are left out.
static void add_tried_points(struct plan_grid *grid, json_t *summary, struct points *tried)
{
    const struct point_cache *cache = &grid->cache;
    ARRAY(struct cached_point) entries = {0};
    for (size_t index = 0; index < cache->entries.count; index++) {
        struct cached_point entry = cache->entries.items[index];
        struct point_key plain = {.point = entry.key.point, .seeds = SEARCH_SEEDS, .growth = 1};
        if (point_keys_are_same(entry.key, plain))
            array_push(&entries, entry);
    }
    array_sort(&entries, compare_by_point);

    json_t *points = json_put(summary, "points", json_array());
    for (size_t index = 0; index < entries.count; index++) {
        const struct cached_point *entry = &entries.items[index];
        json_array_append_new(points, describe_tried_point(grid, entry));
        if (plan_summary_is_random(entry->summary))
            json_put(summary, "random", json_true());
        points_add_copy(tried, &cache->runs, entry->runs_index);
    }
    array_free(&entries);
}

json_t *plan_find_answer(struct study *study, struct points *tried, struct error *error)
{
    struct plan_grid grid = plan_grid_init(study, error);
    tried->replications = study->first.replications;
    bool rents = searches_cost(study);
    if (study->progress) {
        double points = plan_search_expected_points(&grid);
        if (rents)
            points +=
                (double)grid.line_count * PLAN_POINTS_FOR_LEAST_COST + PLAN_POINTS_FOR_OWNERSHIP;
        study->progress->total = (int64_t)(points * (double)tried->replications) * STEPS_PER_RUN;
    }

    // The first runs settle over what time a burst's rent is spread, so they include the slowest.
    if (rents && grid.top > 0) {
        struct point_key ends[] = {plan_grid_key(&grid, 0, 0), plan_grid_key(&grid, 0, grid.top)};
        point_cache_fetch(&grid.cache, ends, LENGTH(ends));
    }

    json_t *summary = study_heading(study, "plan");
    if (rents)
        json_put_number(summary, "growth_per_year", study->first.yearly_growth);
    add_answer(&grid, summary);
    if (!grid.cache.failed)
        add_tried_points(&grid, summary, tried);

    if (grid.cache.failed) {
        json_decref(summary);
        summary = NULL;
    }
    point_cache_free(&grid.cache);
    return summary;
}
