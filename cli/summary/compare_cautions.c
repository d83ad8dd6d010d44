// Reasons to doubt the decision of a comparison.
#include "cli/summary/compare.h"

#include <math.h>

#include "cli/summary/hardware_words.h"
#include "cli/summary/points.h"
#include "cli/summary/words.h"

// New nodes that are used less than this have hardly changed the cluster.
#define IDLE_SHARE 0.001

typedef bool option_test(const json_t *comparison, const json_t *option);

// "\"four h100\" and \"ten l40s\"", for the options that pass a test; or empty.
static const char *options_where(struct sheet *sheet, const json_t *comparison, option_test *test)
{
    enum { MAX_NAMED = 3 };

    const char *words = "";
    size_t count = 0;
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (!test(comparison, option))
            continue;
        if (count < MAX_NAMED)
            words = words_join(&sheet->arena, words, " and ", option_words(sheet, name));
        count++;
    }

    if (count > MAX_NAMED)
        return sheet_format(sheet, "%s and %zu more", words, count - MAX_NAMED);
    return words;
}

// Adds a caution of three parts, unless no option passes the test.
static void caution_where(struct sheet *sheet, const json_t *comparison, option_test *test,
                          const char *before_names, const char *after_names)
{
    const char *names = options_where(sheet, comparison, test);
    if (*names)
        sheet_caution(sheet, sheet_format(sheet, "%s %s%s", before_names, names, after_names));
}

static const json_t *best_option(const json_t *comparison)
{
    return option_named(comparison, chosen_name(comparison, "best"));
}

static bool has_goal_on(const json_t *option, const char *figure)
{
    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(option, "goals"), index, verdict)
        if (text_is(verdict, "figure", figure))
            return true;
    return false;
}

static bool is_best_by_a_narrow_margin(const json_t *comparison, const json_t *option)
{
    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(option, "goals"), index, verdict)
        if (flag_is_set(verdict, "within_noise"))
            return option == best_option(comparison);
    return false;
}

// Whether it would have been chosen, but for a miss that may be due to chance.
static bool misses_narrowly(const json_t *comparison, const json_t *option)
{
    bool is_dearer =
        figure_get(option, "cost_per_year") > figure_get(best_option(comparison), "cost_per_year");
    if (is_dearer || !text_is(option, "shortfall", "goals") ||
        !flag_is_set(option, "within_budget"))
        return false;

    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(option, "goals"), index, verdict)
        if (!flag_is_set(verdict, "met") && !flag_is_set(verdict, "within_noise"))
            return false;
    return true;
}

static bool has_idle_new_nodes(const json_t *comparison, const json_t *option)
{
    // Where nothing waits, idle nodes are no sign of a mistake.
    if (figure_get(option_as_is(comparison), "wait.mean") == 0)
        return false;

    size_t index;
    const json_t *pool;
    json_array_foreach (json_object_get(option, "hardware"), index, pool) {
        const json_t *use =
            json_object_get(json_object_get(option, "pools"), json_text(pool, "pool"));
        bool has_gpus = figure_in(pool, "hardware[]", "gpus") > 0;
        double share = figure_in(use, "pools.*", has_gpus ? "utilization.gpu" : "utilization.cpu");
        if (figure_in(pool, "hardware[]", "added") > 0 && share < IDLE_SHARE && !pool_scales(pool))
            return true;
    }
    return false;
}

static bool has_unpriced_new_nodes(const json_t *comparison, const json_t *option)
{
    bool has_budget = !isnan(figure_get(comparison, "budget"));
    if (!has_budget && !any_option_has(comparison, "cost_per_year"))
        return false;

    size_t index;
    const json_t *pool;
    json_array_foreach (json_object_get(option, "hardware"), index, pool) {
        bool has_price = figure_in(pool, "hardware[]", "purchase_price") > 0 ||
                         figure_in(pool, "hardware[]", "price_per_hour") > 0;
        if (figure_in(pool, "hardware[]", "added") > 0 && !has_price)
            return true;
    }
    return false;
}

static bool is_best_but_rents_nodes(const json_t *comparison, const json_t *option)
{
    if (option != best_option(comparison) || isnan(figure_get(comparison, "budget")))
        return false;

    size_t index;
    const json_t *pool;
    json_array_foreach (json_object_get(option, "hardware"), index, pool) {
        bool is_rented = figure_in(pool, "hardware[]", "purchase_price") == 0 &&
                         figure_in(pool, "hardware[]", "price_per_hour") > 0;
        if (figure_in(pool, "hardware[]", "added") > 0 && is_rented)
            return !has_goal_on(option, "cost_per_year");
    }
    return false;
}

static bool is_best_but_soon_outrun(const json_t *comparison, const json_t *option)
{
    return option == best_option(comparison) && figure_get(option, "lasts") < 1 &&
           !flag_is_set(option, "lasts_is_at_least") && !has_goal_on(option, "lasts");
}

