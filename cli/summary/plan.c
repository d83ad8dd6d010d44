// The sheet of `plan`: the smallest cluster that meets the goals, and how far to trust that answer.
// Below, `best` is the point of the plan that is its answer.
#include "cli/summary/command_sheets.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util/units.h"
#include "cli/summary/facts.h"
#include "cli/summary/hardware_words.h"
#include "cli/summary/plan_cost.h"
#include "cli/summary/plan_page.h"
#include "cli/summary/plan_reasons.h"
#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"
#include "cli/summary/worst_served.h"

enum { MAX_STREAMS_NAMED = 5 };

// "8 a100 nodes; 6 h100 nodes", for a list of settings.
static const char *settings_words(struct sheet *sheet, const json_t *sets)
{
    const char *text = "";
    size_t index;
    const json_t *set;
    json_array_foreach (sets, index, set)
        text = words_join(&sheet->arena, text, "; ", set_words(&sheet->arena, set, NULL));
    return text;
}

// " (24 GPUs)", to follow the nodes that the answer names; or empty.
static const char *gpus_suffix(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    double gpus_of_varied_nodes = figure_get(plan, "answer.gpus");
    if (gpus_of_varied_nodes > 0)
        return sheet_format(sheet, " (%s)", human_count(gpus_of_varied_nodes, "GPU").text);

    double all_gpus = figure_get(best, "cluster.gpus");
    bool varies_cluster =
        fnmatch("cluster.*", json_text(plan, "along"), 0) == 0 && !point_scales(best);
    if (isnan(gpus_of_varied_nodes) && all_gpus > 0 && varies_cluster)
        return sheet_format(sheet, " (%s in the whole cluster)", human_count(all_gpus, "GPU").text);
    return "";
}

static void set_size_answer(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    const json_t *set = json_object_get(best, "set");
    const char *key = json_text(plan, "along");
    const char *gpus = gpus_suffix(sheet, plan, best);
    const char *before;
    const char *after;
    if (json_object_size(set) > 1) {
        bool has_price = figure_get(best, "cluster.price_per_hour") > 0;
        before = has_price ? "The cheapest way to keep" : "The smallest way to keep";
        after = sheet_format(sheet, " is %s%s.", point_words(sheet, best), gpus);
    } else if (key_counts_nodes(key)) {
        before = sheet_format(sheet, "It takes %s%s to keep", point_words(sheet, best), gpus);
        after = ".";
    } else {
        before = sheet_format(sheet, "The smallest value of %s that keeps",
                              key_words(&sheet->arena, key));
        after = sheet_format(sheet, " is %s%s.",
                             value_words(&sheet->arena, json_object_get(set, key)), gpus);
    }
    set_answer_on_goals(sheet, best, before, after);
    sheet_explain(sheet, rent_sentence(sheet, best));
}

// The best point may leave some jobs undone: too few to rule it out, or as a goal allows.
static void explain_undone_jobs(struct sheet *sheet, const json_t *best)
{
    if (figure_get(best, "jobs.rejected") > 0)
        sheet_explain(
            sheet,
            sheet_format(sheet,
                         "But that cluster rejects %s. `run` says why; if they are too large "
                         "for it, widen the range.",
                         count_text(sheet, best, "jobs.rejected", "job")));
    if (figure_get(best, "jobs.failed") >= 1)
        sheet_explain(
            sheet,
            sheet_format(sheet,
                         "But %s of %s fail there; add --goal 'jobs.failed<1' if no job may fail.",
                         figure_text(sheet, best, "jobs.failed"),
                         count_text(sheet, best, "jobs.submitted", "job")));
}

// `fresh` is the verdict on the same goal with the seeds that confirmed the answer, or NULL.
static const char *margin_words(struct sheet *sheet, const json_t *verdict, const json_t *fresh)
{
    double margin = figure_in(verdict, "goals[]", "margin");
    const char *text = "none";
    if (!isnan(margin))
        text = sheet_format(sheet, "%s of the bound", human_percent(margin).text);
    if (!fresh)
        return text;

    double value = figure_in(fresh, "answer.fresh_goals[]", "value");
    struct phrase shown = figure_value_phrase(sheet->currency, json_text(verdict, "figure"), value);
    return sheet_format(sheet, "%s; on fresh seeds the figure is %s", text, shown.text);
}

static void add_margin_facts(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    const json_t *fresh_verdicts = json_find(plan, "answer.fresh_goals");
    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(best, "goals"), index, verdict) {
        sheet_fact(sheet, "Goal met", verdict_words(sheet, best, verdict));
        sheet_fact(sheet, "Margin",
                   margin_words(sheet, verdict, json_array_get(fresh_verdicts, index)));
    }

    const char *figure = study_shown_figure(plan, 0);
    const char *worst_served = figure ? worst_served_words(sheet, best, figure) : "";
    if (*worst_served)
        sheet_fact(sheet, "Worst served", worst_served);
}

