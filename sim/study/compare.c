// The method:
//
//  1. Simulate every option on the same seeds, so that their differences are paired.
//  2. Find for how long each meets the goals as the workload grows (compare_growth.c).
//  3. Choose the best (compare_choice.c), and see which others cannot be told apart from it.
//  4. Find how far each estimated speed could be off before that choice flips (compare_speeds.c).
//  5. Find out whether restrictions end the best option's time, or are why there is no best.
//
// This file leads through those steps, and writes the summary.
#include "sim/study/compare.h"

#include <math.h>
#include <string.h>

#include "sim/study/compare_choice.h"
#include "sim/study/compare_doubts.h"
#include "sim/study/compare_growth.h"
#include "sim/study/compare_hardware.h"
#include "sim/study/compare_horizon.h"
#include "sim/study/compare_option.h"
#include "sim/study/compare_speeds.h"
#include "sim/study/loss_limit.h"
#include "sim/study/restriction_trial.h"

// A smaller difference in the mean turnaround decides nothing, even if no noise hides it.
#define NEGLIGIBLE_SHARE 0.01

static bool is_option_goal(const struct goal *goal)
{
    static const char *const FIGURES[] = {PURCHASE_FIGURE, LASTS_FIGURE, COST_FIGURE,
                                          YEARLY_COST_FIGURE};
    return names_find(NAMES(FIGURES), goal->name) != NO_INDEX;
}

static bool check_lasts_can_be_judged(const struct study *study, struct goals option_goals,
                                      struct error *error)
{
    for (size_t index = 0; index < option_goals.count; index++) {
        const struct goal *goal = &option_goals.items[index];
        if (strcmp(goal->name, LASTS_FIGURE) != 0)
            continue;
        if (study->first.yearly_growth == 0)
            return fail(error, "--goal '%.200s': nothing grows; add such as --set growth=30%%/y",
                        goal->text);
        if (study->goals.count == 0)
            return fail(error,
                        "--goal '%.200s': say what must last, with such as --goal 'wait.p95<30m'",
                        goal->text);
    }
    return true;
}

bool compare_open(struct study *study, struct texts goals, struct demands *demands,
                  struct warnings *warnings, struct error *error)
{
    struct goals all;
    if (!goals_parse(&all, goals.items, goals.count, NULL, &study->arena, error))
        return false;

    struct goal *option_goals = arena_zeroed(&study->arena, all.count, sizeof *option_goals);
    const char **run_goals = (const char **)arena_zeroed(&study->arena, all.count, sizeof(char *));
    size_t option_goal_count = 0;
    size_t run_goal_count = 0;
    for (size_t index = 0; index < all.count; index++) {
        if (is_option_goal(&all.items[index]))
            option_goals[option_goal_count++] = all.items[index];
        else
            run_goals[run_goal_count++] = all.items[index].text;
    }

    demands->option_goals = (struct goals){.items = option_goals, .count = option_goal_count};
    struct texts run_goal_texts = {.items = run_goals, .count = run_goal_count};
    if (!study_open_options(study, run_goal_texts, warnings, error))
        return false;
    return check_lasts_can_be_judged(study, demands->option_goals, error);
}

static bool have_like_turnaround(struct comparison *comparison, size_t option, size_t best)
{
    json_t *differences = option_differences(comparison, option, best);
    const json_t *difference = json_object_get(differences, "turnaround.mean");
    bool is_within_noise = json_is_true(json_object_get(difference, "within_noise"));
    double gap = fabs(json_number_at(difference, "mean"));
    json_decref(differences);

    const json_t *summary = option_summary(comparison, best, NO_SPEED_ERROR);
    return is_within_noise || gap <= NEGLIGIBLE_SHARE * figure_get(summary, "turnaround.mean");
}

