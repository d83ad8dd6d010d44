// The sheet of `sweep`. Its answer depends on what was asked: which setting meets the goals, which
// way of sharing GPUs pays most, or else how far the main figure ranges.
#include "cli/summary/command_sheets.h"

#include "cli/summary/facts.h"
#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

// Sharing does harm if it cuts short more than one job in so many, or this fraction of the work.
#define JOBS_PER_HARMLESS_LOSS 1000
#define MAX_HARMLESS_WORK_LOST 0.01

// The point's setting, with a warning if its figures are flattered by work that it does not do.
static const char *qualified_point_words(struct sheet *sheet, const json_t *point)
{
    const char *setting = point_words(sheet, point);
    if (point_loses_work(point))
        return sheet_format(sheet, "%s, where %s", setting, lost_work_words(sheet, point));
    if (figure_get(point, "jobs.rejected") > 0)
        return sheet_format(sheet, "%s, which rejects some jobs", setting);
    return setting;
}

// Whether every point was compared with the first, and differs from it by no more than the noise.
static bool all_within_noise(const json_t *points, const char *figure)
{
    const json_t *first_set = json_object_get(json_array_get(points, 0), "set");
    for (size_t index = 1; index < json_array_size(points); index++) {
        const json_t *versus = json_object_get(json_array_get(points, index), "versus");
        if (!json_equal(json_object_get(versus, "set"), first_set))
            return false;

        const json_t *change = json_object_get(json_object_get(versus, "differences"), figure);
        if (!flag_is_set(change, "within_noise"))
            return false;
    }
    return true;
}

static const char *range_answer(struct sheet *sheet, const json_t *sweep)
{
    const char *figure = names_at(figures_shown_for(study_topic_of(sweep)), 0);
    const json_t *points = json_object_get(sweep, "points");

    const json_t *lowest = NULL;
    const json_t *highest = NULL;
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (!summary_has_jobs(point))
            continue;
        if (!lowest || figure_get(point, figure) < figure_get(lowest, figure))
            lowest = point;
        if (!highest || figure_get(point, figure) > figure_get(highest, figure))
            highest = point;
    }
    if (!lowest)
        return NO_JOBS_ANSWER;

    const char *label = figure_label(&sheet->arena, figure);
    if (lowest == highest)
        return sheet_format(sheet, "The %s is %s at every setting that has jobs to measure.", label,
                            figure_text(sheet, lowest, figure));

    // Where the points differ in nothing but noise, the lowest and the highest mean nothing.
    if (all_within_noise(points, figure))
        return sheet_format(
            sheet, "The %s is about %s at every setting: the differences are within the noise.",
            label, figure_text(sheet, json_array_get(points, 0), figure));

    return sheet_format(sheet, "The %s runs from %s (%s) to %s (%s).", label,
                        figure_text(sheet, lowest, figure), qualified_point_words(sheet, lowest),
                        figure_text(sheet, highest, figure), qualified_point_words(sheet, highest));
}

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

static const char *sharing_answer(struct sheet *sheet, const json_t *sweep)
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
    if (!best && !any_does_harm)
        return NO_JOBS_ANSWER;

    bool pays = best && net_saved(best) > 0;
    const char *answer = "Sharing does not pay at any of these settings.";
    if (pays)
        answer = sheet_format(sheet, "Sharing pays most at %s: it %s.",
                              qualified_point_words(sheet, best), sharing_words(sheet, best));

    if (any_does_harm)
        return sheet_format(sheet, "%s Settings that make jobs fail or time out do not count.",
                            answer);
    if (!pays || !key_is_ordered(sweep, json_text(sweep, "along")))
        return answer;
    if (best == json_array_get(points, json_array_size(points) - 1))
        return sheet_format(sheet, "%s That is the end of the range.", answer);
    return sheet_format(
        sheet, "%s Beyond that, more sharing adds more run time than it saves in waiting.", answer);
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

    return figure_get(point, "cluster.price_per_hour") <
           figure_get(other, "cluster.price_per_hour");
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

static const char *goals_answer(struct sheet *sheet, const json_t *sweep)
{
    const json_t *points = json_object_get(sweep, "points");
    const char *goals = goals_words(&sheet->arena, json_array_get(points, 0));
    struct passing_points passing = passing_points_of(points);
    const json_t *best = passing.best;
    if (!best && key_counts_nodes(json_text(sweep, "along")))
        return sheet_format(sheet,
                            "No setting keeps %s. `plan` tells whether more nodes would, or what "
                            "else holds the jobs back.",
                            goals);
    if (!best)
        return sheet_format(sheet, "No setting keeps %s.", goals);
    if (point_loses_work(best))
        return sheet_format(
            sheet,
            "No setting keeps %s and does 99%% of the work: with %s, %s. Widen the range, "
            "or allow the loss with a goal on lost_work.total.",
            goals, point_words(sheet, best), lost_work_words(sheet, best));

    const char *choice = points_differ_in(points, "cluster.price_per_hour") ? "cheapest" : "first";
    if (passing.any_rejects_jobs && figure_get(best, "jobs.rejected") == 0)
        choice = sheet_format(sheet, "%s that rejects no job", choice);
    else if (passing.any_loses_work)
        choice = sheet_format(sheet, "%s that does 99%% of the work", choice);

    struct phrase settings = human_count((double)json_array_size(points), "setting");
    const char *verb = passing.count == 1 ? "keeps" : "keep";
    return sheet_format(sheet, "%zu of %s %s %s; the %s is %s.", passing.count, settings.text, verb,
                        goals, choice, qualified_point_words(sheet, best));
}

static const char *sweep_answer(struct sheet *sheet, const json_t *sweep)
{
    if (json_object_get(sweep, "shard"))
        return sheet_format(
            sheet,
            "This is shard %.0f/%.0f, with only some of the runs; `headroom merge` joins the "
            "shards.",
            figure_get(sweep, "shard.index"), figure_get(sweep, "shard.count"));
    if (json_array_size(json_object_get(sweep, "goals")) > 0)
        return goals_answer(sheet, sweep);
    if (study_topic_of(sweep) == TOPIC_SHARING)
        return sharing_answer(sheet, sweep);
    return range_answer(sheet, sweep);
}

void sheet_add_sweep(struct sheet *sheet, const json_t *summary)
{
    sheet->answer = sweep_answer(sheet, summary);
    add_points_table(sheet, summary);
}
