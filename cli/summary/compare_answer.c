// The decision of a comparison in a sentence, and the reasons for it.
#include "cli/summary/compare.h"

#include <math.h>
#include <string.h>

#include "cli/summary/facts.h"
#include "cli/summary/points.h"
#include "cli/summary/words.h"

#define NEAR_COST_SHARE 0.05
#define NOTABLE_YEARS 0.45 // half a year, less the rounding of tenths

static const char *the_goals(const json_t *comparison)
{
    return json_array_size(json_object_get(comparison, "goals")) > 1 ? "the goals" : "the goal";
}

// " within the budget", or empty if there is none.
static const char *reach_words(const json_t *comparison)
{
    return isnan(figure_get(comparison, "budget")) ? "" : " within the budget";
}

// The years of growth after which the busiest resource is offered all that it can do.
static double years_to_overload(const json_t *comparison, const json_t *option)
{
    return -log(peak_offered_load(option)) / log1p(figure_get(comparison, "growth_per_year"));
}

// An overloaded option meets its goals only because the simulated jobs come to an end, so its
// lifespan is no date to plan by.
static const char *overload_words(struct sheet *sheet, const json_t *comparison,
                                  const json_t *option)
{
    double years = floor(10 * years_to_overload(comparison, option)) / 10;
    if (years > 0)
        return sheet_format(sheet, " now, but is overloaded after %.1f years",
                            fmin(years, figure_get(option, "lasts")));
    return " for these jobs, but is overloaded if more keep coming";
}

// " until about March 2029", " for 2.4 years", or empty.
static const char *until_words(struct sheet *sheet, const json_t *comparison, const json_t *option)
{
    const char *lifespan = lifespan_words(sheet, option);
    if (!*lifespan)
        return "";
    if (figure_get(option, "lasts") == 0)
        return " now, with no room to grow";
    if (option_ends_overloaded(option))
        return overload_words(sheet, comparison, option);

    const char *month = month_words(sheet, json_text(option, "lasts_until"));
    if (*month && !flag_is_set(option, "lasts_is_at_least"))
        return sheet_format(sheet, " until about %s", month);
    return sheet_format(sheet, " for %s", lifespan);
}

// ", for €400,000", or empty.
static const char *price_words(struct sheet *sheet, const json_t *option)
{
    if (figure_get(option, "purchase") > 0)
        return sheet_format(sheet, ", for %s", figure_text(sheet, option, "purchase"));
    return "";
}

static const char *headline_for_goals(struct sheet *sheet, const json_t *comparison,
                                      const char *name)
{
    const json_t *best = option_named(comparison, name);
    if (is_as_is(name))
        return sheet_format(sheet, "Change nothing yet: the cluster as it is meets %s%s.",
                            the_goals(comparison), until_words(sheet, comparison, best));

    return sheet_format(sheet, "Choose %s%s: it meets %s%s.", option_words(sheet, name),
                        price_words(sheet, best), the_goals(comparison),
                        until_words(sheet, comparison, best));
}

static const char *headline_for_turnaround(struct sheet *sheet, const json_t *comparison,
                                           const char *name)
{
    const json_t *best = option_named(comparison, name);
    const char *turnaround = figure_text(sheet, best, "turnaround.mean");
    if (is_as_is(name))
        return sheet_format(sheet,
                            "Change nothing: no option%s does better than the present mean "
                            "turnaround of %s.",
                            reach_words(comparison), turnaround);
    return sheet_format(
        sheet, "Choose %s%s: it gives the least mean turnaround%s, %s against %s now.",
        option_words(sheet, name), price_words(sheet, best), reach_words(comparison), turnaround,
        figure_text(sheet, option_as_is(comparison), "turnaround.mean"));
}

static const char *headline_for_tie(struct sheet *sheet, const json_t *comparison, const char *best)
{
    const json_t *tied = json_object_get(comparison, "tied_with_best");
    const char *others = option_words(sheet, tied_name(comparison, 0));
    if (json_array_size(tied) > 1)
        others = sheet_format(sheet, "%zu other options", json_array_size(tied));

    const char *how = "their mean turnaround is about the same";
    if (comparison_states_goals(comparison))
        how = sheet_format(sheet, "they meet %s at the same cost, with about the same turnaround",
                           the_goals(comparison));
    return sheet_format(sheet, "%s and %s cannot be told apart: %s.",
                        capitalised(&sheet->arena, option_words(sheet, best)), others, how);
}