// Whether nothing by which options are chosen tells this one from the best.
static bool is_tied_with_best(struct comparison *comparison, size_t option, size_t best)
{
    if (option == best || !option_is_within_budget(comparison, option))
        return false;
    if (option_shortfall(comparison, option, NO_SPEED_ERROR))
        return false;
    if (comparison_has_goals(comparison) && !options_cost_the_same(comparison, option, best))
        return false;

    // A lifespan is known only to a tenth of a year.
    double years = option_figure(comparison, option, NO_SPEED_ERROR, LASTS_FIGURE);
    double best_years = option_figure(comparison, best, NO_SPEED_ERROR, LASTS_FIGURE);
    if (round(fabs(years - best_years) * TENTHS_PER_YEAR) > 1)
        return false;
    return have_like_turnaround(comparison, option, best);
}

static json_t *name_or_null(const struct comparison *comparison, size_t option)
{
    if (option == NO_OPTION)
        return json_null();
    return json_of_text(comparison_option_name(comparison, option));
}

static void add_choice(struct comparison *comparison, size_t best, json_t *summary)
{
    size_t runner_up = comparison_choose(comparison, NO_SPEED_ERROR, best);
    json_put(summary, "best", name_or_null(comparison, best));
    json_put(summary, "runner_up", name_or_null(comparison, runner_up));

    json_t *tied = json_put(summary, "tied_with_best", json_array());
    for (size_t option = 0; option < comparison_option_count(comparison); option++)
        if (best != NO_OPTION && is_tied_with_best(comparison, option, best))
            json_array_append_new(tied, name_or_null(comparison, option));
}

// By how much an option misses its goals, as shares of their bounds.
static double sum_of_misses(const json_t *option)
{
    double sum = 0;
    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(option, "goals"), index, verdict) {
        double margin = figure_in(verdict, "goals[]", "margin");
        if (!json_is_true(json_object_get(verdict, "met")))
            sum += isnan(margin) ? INFINITY : -margin;
    }
    return sum;
}

// Of the options within the budget that fall short only in their goals, the one that does so least,
// and the cheapest among equals; or NO_OPTION. `described` has the summary of each.
static size_t find_nearest(const struct comparison *comparison, const json_t *described)
{
    size_t nearest = NO_OPTION;
    double least_miss = INFINITY;
    double cost_of_nearest = 0;
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        const json_t *summary =
            json_object_get(described, comparison_option_name(comparison, option));
        bool misses_only_goals =
            strcmp(json_text(summary, "shortfall"), "goals") == 0 && !loses_work(summary);
        if (!misses_only_goals || !option_is_within_budget(comparison, option))
            continue;

        double miss = sum_of_misses(summary);
        double cost = figure_get(summary, YEARLY_COST_FIGURE);
        if (miss < least_miss || (miss == least_miss && cost < cost_of_nearest)) {
            nearest = option;
            least_miss = miss;
            cost_of_nearest = cost;
        }
    }
    return nearest;
}

// How long the option would last without the scenario's restrictions; NULL if it has none, or if
// growth does not outrun it.
static json_t *lifespan_without_restrictions(struct comparison *comparison, size_t option)
{
    struct point_key key = option_key(option);
    if (!comparison_has_growth(comparison) || growth_search(comparison, key).is_lower_bound)
        return NULL;
    key.lifted = study_restrictions_at(comparison->study, option);
    if (key.lifted == 0)
        return NULL;

    json_t *unrestricted = json_object();
    json_put(unrestricted, "lifted", restriction_names(key.lifted));
    lifespan_put(unrestricted, growth_search(comparison, key));
    return unrestricted;
}

// Adds what the choice, or the lack of one, depends on besides the options' hardware.
static void add_reasons(struct comparison *comparison, size_t best, json_t *summary)
{
    json_put(summary, "speed_margins", speed_margins(comparison, best));
    if (best != NO_OPTION) {
        json_put(summary, "unrestricted", lifespan_without_restrictions(comparison, best));
        return;
    }

    size_t nearest = find_nearest(comparison, json_object_get(summary, "options"));
    json_put(summary, "nearest", name_or_null(comparison, nearest));
    if (nearest != NO_OPTION && comparison->study->goals.count > 0)
        json_put(summary, "restrictions",
                 try_without_restrictions(&comparison->cache, option_key(nearest)));
}

