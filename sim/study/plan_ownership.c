#include "sim/study/plan_ownership.h"

#include <math.h>
#include <string.h>

#include "base/metrics/summary.h"
#include "sim/study/kept_nodes.h"
#include "sim/study/loss_limit.h"
#include "sim/study/spending.h"

// A lower load is searched for in so many equal steps from none to the present one.
enum { LOAD_STEPS = 20 };

// Owned nodes may be smaller than rented ones, so it may take more than were rented at the peak.
enum { MAX_DOUBLINGS = 4 };

struct ownership {
    struct plan_grid *grid;
    struct plan_candidate best;
    const json_t *summary; // of the answer
    int64_t nodes;         // that the answer owns
    struct scenario scenario;
};

static int64_t owned_nodes_of(const struct plan_grid *grid, const json_t *summary)
{
    const json_t *set = json_object_get(summary, "set");
    return llround(json_number_value(json_object_get(set, plan_grid_searched_key(grid))));
}

// The answer, but with so many owned nodes, and perhaps with every pool that scales kept empty. The
// number need not be in the plan's range.
static struct point_key key_with(const struct ownership *ownership, int64_t nodes, bool rents)
{
    struct plan_grid *grid = ownership->grid;
    struct arena *arena = &grid->study->arena;
    const struct cluster *cluster = &ownership->scenario.cluster_config.cluster;

    struct override *overrides =
        arena_zeroed(arena, 1 + 2 * cluster->pools.count, sizeof *overrides);
    overrides[0].key = plan_grid_searched_key(grid);
    overrides[0].value = arena_text(arena, exact_count(nodes).text);
    struct point_changes changes = {.items = overrides, .count = 1};

    static const char *const BOUNDS[] = {"min", "max"};
    for (size_t index = 0; !rents && index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        for (size_t bound = 0; pool->autoscale.is_on && bound < LENGTH(BOUNDS); bound++) {
            const char *key =
                arena_format(arena, "cluster.%s.autoscale.%s", pool->name, BOUNDS[bound]);
            overrides[changes.count] = (struct override){.key = key, .value = "0"};
            changes.count++;
        }
    }

    struct point_key key = plan_grid_key(grid, ownership->best.line, ownership->best.value);
    key.changes = arena_copy(arena, &changes, sizeof changes);
    return key;
}

// NULL if such a cluster is not valid, as when a partition would be left without nodes.
static const json_t *summary_if_valid(const struct ownership *ownership, struct point_key key)
{
    struct error ignored;
    struct arena arena = {0};
    struct scenario scenario;
    bool is_valid = study_read_changed_point(ownership->grid->study, key.point, key.changes,
                                             &scenario, &arena, &ignored);
    scenario_free(&scenario);
    arena_free(&arena);
    return is_valid ? point_cache_get(&ownership->grid->cache, key) : NULL;
}

static bool is_good_enough(const struct ownership *ownership, const json_t *summary)
{
    if (!summary_has_jobs(summary) || loses_work(summary))
        return false;
    if (figure_get(summary, "jobs.rejected") > figure_get(ownership->summary, "jobs.rejected"))
        return false;
    if (ownership->grid->study->goals.count > 0)
        return json_is_true(json_object_get(summary, "meets"));
    return !plan_summary_is_overloaded(summary) || plan_summary_is_overloaded(ownership->summary);
}

static json_t *describe_alternative(const struct ownership *ownership, int64_t nodes,
                                    const json_t *summary)
{
    if (!summary_has_jobs(summary))
        return NULL;

    json_t *alternative = json_object();
    json_put_number(alternative, "nodes", (double)nodes);
    json_put_number(alternative, YEARLY_COST_FIGURE, figure_get(summary, YEARLY_COST_FIGURE));
    json_put_number(alternative, "mean_wait", figure_get(summary, "wait.mean"));
    json_put(alternative, "meets", json_boolean(is_good_enough(ownership, summary)));
    return alternative;
}

// Without goals, owned nodes alone must serve the jobs as well as the answer does.
static bool can_stand_alone(const struct ownership *ownership, const json_t *summary)
{
    if (!is_good_enough(ownership, summary))
        return false;
    return ownership->grid->study->goals.count > 0 ||
           figure_get(summary, "wait.mean") <= figure_get(ownership->summary, "wait.mean");
}

// The fewest nodes that would do with no rent; NULL if none do, as when jobs need the rented kind.
static json_t *describe_all_owned(const struct ownership *ownership)
{
    int64_t low = ownership->nodes;
    int64_t high = low + llround(ceil(figure_get(ownership->summary, "scaling.peak_nodes")));
    const json_t *enough = summary_if_valid(ownership, key_with(ownership, high, false));
    for (int doublings = 0; !can_stand_alone(ownership, enough); doublings++) {
        if (doublings == MAX_DOUBLINGS || !enough)
            return NULL;
        low = high + 1;
        high = 2 * low;
        enough = summary_if_valid(ownership, key_with(ownership, high, false));
    }

    while (low < high) {
        int64_t middle = (low + high) / 2;
        const json_t *summary = summary_if_valid(ownership, key_with(ownership, middle, false));
        if (can_stand_alone(ownership, summary)) {
            high = middle;
            enough = summary;
        } else {
            low = middle + 1;
        }
    }
    return describe_alternative(ownership, high, enough);
}

static double rent_of(const json_t *summary)
{
    return figure_get(summary, "spending.rented.cost_per_year");
}

// By what every rental price must be multiplied for another cluster to cost what the answer does.
static double break_even_factor(const struct ownership *ownership, const json_t *other)
{
    double extra_owned = figure_get(other, "spending.owned.cost_per_year") -
                         figure_get(ownership->summary, "spending.owned.cost_per_year");
    return extra_owned / (rent_of(ownership->summary) - rent_of(other));
}