// Among options that do equally well, the price is what is left to decide.
static const char *tie_advice(struct sheet *sheet, const json_t *comparison, const char *best)
{
    const char *cheapest = best;
    double least_cost = option_deciding_cost(option_named(comparison, best));
    double most_cost = least_cost;
    bool includes_as_is = is_as_is(best);

    size_t count = json_array_size(json_object_get(comparison, "tied_with_best"));
    for (size_t index = 0; index < count; index++) {
        const char *name = tied_name(comparison, index);
        double cost = option_deciding_cost(option_named(comparison, name));
        most_cost = fmax(most_cost, cost);
        if (is_as_is(name))
            includes_as_is = true;
        if (cost < least_cost) {
            cheapest = name;
            least_cost = cost;
        }
    }

    if (round(most_cost - least_cost) > 0)
        return sheet_format(sheet, "Of these, %s costs least.", option_words(sheet, cheapest));
    return includes_as_is ? "So no change is called for." : "Decide on other grounds.";
}

static const char *runner_up_for_goals(struct sheet *sheet, const json_t *comparison,
                                       const json_t *best, const char *name)
{
    const json_t *runner_up = option_named(comparison, name);
    double extra = option_deciding_cost(runner_up) - option_deciding_cost(best);
    const char *cost = "";
    if (round(extra) > 0)
        cost = sheet_format(sheet, "costs %s a year more, and ", money_text(sheet, extra));
    else if (any_option_has(comparison, "cost_per_year"))
        cost = "costs the same, and ";

    const char *until = until_words(sheet, comparison, runner_up);
    return sheet_format(sheet, "Next best is %s, which %smeets %s%s.", option_words(sheet, name),
                        cost, the_goals(comparison), *until ? until : " too");
}

static const char *runner_up_sentence(struct sheet *sheet, const json_t *comparison,
                                      const json_t *best)
{
    const char *name = chosen_name(comparison, "runner_up");
    if (!name)
        return "";
    if (comparison_states_goals(comparison))
        return runner_up_for_goals(sheet, comparison, best, name);

    const json_t *runner_up = option_named(comparison, name);
    return sheet_format(sheet, "Next best is %s%s, with %s.", option_words(sheet, name),
                        price_words(sheet, runner_up),
                        figure_text(sheet, runner_up, "turnaround.mean"));
}

// The cheaper of two options wins however little cheaper it is, so a reader must know if it is
// little.
static const char *near_cost_sentence(const json_t *comparison, const json_t *best)
{
    const json_t *runner_up = option_named(comparison, chosen_name(comparison, "runner_up"));
    double as_is = option_deciding_cost(option_as_is(comparison));
    double added = option_deciding_cost(best) - as_is;
    double gap = option_deciding_cost(runner_up) - option_deciding_cost(best);
    if (round(gap) > 0 && gap <= NEAR_COST_SHARE * added && !isnan(figure_get(best, "lasts")))
        return "The two cost so nearly the same that how long each lasts may matter more.";
    return "";
}

static bool is_floor_on_lifespan(const json_t *verdict)
{
    return text_is(verdict, "figure", "lasts") && strchr(json_text(verdict, "goal"), '>');
}

// "the mean wait under 1h, for at least 2 years".
static const char *aim_words(struct sheet *sheet, const json_t *comparison)
{
    const char *how_long = "";
    json_t *others = json_pack("{s[] ss}", "goals", "currency", json_text(comparison, "currency"));
    size_t index;
    json_t *verdict;
    json_array_foreach (json_object_get(option_as_is(comparison), "goals"), index, verdict) {
        if (!is_floor_on_lifespan(verdict)) {
            json_array_append(json_object_get(others, "goals"), verdict);
            continue;
        }
        const char *relation = strchr(json_text(verdict, "goal"), '=') ? "at least" : "over";
        how_long = sheet_format(sheet, ", for %s %s", relation,
                                human_count(figure_in(verdict, "goals[]", "bound"), "year").text);
    }

    const char *words = sheet_format(sheet, "%s%s", goals_words(&sheet->arena, others), how_long);
    json_decref(others);
    return words;
}