static json_t *start_summary(struct comparison *comparison)
{
    json_t *summary = study_heading(comparison->study, "compare");
    json_object_del(summary, "vary");
    json_object_del(summary, "along");
    for (size_t index = 0; index < comparison->option_goals.count; index++)
        json_array_append_new(json_object_get(summary, "goals"),
                              json_string(comparison->option_goals.items[index].text));

    json_put(summary, "budget", json_null());
    if (isfinite(comparison->budget))
        json_put_number(summary, "budget", comparison->budget);
    json_put_number(summary, "cost_period", comparison->cost_period);
    json_put_number(summary, "horizon", (double)comparison->horizon);
    json_put_number(summary, "growth_per_year", comparison->study->first.yearly_growth);
    json_put(summary, "growth_from", day_of_growth(comparison, 0));
    return summary;
}

static void search_growth_of_all(struct comparison *comparison)
{
    if (!comparison_has_growth(comparison))
        return;

    ARRAY(struct point_key) keys = {0};
    for (size_t option = 0; option < comparison_option_count(comparison); option++)
        if (!option_run_shortfall(comparison, option, NO_SPEED_ERROR))
            array_push(&keys, option_key(option));
    growth_search_together(comparison, keys.items, keys.count);
    array_free(&keys);
}

// The summary is of no use if the cache has failed meanwhile.
static json_t *decide(struct comparison *comparison, struct points *played)
{
    search_growth_of_all(comparison);
    comparison->horizon = comparison_find_horizon(comparison);
    size_t best = comparison_choose(comparison, NO_SPEED_ERROR, NO_OPTION);

    json_t *summary = start_summary(comparison);
    json_t *options = json_put(summary, "options", json_object());
    played->replications = comparison->cache.runs.replications;
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        json_t *described = option_describe(comparison, option, best);
        json_put(options, comparison_option_name(comparison, option), described);
        if (json_is_true(json_object_get(described, "random")))
            json_put(summary, "random", json_true());
        points_add_copy(played, &comparison->cache.runs, option);
    }

    add_choice(comparison, best, summary);
    json_put(summary, "undecided", comparison_doubts(comparison, options, best));

    // Of the second comparison, in which the unexplained waits are kept, only the choice is shown.
    if (comparison->study->unexplained != UNEXPLAINED_KEPT)
        add_reasons(comparison, best, summary);
    return summary;
}

static bool list_hardware(struct comparison *comparison, struct error *error)
{
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        json_t *hardware = hardware_of_option(comparison->study, option, error);
        if (!hardware)
            return false;
        json_array_append_new(comparison->hardware, hardware);
    }
    return true;
}

// For the progress display, which needs only a rough number.
static void expect_runs(const struct comparison *comparison)
{
    enum { POINTS_FOR_GROWTH = 6, POINTS_FOR_SPEEDS = 6 };

    struct study *study = comparison->study;
    if (!study->progress)
        return;

    size_t points_each = 1 + POINTS_FOR_SPEEDS;
    if (comparison_has_growth(comparison))
        points_each += POINTS_FOR_GROWTH;
    size_t points = 1 + points_each * (study->point_count - 1);
    study->progress->total = (int64_t)(points * study->first.replications) * STEPS_PER_RUN;
}

json_t *compare_options(struct study *study, struct demands demands, struct points *played,
                        struct error *error)
{
    struct comparison comparison = {
        .study = study,
        .cache = point_cache_init(study, error),
        .budget = demands.budget,
        .option_goals = demands.option_goals,
        .hardware = json_array(),
    };
    expect_runs(&comparison);

    json_t *summary = NULL;
    if (list_hardware(&comparison, error)) {
        comparison_simulate_options(&comparison);
        if (!comparison.cache.failed)
            summary = decide(&comparison, played);
    }
    if (comparison.cache.failed) {
        json_decref(summary);
        summary = NULL;
    }

    point_cache_free(&comparison.cache);
    json_decref(comparison.hardware);
    return summary;
}
