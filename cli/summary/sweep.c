// The sheet of `sweep`. Its answer depends on what was asked: which setting meets the goals, which
// way of sharing GPUs pays most, or else which setting does best by the main figure.
#include "cli/summary/command_sheets.h"

#include "cli/summary/facts.h"
#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/sweep_choice.h"
#include "cli/summary/sweep_frontier.h"
#include "cli/summary/words.h"

// Sharing does harm if it cuts short more than one job in so many, or this fraction of the work.
#define JOBS_PER_HARMLESS_LOSS 1000
#define MAX_HARMLESS_WORK_LOST 0.01

enum { MAX_ROWS_ON_ONE_PAGE = 14 };

// A job that fails or times out ends early, which would pass for a gain.
static bool sharing_does_harm(const json_t *point)
{
    double cut_short = figure_get(point, "sharing.cut_short");
    if (cut_short > figure_get(point, "jobs.submitted") / JOBS_PER_HARMLESS_LOSS)
        return true;

    // A few large jobs can be much of the work.
    double lost = figure_get(point, "lost_work.failed") + figure_get(point, "lost_work.slowed");
    return cut_short > 0 && lost > MAX_HARMLESS_WORK_LOST;
}

static double net_saved(const json_t *point)
{
    return figure_get(point, "sharing.net_saved");
}

static const json_t *answer_on_sharing(struct sheet *sheet, const json_t *sweep)
{
    const json_t *points = json_object_get(sweep, "points");
    const json_t *best = NULL;
    bool any_does_harm = false;
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (sharing_does_harm(point))
            any_does_harm = true;
        else if (summary_has_jobs(point) && (!best || net_saved(point) > net_saved(best)))
            best = point;
    }
    if (!best && !any_does_harm) {
        sheet->answer = NO_JOBS_ANSWER;
        return NULL;
    }

    bool pays = best && net_saved(best) > 0;
    sheet->answer = "Sharing does not pay at any of these settings.";
    if (pays) {
        sheet->answer =
            sheet_format(sheet, "Sharing pays most at %s.", qualified_point_words(sheet, best));
        sheet_explain(sheet, sheet_format(sheet, "It %s.", sharing_words(sheet, best)));
    }

    bool is_on_range = pays && key_is_ordered(sweep, json_text(sweep, "along"));
    if (any_does_harm)
        sheet_explain(sheet, "Settings that make jobs fail or time out do not count.");
    else if (is_on_range && best == json_array_get(points, json_array_size(points) - 1))
        sheet_explain(sheet, "That is the end of the range.");
    else if (is_on_range)
        sheet_explain(sheet,
                      "Beyond that, more sharing adds more run time than it saves in waiting.");
    return pays ? best : NULL;
}

// Losing work is a cheap way to short waits, so doing all of it comes before a lower price.
static bool is_better(const json_t *point, const json_t *other)
{
    if (point_loses_work(point) != point_loses_work(other))
        return point_loses_work(other);
    if (point_loses_work(point))
        return figure_get(point, "lost_work.total") <= figure_get(other, "lost_work.total");

    double rejected = figure_get(point, "jobs.rejected");
    double other_rejected = figure_get(other, "jobs.rejected");
    if (rejected != other_rejected)
        return rejected < other_rejected;

    return yearly_cost(point) < yearly_cost(other);
}

// The points that meet the goals.
struct passing_points {
    size_t count;
    const json_t *best; // NULL if there are none
    bool any_rejects_jobs;
    bool any_loses_work;
};

static struct passing_points passing_points_of(const json_t *points)
{
    struct passing_points passing = {0};
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (!flag_is_set(point, "meets"))
            continue;

        passing.count++;
        if (!passing.best || is_better(point, passing.best))
            passing.best = point;
        if (figure_get(point, "jobs.rejected") > 0)
            passing.any_rejects_jobs = true;
        if (point_loses_work(point))
            passing.any_loses_work = true;
    }
    return passing;
}

static void set_no_answer(struct sheet *sheet, const json_t *sweep, const json_t *closest)
{
    const json_t *first = json_array_get(json_object_get(sweep, "points"), 0);
    if (closest) {
        set_answer_on_goals(sheet, first, "No setting keeps", " and does 99% of the work.");
        sheet_explain(sheet, sheet_format(sheet, "With %s, %s.", point_words(sheet, closest),
                                          lost_work_words(sheet, closest)));
        sheet_explain(sheet, "Widen the range, or allow the loss with a goal on lost_work.total.");
        return;
    }

    set_answer_on_goals(sheet, first, "No setting keeps", ".");
    if (key_counts_nodes(json_text(sweep, "along")))
        sheet_explain(sheet,
                      "`plan` tells whether more nodes would, or what else holds the jobs back.");
}

