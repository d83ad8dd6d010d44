#include "sim/study/compare_choice.h"

#include <math.h>
#include <string.h>

#include "base/metrics/summary.h"
#include "sim/study/compare_growth.h"
#include "sim/study/compare_hardware.h"
#include "sim/study/compare_horizon.h"
#include "sim/study/loss_limit.h"

// Sums of prices that are equal on paper may differ in their last bits.
#define PRICE_ROUNDING 1e-9

static double purchase_of(const struct comparison *comparison, size_t option)
{
    return figure_get(comparison_hardware(comparison, option), PURCHASE_FIGURE);
}

// Returns -1, 0 or 1.
static int compare_amounts(double amount, double other)
{
    if (fabs(amount - other) <= PRICE_ROUNDING * fmin(amount, other))
        return 0;
    return amount < other ? -1 : 1;
}

bool option_is_within_budget(const struct comparison *comparison, size_t option)
{
    return compare_amounts(purchase_of(comparison, option), comparison->budget) <= 0;
}

bool comparison_has_goals(const struct comparison *comparison)
{
    return comparison->study->goals.count + comparison->option_goals.count > 0;
}

// An error in the speed of a pool that the option lacks changes nothing, and needs no new runs.
static struct point_key key_of(const struct comparison *comparison, size_t option,
                               struct speed_error error)
{
    struct point_key key = option_key(option);
    if (!error.pool)
        return key;

    const json_t *pool = hardware_find_pool(comparison_hardware(comparison, option), error.pool);
    const json_t *meant =
        hardware_find_pool(comparison_hardware(comparison, error.point), error.pool);
    if (hardware_shares_speed(pool, meant))
        key.speed_error = error;
    return key;
}

const json_t *option_summary(struct comparison *comparison, size_t option, struct speed_error error)
{
    return point_cache_get(&comparison->cache, key_of(comparison, option, error));
}

static double unserved_jobs(const json_t *summary)
{
    return figure_get(summary, "jobs.rejected") + figure_get(summary, "jobs.stranded");
}

// The time over which rent is spread. If there is none, the longest that any option has measured.
static double find_cost_period(struct comparison *comparison)
{
    double longest = 0;
    double of_rent = 0;
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        const json_t *summary = option_summary(comparison, option, NO_SPEED_ERROR);
        longest = fmax(longest, figure_get(summary, "measured_time"));
        of_rent = fmax(of_rent, figure_get(summary, "spending.period"));
    }
    return of_rent > 0 ? of_rent : longest;
}

void comparison_simulate_options(struct comparison *comparison)
{
    ARRAY(struct point_key) keys = {0};
    for (size_t option = 0; option < comparison_option_count(comparison); option++)
        array_push(&keys, option_key(option));
    point_cache_fetch(&comparison->cache, keys.items, keys.count);
    array_free(&keys);

    comparison->cost_period = find_cost_period(comparison);
    comparison->least_unserved = INFINITY;
    comparison->least_lost_work = INFINITY;
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        const json_t *summary = option_summary(comparison, option, NO_SPEED_ERROR);
        if (!option_is_within_budget(comparison, option))
            continue;

        comparison->least_unserved = fmin(comparison->least_unserved, unserved_jobs(summary));
        comparison->least_lost_work =
            fmin(comparison->least_lost_work, figure_get(summary, "lost_work.total"));
    }
}

// With no goal the options are only ranked, so work that all of them lose rules out none.
static bool loses_too_much(const struct comparison *comparison, const json_t *summary)
{
    if (comparison_has_goals(comparison))
        return loses_work(summary);
    return figure_get(summary, "lost_work.total") > comparison->least_lost_work + MAX_WORK_LOST;
}

const char *option_run_shortfall(struct comparison *comparison, size_t option,
                                 struct speed_error error)
{
    const json_t *summary = option_summary(comparison, option, error);

    // The jobs that an option turns away are missing from its waits, and shorten the others' too.
    bool may_reject = goals_allow_rejections(comparison->study->goals);
    if (!may_reject && unserved_jobs(summary) > comparison->least_unserved)
        return "rejections";
    if (json_is_false(json_object_get(summary, "meets")))
        return "goals";
    if (loses_too_much(comparison, summary))
        return "lost_work";
    return NULL;
}

static double years_lasted(struct comparison *comparison, size_t option, struct speed_error error)
{
    if (!comparison_has_growth(comparison))
        return NAN;
    if (option_run_shortfall(comparison, option, error))
        return 0;

    return lifespan_years(growth_search(comparison, key_of(comparison, option, error)));
}

// Slower nodes are rented for longer. A fixed cluster's price needs no new runs.
static double hourly_cost(struct comparison *comparison, size_t option, struct speed_error error)
{
    const json_t *summary = option_summary(comparison, option, NO_SPEED_ERROR);
    if (!spending_varies(summary))
        return figure_get(summary, "cluster.price_per_hour");
    return figure_get(option_summary(comparison, option, error), YEARLY_COST_FIGURE) * HOUR / YEAR;
}