static const char *cost_words(struct sheet *sheet, const json_t *best)
{
    if (point_scales(best))
        return sheet_format(sheet, "%s a year, of which %s is for the pools that scale",
                            money_text(sheet, yearly_cost(best)),
                            figure_text(sheet, best, "spending.rented.cost_per_year"));

    double cost = figure_get(best, "cost");
    double price_per_hour = figure_get(best, "cluster.price_per_hour");
    double seconds = cost / price_per_hour * in_seconds(HOUR);
    return sheet_format(sheet, "%s an hour, or %s for the %s measured",
                        money_text(sheet, price_per_hour), money_text(sheet, cost),
                        human_duration(seconds).text);
}

static const char *growth_words(struct sheet *sheet, const json_t *plan)
{
    double growth = figure_get(plan, "answer.growth");
    if (isnan(growth))
        return "not known: the jobs are a fixed list and all arrive at once, so they cannot be "
               "made to arrive faster";
    if (growth == 0)
        return "none: a workload 1% larger misses a goal";

    const char *precision = flag_is_set(plan, "answer.growth_is_at_least") ? "over" : "about";
    const char *words =
        sheet_format(sheet, "the workload can grow by %s %s before a goal is missed", precision,
                     human_percent(growth).text);
    if (figure_get(plan, "answer.grown.cost_per_year") > 0)
        return sheet_format(sheet, "%s; it then costs %s a year", words,
                            figure_text(sheet, plan, "answer.grown.cost_per_year"));
    return words;
}

// Reasons why other jobs than the simulated ones might need another answer.
static void add_noise_cautions(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    if (!flag_is_set(best, "random"))
        sheet_caution(
            sheet, "these jobs are fixed, as a trace's are, so the answer holds only for them. "
                   "It cannot show how another month would differ, or how people would submit to "
                   "another cluster. `resample: true` gives a trace intervals");
    else if (figure_get(plan, "replications") == 1)
        sheet_caution(
            sheet,
            sheet_format(sheet, "this rests on one draw of the workload%s; add --replications 20",
                         json_object_get(best, "goals") ? ", and one more to confirm it" : ""));

    if (any_has_flag(json_object_get(best, "goals"), "within_noise") ||
        any_has_flag(json_find(plan, "answer.fresh_goals"), "within_noise"))
        sheet_caution(sheet,
                      "the margin is within the noise; take the next size up, or add replications");

    const json_t *unconfirmed = json_find(plan, "answer.unconfirmed");
    if (json_is_object(unconfirmed))
        sheet_caution(
            sheet, sheet_format(sheet, "a close call: the goals held at %s, but not on fresh seeds",
                                set_words(&sheet->arena, unconfirmed, NULL)));
}

// Reasons why the search might have answered another question than the user meant.
static void add_search_cautions(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    const char *failing = settings_words(sheet, json_find(plan, "answer.larger_that_fail"));
    if (*failing)
        sheet_caution(
            sheet,
            sheet_format(sheet, "more is not always better here: a goal is missed at %s", failing));

    const json_t *lowest = json_object_get(json_object_get(best, "set"), json_text(plan, "along"));
    bool is_zero = strtod(value_words(&sheet->arena, lowest), NULL) == 0;
    if (flag_is_set(plan, "answer.is_lowest_tried") && !is_zero && !plan_is_least_cost(plan))
        sheet_caution(sheet,
                      "this is the low end of the range, so an even lower value may be enough");
    if (figure_get(best, "overloaded") > 0)
        sheet_caution(
            sheet,
            "this cluster is overloaded, and meets the goals only because the jobs stop arriving");

    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(best, "set"), key, value) {
        bool is_searched = text_is(plan, "along", key);
        if (!is_searched && !key_keeps_jobs(key))
            sheet_caution(
                sheet,
                sheet_format(
                    sheet,
                    "%s changes the jobs, so the answer is for the easiest of these workloads; "
                    "the table has the others",
                    key));
    }
}

static void add_best_point_facts(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    sheet_fact(sheet, "Cluster", cluster_words(sheet, best));
    add_policy_fact(sheet, best);
    sheet_fact(sheet, "Offered load", load_words(sheet, best));
    add_rent_assumption(sheet, best);

    sheet_section(sheet, SECTION_DETAILS);
    add_margin_facts(sheet, plan, best);
    if (figure_get(best, "lost_work.total") > 0)
        sheet_fact(sheet, "Work lost", lost_work_words(sheet, best));
    sheet_fact(sheet, "Use", by_resource_words(sheet, best, "utilization"));
    if (figure_get(best, "cost") > 0)
        sheet_fact(sheet, "Cost", cost_words(sheet, best));
    if (json_object_get(best, "goals"))
        sheet_fact(sheet, "Room to grow", growth_words(sheet, plan));
    add_growth_restrictions_fact(sheet, plan);
    if (plan_is_least_cost(plan))
        add_least_cost_facts(sheet, plan);

    add_spot_caution(sheet, best);
    add_noise_cautions(sheet, plan, best);
    add_search_cautions(sheet, plan, best);
}

