// The method:
//
//  1. Simulate every option on the same seeds, so that their differences are paired.
//  2. Find for how long each meets the goals as the workload grows (compare_growth.c).
//  3. Choose the best (compare_choice.c), and see which others cannot be told apart from it.
//  4. Find how far each estimated speed could be off before that choice flips (compare_speeds.c).
//
// This file leads through those steps, and writes the summary.
#include "sim/study/compare.h"

#include <math.h>
#include <string.h>

#include "base/util/date.h"
#include "sim/study/compare_choice.h"
#include "sim/study/compare_growth.h"
#include "sim/study/compare_hardware.h"
#include "sim/study/compare_speeds.h"

// A smaller difference in the mean turnaround decides nothing, even if no noise hides it.
#define NEGLIGIBLE_SHARE 0.01

enum { DAY_TEXT_LENGTH = sizeof "2026-03-31" - 1 };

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

// Each option was the first in the cache's runs to be added, so its number is the same there.
static json_t *differences_between(const struct comparison *comparison, size_t option, size_t other)
{
    json_t *differences =
        points_differences(&comparison->cache.runs, option, other, comparison->study->goals);

    // The runs' own costs may cover periods of different lengths.
    json_object_del(differences, COST_FIGURE);
    return differences;
}

// The day from which growth counts: the last of the jobs' period, or else that of time 0. It is
// empty if the scenario has no dates.
static struct phrase first_day_of_growth(struct comparison *comparison)
{
    const json_t *as_is = option_summary(comparison, 0, NO_SPEED_ERROR);
    const char *date = json_text(as_is, "period.end");
    if (!*date)
        date = json_text(as_is, "start");
    return phrase_of("%.*s", DAY_TEXT_LENGTH, date);
}

static json_t *day_after_years(struct phrase first_day, double years)
{
    int64_t time;
    if (date_parse(first_day.text, DATE_ORDER_UNKNOWN, &time) != DATE_READ)
        return json_null();
    return json_stringn(date_phrase(time + llround(years * YEAR), NULL).text, DAY_TEXT_LENGTH);
}

static void add_lifespan(struct comparison *comparison, size_t option, json_t *summary)
{
    json_put(summary, LASTS_FIGURE, json_null());
    if (!comparison_has_growth(comparison))
        return;

    struct lifespan lifespan = {0};
    if (!option_run_shortfall(comparison, option, NO_SPEED_ERROR))
        lifespan = growth_search(comparison, option_key(option));

    double years = (double)lifespan.tenths / TENTHS_PER_YEAR;
    json_put_number(summary, LASTS_FIGURE, years);
    json_put(summary, "lasts_is_at_least", json_boolean(lifespan.is_lower_bound));
    json_put(summary, "lasts_until", day_after_years(first_day_of_growth(comparison), years));
    json_put(summary, "growth", growth_curve(comparison, option));
}

// Makes the cost of a cluster or a pool cover the comparison's period, and not that of its own
// runs.
static void scale_cost(json_t *figures, json_t *intervals, double factor)
{
    double cost = json_number_at(figures, COST_FIGURE);
    if (isfinite(cost * factor))
        json_put_number(figures, COST_FIGURE, cost * factor);
    json_object_del(intervals, COST_FIGURE);
}

static void add_costs(struct comparison *comparison, size_t option, json_t *summary)
{
    double factor = comparison->cost_period / figure_get(summary, "measured_time");
    const char *name;
    json_t *pool;
    json_object_foreach (json_object_get(summary, "pools"), name, pool)
        scale_cost(pool, json_object_get(json_find(summary, "ci95.pools"), name), factor);

    json_object_del(json_object_get(summary, "ci95"), COST_FIGURE);
    json_put_number(summary, COST_FIGURE,
                    option_figure(comparison, option, NO_SPEED_ERROR, COST_FIGURE));
    json_put_number(summary, YEARLY_COST_FIGURE,
                    option_figure(comparison, option, NO_SPEED_ERROR, YEARLY_COST_FIGURE));
}

// Adds the verdicts on the option's own figures to those on its runs.
static void add_option_verdicts(const struct comparison *comparison, json_t *summary)
{
    if (comparison->option_goals.count == 0)
        return;

    json_t *run_verdicts = json_incref(json_object_get(summary, "goals"));
    json_t *runs = json_array();
    for (size_t run = 0; run < comparison->cache.runs.replications; run++)
        json_array_append(runs, summary);
    goals_judge(comparison->option_goals, summary, runs);
    json_decref(runs);

    if (run_verdicts) {
        json_array_extend(run_verdicts, json_object_get(summary, "goals"));
        json_put(summary, "goals", run_verdicts);
    }
}

static json_t *describe_option(struct comparison *comparison, size_t option, size_t best)
{
    json_t *summary = json_deep_copy(option_summary(comparison, option, NO_SPEED_ERROR));
    json_object_del(summary, "set");
    json_object_update_new(summary, json_deep_copy(comparison_hardware(comparison, option)));
    json_put(summary, "within_budget", json_boolean(option_is_within_budget(comparison, option)));
    add_costs(comparison, option, summary);
    add_lifespan(comparison, option, summary);
    add_option_verdicts(comparison, summary);

    const char *shortfall = option_shortfall(comparison, option, NO_SPEED_ERROR);
    json_put(summary, "meets", json_boolean(!shortfall));
    json_put(summary, "shortfall", shortfall ? json_string(shortfall) : NULL);

    if (option > 0)
        json_put(summary, "versus",
                 json_pack("{so}", "differences", differences_between(comparison, option, 0)));
    if (best != NO_OPTION && option != best)
        json_put(summary, "versus_best",
                 json_pack("{so}", "differences", differences_between(comparison, option, best)));
    return summary;
}

static bool have_like_turnaround(struct comparison *comparison, size_t option, size_t best)
{
    json_t *differences = differences_between(comparison, option, best);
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

    // Of the second comparison, in which the unexplained waits are kept, only the choice is shown.
    if (comparison->study->unexplained != UNEXPLAINED_KEPT)
        json_put(summary, "speed_margins", speed_margins(comparison, best));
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
    json_put_number(summary, "growth_per_year", comparison->study->first.yearly_growth);
    json_put(summary, "growth_from", day_after_years(first_day_of_growth(comparison), 0));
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
    size_t best = comparison_choose(comparison, NO_SPEED_ERROR, NO_OPTION);

    json_t *summary = start_summary(comparison);
    json_t *options = json_put(summary, "options", json_object());
    played->replications = comparison->cache.runs.replications;
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        json_t *described = describe_option(comparison, option, best);
        json_put(options, comparison_option_name(comparison, option), described);
        if (json_is_true(json_object_get(described, "random")))
            json_put(summary, "random", json_true());
        points_add_copy(played, &comparison->cache.runs.list.items[option]);
    }

    add_choice(comparison, best, summary);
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