static const char *goals_sentence(struct sheet *sheet, const json_t *comparison)
{
    if (!comparison_states_goals(comparison))
        return "";
    return sheet_format(sheet, "The aim is to keep %s.", aim_words(sheet, comparison));
}

static const char *reason_sentence(struct sheet *sheet, const json_t *comparison, const char *best)
{
    if (is_as_is(best) || !comparison_states_goals(comparison))
        return goals_sentence(sheet, comparison);

    const char *rank = "only";
    const json_t *runner_up = option_named(comparison, chosen_name(comparison, "runner_up"));
    if (runner_up) {
        double cost = option_deciding_cost(option_named(comparison, best));
        rank = round(option_deciding_cost(runner_up) - cost) > 0 ? "cheapest" : "best";
    }

    return sheet_format(sheet, "It is the %s option%s that keeps %s.", rank,
                        reach_words(comparison), aim_words(sheet, comparison));
}

static const char *horizon_sentence(struct sheet *sheet, const json_t *comparison)
{
    const char *years = horizon_words(sheet, comparison);
    if (!*years)
        return "";
    return sheet_format(sheet, "Rent grows with the work, so the mean cost over %s decides.",
                        years);
}

// Such an option can look better in the table than the best does.
static const char *passed_over_sentence(const json_t *comparison)
{
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option)
        if (option_falls_short_by_losses(option) && flag_is_set(option, "within_budget") &&
            !is_as_is(name))
            return "Options that reject jobs or lose work do not count.";
    return "";
}

// More hardware cannot make up for a limit, so a reader who is about to buy some must know.
static const char *restrictions_sentence(struct sheet *sheet, const json_t *comparison)
{
    if (flag_is_set(comparison, "restrictions.are_to_blame"))
        return sheet_format(
            sheet, "The %s hold its jobs back: without them it would meet a goal that it misses.",
            list_words(sheet, json_find(comparison, "restrictions.lifted")));

    const json_t *unrestricted = json_object_get(comparison, "unrestricted");
    const json_t *best = option_named(comparison, chosen_name(comparison, "best"));
    if (figure_get(unrestricted, "lasts") - figure_get(best, "lasts") >= NOTABLE_YEARS)
        return sheet_format(sheet, "Without the %s, it would last %s.",
                            list_words(sheet, json_object_get(unrestricted, "lifted")),
                            lifespan_words(sheet, unrestricted));
    return "";
}

// The means put one option first, but another may have lost to it by chance.
static void add_undecided_answer(struct sheet *sheet, const json_t *comparison, const char *best)
{
    const json_t *doubts = json_object_get(comparison, "undecided");
    const json_t *doubt = json_array_get(doubts, 0);
    const char *others = option_words(sheet, json_text(doubt, "option"));
    if (json_array_size(doubts) > 1)
        others = sheet_format(sheet, "%zu other options", json_array_size(doubts));
    sheet->answer = sheet_format(sheet, "It is too close to call between %s and %s.",
                                 option_words(sheet, best), others);

    sheet_explain(sheet, goals_sentence(sheet, comparison));
    sheet_explain(
        sheet,
        sheet_format(sheet,
                     "On average %s is best, but it differs from %s in the %s by less than the "
                     "noise. More than %s would tell.",
                     option_words(sheet, best), option_words(sheet, json_text(doubt, "option")),
                     figure_label(&sheet->arena, json_text(doubt, "figure")),
                     count_text(sheet, comparison, "replications", "replication")));
}