static const json_t *answer_on_goals(struct sheet *sheet, const json_t *sweep)
{
    const json_t *points = json_object_get(sweep, "points");
    struct passing_points passing = passing_points_of(points);
    const json_t *best = passing.best;
    if (!best || point_loses_work(best)) {
        set_no_answer(sheet, sweep, best);
        return NULL;
    }

    const char *choice = points_differ_in_cost(points) ? "cheapest" : "first";
    if (passing.any_rejects_jobs && figure_get(best, "jobs.rejected") == 0)
        choice = sheet_format(sheet, "%s that rejects no job", choice);
    else if (passing.any_loses_work)
        choice = sheet_format(sheet, "%s that does 99%% of the work", choice);

    if (passing.count == 1) {
        const char *opening = sheet_format(sheet, "Take %s: no other setting keeps",
                                           qualified_point_words(sheet, best));
        set_answer_on_goals(sheet, best, opening, ".");
        sheet_explain(sheet, rent_sentence(sheet, best));
        return best;
    }

    struct phrase settings = human_count((double)json_array_size(points), "setting");
    const char *before = sheet_format(sheet, "%zu of %s keep", passing.count, settings.text);
    const char *after =
        sheet_format(sheet, "; the %s is %s.", choice, qualified_point_words(sheet, best));
    set_answer_on_goals(sheet, best, before, after);
    sheet_explain(sheet, rent_sentence(sheet, best));
    explain_cost_noise(sheet, sweep, best);
    return best;
}

// Sets the answer. Returns the point that it recommends, or NULL.
static const json_t *answer(struct sheet *sheet, const json_t *sweep)
{
    if (json_object_get(sweep, "shard")) {
        sheet->answer =
            sheet_format(sheet, "This is shard %.0f/%.0f, with only some of the runs.",
                         figure_get(sweep, "shard.index"), figure_get(sweep, "shard.count"));
        sheet_explain(sheet, "`headroom merge` joins the shards.");
        return NULL;
    }

    if (json_array_size(json_object_get(sweep, "goals")) > 0)
        return answer_on_goals(sheet, sweep);
    if (study_topic_of(sweep) == TOPIC_SHARING)
        return answer_on_sharing(sheet, sweep);

    json_t *frontier = sweep_frontier(sweep);
    const json_t *chosen;
    if (json_array_size(frontier) > 0 && study_topic_of(sweep) == TOPIC_WAITS)
        chosen = answer_on_frontier(sheet, sweep, frontier);
    else
        chosen = answer_without_goals(sheet, sweep);
    json_decref(frontier);
    return chosen;
}

static bool all_points_share(const json_t *points, const char *key)
{
    const json_t *first = json_object_get(json_array_get(points, 0), key);
    for (size_t index = 1; index < json_array_size(points); index++)
        if (!json_equal(json_object_get(json_array_get(points, index), key), first))
            return false;
    return first != NULL;
}

// What the sweep holds fixed.
static void add_assumptions(struct sheet *sheet, const json_t *points)
{
    enum sheet_section before = sheet_section(sheet, SECTION_ASSUMPTIONS);
    if (all_points_share(points, "cluster"))
        sheet_fact(sheet, "Cluster", cluster_words(sheet, json_array_get(points, 0)));
    if (all_points_share(points, "policy"))
        add_policy_fact(sheet, json_array_get(points, 0));
    const json_t *last = json_array_get(points, json_array_size(points) - 1);
    add_rent_assumption(sheet, point_scales(last) ? last : json_array_get(points, 0));
    sheet_section(sheet, before);
}

void sheet_add_sweep(struct sheet *sheet, const json_t *summary)
{
    const json_t *chosen = answer(sheet, summary);
    add_assumptions(sheet, json_object_get(summary, "points"));

    // A long table follows the plots, and makes the report longer than a page.
    if (json_array_size(json_object_get(summary, "points")) > MAX_ROWS_ON_ONE_PAGE)
        sheet->is_one_page = false;
    else
        sheet_section(sheet, SECTION_ANSWER);
    add_points_table(sheet, summary, chosen);
}