double option_figure(struct comparison *comparison, size_t option, struct speed_error error,
                     const char *name)
{
    if (strcmp(name, PURCHASE_FIGURE) == 0)
        return purchase_of(comparison, option);
    if (strcmp(name, LASTS_FIGURE) == 0)
        return years_lasted(comparison, option, error);

    double seconds = strcmp(name, COST_FIGURE) == 0 ? comparison->cost_period : in_seconds(YEAR);
    return hourly_cost(comparison, option, error) * seconds / in_seconds(HOUR);
}

const char *option_shortfall(struct comparison *comparison, size_t option, struct speed_error error)
{
    const char *shortfall = option_run_shortfall(comparison, option, error);
    if (shortfall)
        return shortfall;

    for (size_t index = 0; index < comparison->option_goals.count; index++) {
        const struct goal *goal = &comparison->option_goals.items[index];
        if (!goal_allows(goal, option_figure(comparison, option, error, goal->name)))
            return "goals";
    }
    return NULL;
}

static bool adds_unpriced_hardware(struct comparison *comparison, size_t option)
{
    return compare_amounts(hourly_cost(comparison, option, NO_SPEED_ERROR),
                           hourly_cost(comparison, 0, NO_SPEED_ERROR)) == 0;
}

static bool option_scales(struct comparison *comparison, size_t option)
{
    return spending_varies(option_summary(comparison, option, NO_SPEED_ERROR));
}

// The hourly cost by which options are ranked.
static double deciding_cost(struct comparison *comparison, size_t option, struct speed_error error)
{
    if (comparison->horizon == 0 || !option_scales(comparison, option))
        return hourly_cost(comparison, option, error);
    return horizon_yearly_cost(comparison, key_of(comparison, option, error)) * HOUR / YEAR;
}

// Less than 0 if the first is cheaper. Where no price tells them apart from the scenario as it is,
// the smaller cluster counts as the cheaper, as in a plan.
static int compare_costs(struct comparison *comparison, size_t option, size_t other,
                         struct speed_error error)
{
    static const char *const SIZES[] = {"cluster.gpus", "cluster.cpus"};

    int order = compare_amounts(deciding_cost(comparison, option, error),
                                deciding_cost(comparison, other, error));
    if (order == 0)
        order = compare_amounts(purchase_of(comparison, option), purchase_of(comparison, other));
    if (order != 0 || !adds_unpriced_hardware(comparison, option))
        return order;

    const json_t *summary = option_summary(comparison, option, NO_SPEED_ERROR);
    const json_t *other_summary = option_summary(comparison, other, NO_SPEED_ERROR);
    for (size_t index = 0; order == 0 && index < LENGTH(SIZES); index++)
        order = compare_amounts(figure_get(summary, SIZES[index]),
                                figure_get(other_summary, SIZES[index]));
    return order;
}

bool options_cost_the_same(struct comparison *comparison, size_t option, size_t other)
{
    return compare_costs(comparison, option, other, NO_SPEED_ERROR) == 0;
}

// With goals the cheaper wins, then the one that lasts longer, and then the shorter turnaround.
// Without, the turnaround comes first.
static bool is_better(struct comparison *comparison, size_t option, size_t other,
                      struct speed_error error)
{
    int cost_order = compare_costs(comparison, option, other, error);
    if (comparison_has_goals(comparison) && cost_order != 0)
        return cost_order < 0;

    if (comparison_has_growth(comparison)) {
        double years = years_lasted(comparison, option, error);
        double other_years = years_lasted(comparison, other, error);
        if (years != other_years)
            return years > other_years;
    }

    double turnaround = figure_get(option_summary(comparison, option, error), "turnaround.mean");
    double other_turnaround =
        figure_get(option_summary(comparison, other, error), "turnaround.mean");
    if (turnaround != other_turnaround)
        return turnaround < other_turnaround;
    return cost_order < 0;
}

size_t comparison_choose(struct comparison *comparison, struct speed_error error, size_t excluded)
{
    size_t best = NO_OPTION;
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        if (option == excluded || !option_is_within_budget(comparison, option))
            continue;

        // A fixed cluster that cannot win need not be simulated at another speed.
        bool is_dearer = best != NO_OPTION && !option_scales(comparison, option) &&
                         compare_costs(comparison, option, best, error) > 0;
        if (is_dearer && comparison_has_goals(comparison))
            continue;

        if (!summary_has_jobs(option_summary(comparison, option, error)))
            continue;
        if (option_shortfall(comparison, option, error))
            continue;
        if (best == NO_OPTION || is_better(comparison, option, best, error))
            best = option;
    }
    return best;
}
