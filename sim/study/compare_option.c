#include "sim/study/compare_option.h"

#include <math.h>

#include "base/util/date.h"
#include "sim/study/compare_choice.h"
#include "sim/study/compare_growth.h"
#include "sim/study/compare_horizon.h"

enum { DAY_TEXT_LENGTH = sizeof "2026-03-31" - 1 };

// Each option was the first in the cache's runs to be added, so its number is the same there.
json_t *option_differences(const struct comparison *comparison, size_t option, size_t other)
{
    json_t *differences =
        points_differences(&comparison->cache.runs, option, other, comparison->study->goals);

    // The runs' own costs may cover periods of different lengths.
    json_object_del(differences, COST_FIGURE);
    return differences;
}

json_t *day_of_growth(struct comparison *comparison, double years)
{
    const json_t *as_is = option_summary(comparison, 0, NO_SPEED_ERROR);
    const char *date = json_text(as_is, "period.end");
    if (!*date)
        date = json_text(as_is, "start");

    int64_t time;
    struct phrase first_day = phrase_of("%.*s", DAY_TEXT_LENGTH, date);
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

    lifespan_put(summary, lifespan);
    json_put(summary, "lasts_until", day_of_growth(comparison, lifespan_years(lifespan)));
    json_put(summary, "growth", growth_curve(comparison, option));
}

// Makes the cost of each pool cover the comparison's period, and not that of its own runs.
static void restate_pool_costs(const struct comparison *comparison, json_t *summary)
{
    const char *name;
    json_t *pool;
    json_object_foreach (json_object_get(summary, "pools"), name, pool) {
        double factor = comparison->cost_period / figure_get(summary, "measured_time");
        double cost = json_number_at(pool, COST_FIGURE) * factor;
        const json_t *spending = json_object_get(json_find(summary, "spending.pools"), name);
        if (spending)
            cost = json_number_at(spending, YEARLY_COST_FIGURE) * comparison->cost_period /
                   in_seconds(YEAR);

        if (isfinite(cost))
            json_put_number(pool, COST_FIGURE, cost);
        json_object_del(json_object_get(json_find(summary, "ci95.pools"), name), COST_FIGURE);
    }
}

static void add_costs(struct comparison *comparison, size_t option, json_t *summary)
{
    restate_pool_costs(comparison, summary);
    json_object_del(json_object_get(summary, "ci95"), COST_FIGURE);
    json_put_number(summary, COST_FIGURE,
                    option_figure(comparison, option, NO_SPEED_ERROR, COST_FIGURE));
    json_put_number(summary, YEARLY_COST_FIGURE,
                    option_figure(comparison, option, NO_SPEED_ERROR, YEARLY_COST_FIGURE));
}

// The option's `lasts` must have been added.
static bool lasts_until_horizon(const struct comparison *comparison, const json_t *summary)
{
    return comparison->horizon > 0 &&
           figure_get(summary, LASTS_FIGURE) >= (double)comparison->horizon;
}

static void add_horizon_cost(struct comparison *comparison, size_t option, size_t best,
                             json_t *summary)
{
    json_put_number(json_put(summary, "over_horizon", json_object()), YEARLY_COST_FIGURE,
                    horizon_yearly_cost(comparison, option_key(option)));

    json_t *differences = json_find(summary, "versus_best.differences");
    if (differences)
        json_put(differences, HORIZON_COST_FIGURE,
                 horizon_cost_difference(comparison, option, best));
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

json_t *option_describe(struct comparison *comparison, size_t option, size_t best)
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
                 json_pack("{so}", "differences", option_differences(comparison, option, 0)));
    if (best != NO_OPTION && option != best)
        json_put(summary, "versus_best",
                 json_pack("{so}", "differences", option_differences(comparison, option, best)));
    if (lasts_until_horizon(comparison, summary))
        add_horizon_cost(comparison, option, best, summary);
    return summary;
}
