#include "sim/study/plan_criteria.h"

#include <fnmatch.h>

#include "base/metrics/summary.h"
#include "base/util/memory.h"
#include "sim/study/loss_limit.h"

struct plan_grid plan_grid_init(struct study *study, struct error *error)
{
    size_t value_count = study->axes[study->main_axis].count;
    return (struct plan_grid){
        .study = study,
        .cache = point_cache_init(study, error),
        .line_count = study->point_count / value_count,
        .top = value_count - 1,
        .stride = study_stride(study, study->main_axis),
    };
}

size_t plan_grid_point(const struct plan_grid *grid, size_t line, size_t value)
{
    INVARIANT(line < grid->line_count && value <= grid->top);

    // A line's number is a point's number with the digit of the searched axis taken out.
    size_t earlier_axes = line / grid->stride;
    size_t later_axes = line % grid->stride;
    size_t value_count = grid->top + 1;
    return (earlier_axes * value_count + value) * grid->stride + later_axes;
}

const char *plan_grid_searched_key(const struct plan_grid *grid)
{
    return grid->study->axes[grid->study->main_axis].key;
}

bool plan_grid_searches_nodes(const struct plan_grid *grid)
{
    return fnmatch("cluster.*.nodes", plan_grid_searched_key(grid), 0) == 0;
}

struct point_key plan_grid_key(const struct plan_grid *grid, size_t line, size_t value)
{
    return (struct point_key){
        .point = plan_grid_point(grid, line, value), .seeds = SEARCH_SEEDS, .growth = 1};
}

json_t *plan_grid_values(struct plan_grid *grid, size_t line, size_t value)
{
    const json_t *summary = plan_grid_summary(grid, line, value, SEARCH_SEEDS);
    return json_deep_copy(json_object_get(summary, "set"));
}

const json_t *plan_grid_summary(struct plan_grid *grid, size_t line, size_t value,
                                enum seed_set seeds)
{
    struct point_key key = plan_grid_key(grid, line, value);
    key.seeds = seeds;
    return point_cache_get(&grid->cache, key);
}

bool plan_summary_is_random(const json_t *summary)
{
    return json_is_true(json_object_get(summary, "random"));
}

bool plan_summary_is_overloaded(const json_t *summary)
{
    return figure_get(summary, "overloaded") > 0.5;
}

static bool meets_goals(const json_t *summary)
{
    return summary && !json_is_false(json_object_get(summary, "meets"));
}

// Whether two points differ only in keys that leave the jobs as they are.
static bool have_same_jobs(const json_t *summary, const json_t *other)
{
    const json_t *other_values = json_object_get(other, "set");
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(summary, "set"), key, value) {
        if (!key_keeps_jobs(key) && !json_equal(value, json_object_get(other_values, key)))
            return false;
    }
    return true;
}

// Jobs that a larger cluster would run must run, even if they are little of the work. So unless a
// goal says otherwise, a point may reject only as many jobs as the top of any line with the same
// jobs does.
static bool rejects_too_many(struct plan_grid *grid, const json_t *summary, enum seed_set seeds)
{
    double rejected = figure_get(summary, "jobs.rejected");
    bool rejects_any = rejected > 0;
    if (!rejects_any || goals_allow_rejections(grid->study->goals))
        return false;

    for (size_t line = 0; line < grid->line_count; line++) {
        const json_t *top = plan_grid_summary(grid, line, grid->top, seeds);
        if (have_same_jobs(summary, top) && rejected > figure_get(top, "jobs.rejected"))
            return true;
    }
    return false;
}

// With no goal to bound the waits, a cluster that falls ever further behind would be the cheapest.
static bool falls_behind(struct plan_grid *grid, const json_t *summary)
{
    if (grid->study->goals.count > 0 || !plan_summary_is_overloaded(summary))
        return false;

    for (size_t line = 0; line < grid->line_count; line++) {
        const json_t *top = plan_grid_summary(grid, line, grid->top, SEARCH_SEEDS);
        if (have_same_jobs(summary, top) && !plan_summary_is_overloaded(top))
            return true;
    }
    return false;
}

// `seeds` are those on which the summary was made.
static bool summary_passes(struct plan_grid *grid, const json_t *summary, enum seed_set seeds)
{
    if (!meets_goals(summary) || loses_work(summary) || falls_behind(grid, summary))
        return false;
    return !rejects_too_many(grid, summary, seeds);
}

bool plan_point_passes(struct plan_grid *grid, size_t line, size_t value)
{
    const json_t *summary = plan_grid_summary(grid, line, value, SEARCH_SEEDS);
    return summary_passes(grid, summary, SEARCH_SEEDS);
}

bool plan_point_is_confirmed(struct plan_grid *grid, size_t line, size_t value)
{
    const json_t *summary = plan_grid_summary(grid, line, value, SEARCH_SEEDS);
    if (!summary_passes(grid, summary, SEARCH_SEEDS))
        return false;
    if (!plan_summary_is_random(summary) || grid->study->goals.count == 0)
        return true;

    const json_t *fresh = plan_grid_summary(grid, line, value, FRESH_SEEDS);
    return summary_passes(grid, fresh, FRESH_SEEDS);
}

bool plan_point_matches_top(struct plan_grid *grid, size_t line, size_t value)
{
    const json_t *summary = plan_grid_summary(grid, line, value, SEARCH_SEEDS);
    const json_t *top = plan_grid_summary(grid, line, grid->top, SEARCH_SEEDS);

    struct goals goals = grid->study->goals;
    for (size_t index = 0; index < goals.count; index++) {
        const struct goal *goal = &goals.items[index];
        bool is_met_at_top = goal_allows(goal, goal_value(goal, top));
        if (is_met_at_top && !goal_allows(goal, goal_value(goal, summary)))
            return false;
    }

    if (loses_work(summary) && !loses_work(top))
        return false;
    return !rejects_too_many(grid, summary, SEARCH_SEEDS);
}

bool plan_point_passes_grown(struct plan_grid *grid, size_t point, double growth)
{
    struct point_key key = {.point = point, .seeds = SEARCH_SEEDS, .growth = growth};
    const json_t *summary = point_cache_get(&grid->cache, key);
    return meets_goals(summary) && !loses_work(summary);
}

const char *plan_point_shortfall(struct plan_grid *grid, size_t point)
{
    struct point_key key = {.point = point, .seeds = SEARCH_SEEDS, .growth = 1};
    const json_t *summary = point_cache_get(&grid->cache, key);
    if (!meets_goals(summary))
        return "goals";
    if (rejects_too_many(grid, summary, SEARCH_SEEDS))
        return "rejections";
    if (loses_work(summary))
        return "lost_work";
    if (falls_behind(grid, summary))
        return "overloaded";

    key.seeds = FRESH_SEEDS;
    const json_t *fresh = point_cache_find(&grid->cache, key);
    if (fresh && !summary_passes(grid, fresh, FRESH_SEEDS))
        return "fresh_seeds";
    return NULL;
}