// `cluster: {h100: ...}` is easily written for `cluster.h100: ...`.
static bool replaces_cluster(const json_t *comparison, const json_t *option)
{
    const json_t *change = json_object_get(json_object_get(option, "changes"), "cluster");
    if (!json_is_null(change))
        return false;

    double removed = 0;
    size_t index;
    const json_t *pool;
    json_array_foreach (json_object_get(option, "hardware"), index, pool)
        removed += figure_in(pool, "hardware[]", "removed");
    return removed > 0 && removed == figure_get(option_as_is(comparison), "cluster.nodes");
}

static bool changes_jobs(const json_t *comparison, const json_t *option)
{
    (void)comparison;
    return !flag_is_set(option, "keeps_jobs");
}

static bool is_best_but_overloaded(const json_t *comparison, const json_t *option)
{
    return option == best_option(comparison) && option_ends_overloaded(option);
}

static void add_losses(struct sheet *sheet, const json_t *comparison)
{
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        double unserved = figure_get(option, "jobs.rejected") + figure_get(option, "jobs.stranded");
        bool is_best = text_is(comparison, "best", name);
        if (unserved > 0 && (is_best || text_is(option, "shortfall", "rejections")))
            sheet_caution(sheet, sheet_format(sheet, "%s cannot run %s, which the waits leave out",
                                              option_words(sheet, name),
                                              human_count(unserved, "job").text));
        else if (text_is(option, "shortfall", "lost_work"))
            sheet_caution(sheet, sheet_format(sheet, "with %s, %s", option_words(sheet, name),
                                              lost_work_words(sheet, option)));
    }
}

// Without a horizon the choice goes by what the options cost today, but rent grows with the work.
static void add_rent_growth(struct sheet *sheet, const json_t *comparison)
{
    if (figure_get(comparison, "horizon") > 0)
        return;

    const json_t *best = best_option(comparison);
    const json_t *last = option_last_good_moment(best);
    double cost = figure_in(last, "growth[]", "cost_per_year");
    if (point_scales(best) && round(cost - figure_get(best, "cost_per_year")) > 0)
        sheet_caution(
            sheet,
            sheet_format(sheet,
                         "the costs are for today's work; after %s of growth, %s costs %s a year. "
                         "With a goal such as 'lasts>=2', the mean cost over the years decides",
                         human_count(figure_get(best, "lasts"), "year").text,
                         option_words(sheet, chosen_name(comparison, "best")),
                         money_text(sheet, cost)));
}

static void add_noise_cautions(struct sheet *sheet, const json_t *comparison)
{
    if (!flag_is_set(comparison, "random"))
        sheet_caution(sheet,
                      "the jobs are fixed, so this cannot show how another period would "
                      "differ; a trace gets intervals from `resample: true` and replications");
    else if (figure_get(comparison, "replications") == 1)
        sheet_caution(sheet, "this rests on one draw of the workload, so a difference may be "
                             "noise; add --replications 20");

    caution_where(sheet, comparison, is_best_by_a_narrow_margin, "a close call:",
                  " meets a goal by less than the noise; more replications would tell");
    caution_where(sheet, comparison, misses_narrowly,
                  "a close call: a goal is missed by less than "
                  "the noise with",
                  "; more replications would tell");
}

void add_compare_cautions(struct sheet *sheet, const json_t *comparison)
{
    add_losses(sheet, comparison);
    add_spot_caution(sheet, best_option(comparison));
    caution_where(sheet, comparison, replaces_cluster, "every present node is removed by",
                  "; to add a pool, write `cluster.NAME` as one key");
    caution_where(sheet, comparison, has_idle_new_nodes, "new nodes stand idle with",
                  "; if they are to take the present jobs, check their `accepts`, `partitions` "
                  "and size");
    caution_where(sheet, comparison, has_unpriced_new_nodes, "new nodes count as free with",
                  "; give them a `purchase_price`");
    caution_where(sheet, comparison, is_best_but_rents_nodes,
                  "the budget bounds only purchases, and so not the rent of",
                  "; to bound that, add a goal on `cost_per_year`");
    caution_where(sheet, comparison, is_best_but_soon_outrun, "growth outruns",
                  " within a year; to choose for longer, add such as --goal 'lasts>=2'");
    add_rent_growth(sheet, comparison);
    caution_where(sheet, comparison, changes_jobs, "the jobs themselves are changed by",
                  ", so the difference is not that of the cluster alone");
    caution_where(sheet, comparison, is_best_but_overloaded,
                  "before its time is up, the offered load passes 100% with",
                  ". Its waits then end only because the jobs stop arriving, so it will not "
                  "last as long as that; simulate a longer period");
    add_noise_cautions(sheet, comparison);

    if (figure_get(comparison, "growth_per_year") > 0 && !comparison_states_goals(comparison))
        sheet_caution(sheet, "growth is left out, because there is no goal that it could outrun; "
                             "add such as --goal 'wait.p95<1h'");
}