static json_t *describe_factor(double factor, int64_t nodes)
{
    if (!isfinite(factor) || factor <= 0)
        return NULL;

    json_t *change = json_object();
    json_put_number(change, "factor", factor);
    json_put_number(change, "nodes", (double)nodes);
    return change;
}

// The first of the good values tried that becomes the cheapest as the rent rises, or as it falls.
static json_t *describe_rent_change(const struct ownership *ownership, bool rises)
{
    struct plan_grid *grid = ownership->grid;
    size_t line = ownership->best.line;
    double nearest = rises ? INFINITY : 0;
    int64_t nodes = 0;
    for (size_t index = 0; index < grid->cache.entries.count; index++) {
        struct cached_point entry = grid->cache.entries.items[index];
        size_t value = study_value_index(grid->study, entry.key.point, grid->study->main_axis);
        if (!point_keys_are_same(entry.key, plan_grid_key(grid, line, value)))
            continue;

        double saved_rent = rent_of(ownership->summary) - rent_of(entry.summary);
        double factor = break_even_factor(ownership, entry.summary);
        bool is_nearer =
            rises ? saved_rent > 0 && factor < nearest : saved_rent < 0 && factor > nearest;
        if (is_nearer && !plan_point_shortfall(grid, entry.key.point)) {
            nearest = factor;
            nodes = owned_nodes_of(grid, entry.summary);
        }
    }
    return describe_factor(nearest, nodes);
}

// The greatest share of the present work at which renting all nodes is cheaper than the answer.
static json_t *describe_least_work(const struct ownership *ownership, struct point_key all_rented)
{
    struct plan_grid *grid = ownership->grid;
    struct point_key keys[] = {all_rented,
                               plan_grid_key(grid, ownership->best.line, ownership->best.value)};
    int low = 0;
    int high = LOAD_STEPS;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        keys[0].growth = (double)middle / LOAD_STEPS;
        keys[1].growth = keys[0].growth;
        point_cache_fetch(&grid->cache, keys, LENGTH(keys));

        double renting = figure_get(point_cache_find(&grid->cache, keys[0]), YEARLY_COST_FIGURE);
        double owning = figure_get(point_cache_find(&grid->cache, keys[1]), YEARLY_COST_FIGURE);
        if (renting < owning)
            low = middle;
        else
            high = middle;
    }
    return describe_factor((double)low / LOAD_STEPS, 0);
}

static struct point_key key_of_all_rented(const struct ownership *ownership)
{
    struct plan_grid *grid = ownership->grid;
    const json_t *lowest = plan_grid_summary(grid, ownership->best.line, 0, SEARCH_SEEDS);
    if (owned_nodes_of(grid, lowest) == 0)
        return plan_grid_key(grid, ownership->best.line, 0);
    return key_with(ownership, 0, true);
}

static void add_all_rented(const struct ownership *ownership, json_t *description)
{
    struct point_key key = key_of_all_rented(ownership);
    const json_t *summary = summary_if_valid(ownership, key);
    json_put(description, "all_rented", describe_alternative(ownership, 0, summary));

    json_t *by_rent = NULL;
    json_t *by_work = NULL;
    double answer_cost = figure_get(ownership->summary, YEARLY_COST_FIGURE);
    if (is_good_enough(ownership, summary) &&
        figure_get(summary, YEARLY_COST_FIGURE) > answer_cost) {
        by_rent = describe_factor(break_even_factor(ownership, summary), 0);
        by_work = describe_least_work(ownership, key);
    }
    json_put(description, "rent_that_ends_owning", by_rent);
    json_put(description, "work_that_ends_owning", by_work);
}

// The ratio of the two hourly prices: a node is worth owning if it would else be rented for more
// than this share of the time. NAN unless all rented nodes are like the owned ones, at one price.
static double break_even_use(const struct ownership *ownership)
{
    const char *key = plan_grid_searched_key(ownership->grid);
    size_t length = strlen(key) - strlen("cluster.") - strlen(".nodes");
    const char *name = arena_copy(&ownership->grid->study->arena, key + strlen("cluster."), length);
    const struct cluster *cluster = &ownership->scenario.cluster_config.cluster;
    const struct pool *owned = whole_pool_find(cluster, name).part;

    double rent = NAN;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (!pool->autoscale.is_on)
            continue;
        if (!pools_run_alike(owned, pool) || (!isnan(rent) && pool_hourly_price(pool) != rent))
            return NAN;
        rent = pool_hourly_price(pool);
    }
    return owned ? pool_hourly_price(owned) / rent : NAN;
}

json_t *plan_describe_ownership(struct plan_grid *grid, struct plan_candidate best)
{
    struct ownership ownership = {
        .grid = grid,
        .best = best,
        .summary = plan_grid_summary(grid, best.line, best.value, SEARCH_SEEDS),
    };
    ownership.nodes = owned_nodes_of(grid, ownership.summary);

    // At the top of the line, the owned pool is sure to have nodes.
    struct error ignored;
    struct arena arena = {0};
    json_t *description = NULL;
    size_t top = plan_grid_point(grid, best.line, grid->top);
    if (study_read_point(grid->study, top, &ownership.scenario, &arena, &ignored)) {
        description = json_object();
        double use = break_even_use(&ownership);
        json_put(description, "break_even_use", isfinite(use) ? json_of_number(use) : NULL);
        json_put(description, "lower_rent", describe_rent_change(&ownership, false));
        json_put(description, "higher_rent", describe_rent_change(&ownership, true));
        json_put(description, "all_owned", describe_all_owned(&ownership));
        add_all_rented(&ownership, description);
    }

    scenario_free(&ownership.scenario);
    arena_free(&arena);
    return description;
}