static void add_recommendation(struct sheet *sheet, const json_t *comparison, const char *best)
{
    if (json_array_size(json_object_get(comparison, "undecided")) > 0) {
        add_undecided_answer(sheet, comparison, best);
        return;
    }

    if (json_array_size(json_object_get(comparison, "tied_with_best")) > 0) {
        sheet->answer = headline_for_tie(sheet, comparison, best);
        sheet_explain(sheet, goals_sentence(sheet, comparison));
        sheet_explain(sheet, tie_advice(sheet, comparison, best));
        return;
    }

    if (comparison_states_goals(comparison))
        sheet->answer = headline_for_goals(sheet, comparison, best);
    else
        sheet->answer = headline_for_turnaround(sheet, comparison, best);
    sheet_explain(sheet, reason_sentence(sheet, comparison, best));
    sheet_explain(sheet, horizon_sentence(sheet, comparison));
    sheet_explain(sheet, passed_over_sentence(comparison));
    sheet_explain(sheet, restrictions_sentence(sheet, comparison));
    sheet_explain(sheet, runner_up_sentence(sheet, comparison, option_named(comparison, best)));
    sheet_explain(sheet, near_cost_sentence(comparison, option_named(comparison, best)));
}

// Of the options that meet the goals, whatever the budget, the one with the least purchase; or
// NULL.
static const char *least_purchase_that_meets(const json_t *comparison)
{
    const char *least = NULL;
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (!flag_is_set(option, "meets"))
            continue;
        if (!least || figure_get(option, "purchase") <
                          figure_get(option_named(comparison, least), "purchase"))
            least = name;
    }
    return least;
}

static const char *nearest_sentence(struct sheet *sheet, const json_t *comparison)
{
    const char *name = chosen_name(comparison, "nearest");
    if (!name)
        return "";

    const char *misses = "";
    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(option_named(comparison, name), "goals"), index, verdict) {
        if (flag_is_set(verdict, "met"))
            continue;
        const char *figure = json_text(verdict, "figure");
        double value = figure_in(verdict, "goals[]", "value");
        const char *miss = sheet_format(sheet, "the %s is %s", figure_label(&sheet->arena, figure),
                                        figure_value_phrase(sheet->currency, figure, value).text);
        if (text_is(verdict, "figure", "lasts"))
            miss = sheet_format(sheet, "the other goals hold for %s",
                                lifespan_words(sheet, option_named(comparison, name)));
        misses = words_join(&sheet->arena, misses, " and ", miss);
    }
    return sheet_format(sheet, "Nearest is %s, where %s.", option_words(sheet, name), misses);
}

static size_t count_options_that_lose_work(const json_t *comparison)
{
    size_t count = 0;
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option)
        if (flag_is_set(option, "loses_work") || text_is(option, "shortfall", "rejections"))
            count++;
    return count;
}

static void add_no_answer(struct sheet *sheet, const json_t *comparison)
{
    if (!any_option_has(comparison, "turnaround.max")) {
        sheet->answer = NO_JOBS_ANSWER;
        return;
    }

    sheet_explain(sheet, goals_sentence(sheet, comparison));
    const char *dearer = least_purchase_that_meets(comparison);
    double budget = figure_get(comparison, "budget");
    size_t losing = count_options_that_lose_work(comparison);
    if (dearer && !isnan(budget)) {
        sheet->answer = sheet_format(
            sheet, "No option meets %s within the budget of %s; %s would%s.", the_goals(comparison),
            money_text(sheet, budget), option_words(sheet, dearer),
            price_words(sheet, option_named(comparison, dearer)));
    } else if (losing == json_object_size(json_object_get(comparison, "options"))) {
        sheet->answer = "No option is good enough: each leaves some of the work undone.";
        sheet_explain(sheet,
                      sheet_format(sheet, "As it is, %s. A goal on the lost work allows more.",
                                   lost_work_words(sheet, option_as_is(comparison))));
    } else {
        sheet->answer = sheet_format(sheet, "No option meets %s%s.", the_goals(comparison),
                                     losing > 0 ? " and does all the work" : "");
    }
    sheet_explain(sheet, nearest_sentence(sheet, comparison));
    sheet_explain(sheet, restrictions_sentence(sheet, comparison));
}

void add_compare_answer(struct sheet *sheet, const json_t *comparison)
{
    const char *best = chosen_name(comparison, "best");
    if (best) {
        add_recommendation(sheet, comparison, best);
    } else {
        sheet->outcome = OUTCOME_BAD;
        add_no_answer(sheet, comparison);
    }
}