// Whether lost work is why the plan has no answer: either every point loses too much, or some point
// falls short in nothing else.
static bool lost_work_is_to_blame(const json_t *points)
{
    bool all_lose = true;
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (!point_loses_work(point))
            all_lose = false;
        else if (text_is(point, "shortfall", "lost_work"))
            return true;
    }
    return all_lose;
}

// Of the points that lose too much work, the one that loses least; or NULL. Among equals it is the
// last, which is the largest cluster.
static const json_t *least_losing_point(const json_t *points)
{
    const json_t *chosen = NULL;
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (!point_loses_work(point))
            continue;
        if (!chosen ||
            figure_get(point, "lost_work.total") <= figure_get(chosen, "lost_work.total"))
            chosen = point;
    }
    return chosen;
}

static bool any_point_has_jobs(const json_t *points)
{
    for (size_t index = 0; index < json_array_size(points); index++)
        if (summary_has_jobs(json_array_get(points, index)))
            return true;
    return false;
}

static void set_no_answer(struct sheet *sheet, const json_t *plan)
{
    const json_t *points = json_object_get(plan, "points");
    if (!any_point_has_jobs(points)) {
        sheet->answer = NO_JOBS_ANSWER;
        return;
    }

    const json_t *first = json_array_get(points, 0);
    if (!json_object_get(first, "goals")) {
        sheet->answer = "No value that was tried gets the work done.";
        sheet_explain(sheet, lost_work_advice(sheet, plan));
        return;
    }

    const char *opening = "No value that was tried keeps";
    if (!lost_work_is_to_blame(points)) {
        set_answer_on_goals(sheet, first, opening, ".");
        sheet_explain(sheet, missed_goals_advice(sheet, plan));
        return;
    }

    const json_t *closest = least_losing_point(points);
    set_answer_on_goals(sheet, first, opening, " and does 99% of the work.");
    sheet_explain(sheet, sheet_format(sheet, "With %s, %s.", point_words(sheet, closest),
                                      lost_work_words(sheet, closest)));
    sheet_explain(sheet, lost_work_advice(sheet, plan));
}

// "6,120 jobs, of notebooks, experiments and training".
static void add_workload_fact(struct sheet *sheet, const json_t *point)
{
    if (!summary_has_jobs(point))
        return;

    json_t *streams = json_object_get(point, "streams");
    size_t count = json_object_size(streams);
    const char *names = "";
    size_t index = 0;
    const char *name;
    const json_t *stream;
    json_object_foreach (streams, name, stream) {
        index++;
        names = words_join(&sheet->arena, names, index == count ? " and " : ", ", name);
    }

    double jobs = round(figure_get(point, "jobs.submitted"));
    bool is_mean = flag_is_set(point, "random") && figure_get(point, "replications") > 1;
    const char *about = is_mean ? "about " : "";
    const char *text = sheet_format(sheet, "%s%s", about, human_count(jobs, "job").text);
    if (count > 1 && count <= MAX_STREAMS_NAMED)
        text = sheet_format(sheet, "%s: %s", text, names);
    sheet_fact(sheet, "Workload", text);
}

// Speeds and lifetimes are the user's estimates, and the answer is only as good as they are.
static void add_hardware_fact(struct sheet *sheet, const json_t *summary)
{
    const char *words = "";
    size_t index;
    const json_t *pool;
    json_array_foreach (json_object_get(summary, "hardware"), index, pool) {
        const char *assumed = "";
        if (hardware_figure(pool, "speed") != 1 ||
            json_object_size(json_object_get(pool, "stream_speeds")) > 0)
            assumed = node_speed_words(sheet, pool);
        if (hardware_figure(pool, "purchase_price") > 0 || pool_scales(pool) ||
            plan_is_on_ownership(summary))
            assumed = words_join(&sheet->arena, assumed, ", ", node_price_words(sheet, pool));
        if (*assumed)
            words =
                words_join(&sheet->arena, words, "; ",
                           sheet_format(sheet, "%s nodes: %s", json_text(pool, "pool"), assumed));
    }

    if (*words)
        sheet_fact(sheet, "Hardware", words);
}

void sheet_add_plan(struct sheet *sheet, const json_t *summary)
{
    const json_t *best = plan_best_point(summary);
    sheet_section(sheet, SECTION_ASSUMPTIONS);
    add_workload_fact(sheet, best ? best : json_array_get(json_object_get(summary, "points"), 0));
    add_hardware_fact(sheet, summary);

    if (best) {
        if (plan_is_least_cost(summary) || !json_object_get(best, "goals"))
            set_least_cost_answer(sheet, summary, best);
        else
            set_size_answer(sheet, summary, best);
        explain_undone_jobs(sheet, best);
        add_plan_key_figures(sheet, summary, best);
        add_best_point_facts(sheet, summary, best);
    } else {
        set_no_answer(sheet, summary);
    }
    add_plan_tables(sheet, summary, best);
}
