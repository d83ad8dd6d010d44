#include "cli/summary/parts.h"

static const char *where(struct sheet *sheet, const json_t *point)
{
    const char *set = set_words(&sheet->arena, json_object_get(point, "set"), NULL);
    if (point_loses_work(point))
        return say(sheet, "%s, where %s", set, lost_work_words(sheet, point));
    if (json_figure(point, "jobs.rejected") > 0)
        return say(sheet, "%s, which rejects some jobs", set);
    return set;
}

// Losing work is a cheap way to short waits, so doing it all comes before a lower price.
static bool is_better(const json_t *point, const json_t *other)
{
    if (point_loses_work(point) != point_loses_work(other))
        return point_loses_work(other);
    if (point_loses_work(point))
        return json_figure(point, "lost_work.total") <= json_figure(other, "lost_work.total");
    double rejected = json_figure(point, "jobs.rejected");
    if (rejected != json_figure(other, "jobs.rejected"))
        return rejected < json_figure(other, "jobs.rejected");
    return json_figure(point, "cluster.price_per_hour") <
           json_figure(other, "cluster.price_per_hour");
}

// Where the points differ in nothing but noise, the lowest and the highest mean nothing.
static bool all_within_noise(const json_t *summary, const char *name)
{
    const json_t *points = json_object_get(summary, "points");
    const json_t *first = json_object_get(json_array_get(points, 0), "set");
    for (size_t index = 1; index < json_array_size(points); index++) {
        const json_t *versus = json_object_get(json_array_get(points, index), "versus");
        const json_t *change = json_object_get(json_object_get(versus, "differences"), name);
        if (!json_equal(json_object_get(versus, "set"), first) ||
            !json_is_true(json_object_get(change, "within_noise")))
            return false;
    }
    return true;
}

static const char *answer_without_goals(struct sheet *sheet, const json_t *summary)
{
    const char *name = view_shown_figure(summary, 0);
    const char *words = figure_words(&sheet->arena, name);
    const json_t *points = json_object_get(summary, "points");
    const json_t *lowest = NULL;
    const json_t *highest = NULL;
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (!summary_has_jobs(point))
            continue;
        lowest = !lowest || json_figure(point, name) < json_figure(lowest, name) ? point : lowest;
        highest =
            !highest || json_figure(point, name) > json_figure(highest, name) ? point : highest;
    }
    if (!lowest)
        return NO_JOBS_ANSWER;
    if (lowest == highest)
        return say(sheet, "The %s is %s at every setting that has jobs to measure.", words,
                   figure_phrase(lowest, name).text);
    if (all_within_noise(summary, name))
        return say(sheet,
                   "The %s is about %s at every setting: the differences are within the noise.",
                   words, figure_phrase(json_array_get(points, 0), name).text);
    return say(sheet, "The %s runs from %s (%s) to %s (%s).", words,
               figure_phrase(lowest, name).text, where(sheet, lowest),
               figure_phrase(highest, name).text, where(sheet, highest));
}

// A job that fails or times out ends early, which would pass for a gain. A few large ones can be
// much of the work.
static bool sharing_does_harm(const json_t *point)
{
    double cut_short = json_figure(point, "sharing.cut_short");
    if (cut_short > json_figure(point, "jobs.submitted") / 1000)
        return true;
    double lost = json_figure(point, "lost_work.failed") + json_figure(point, "lost_work.slowed");
    return cut_short > 0 && lost > 0.01;
}

static const char *answer_of_sharing(struct sheet *sheet, const json_t *summary)
{
    const json_t *points = json_object_get(summary, "points");
    size_t index;
    const json_t *point;
    const json_t *best = NULL;
    bool any_left_out = false;
    json_array_foreach (points, index, point) {
        bool is_sound = !sharing_does_harm(point);
        any_left_out |= !is_sound;
        if (is_sound && summary_has_jobs(point) &&
            (!best ||
             json_figure(point, "sharing.net_saved") > json_figure(best, "sharing.net_saved")))
            best = point;
    }
    if (!best && !any_left_out)
        return NO_JOBS_ANSWER;
    const char *but = any_left_out ? " Settings that make jobs fail or time out do not count." : "";
    if (!best || json_figure(best, "sharing.net_saved") <= 0)
        return say(sheet, "Sharing does not pay at any of these settings.%s", but);
    bool is_last = best == json_array_get(points, json_array_size(points) - 1);
    return say(sheet, "Sharing pays most at %s: it %s.%s%s", where(sheet, best),
               sharing_words(sheet, best),
               any_left_out || !key_is_ordered(summary, json_text(summary, "along")) ? ""
               : is_last ? " That is the end of the range."
                         : " Beyond that, the run time that more sharing adds outweighs the "
                           "further waiting that it saves.",
               but);
}

static const char *answer_with_goals(struct sheet *sheet, const json_t *points)
{
    const json_t *cheapest = NULL;
    size_t meeting = 0;
    bool prices_differ = false;
    bool any_rejects = false;
    bool any_loses_work = false;
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        double price = json_figure(point, "cluster.price_per_hour");
        prices_differ |= price != json_figure(json_array_get(points, 0), "cluster.price_per_hour");
        if (!json_is_true(json_object_get(point, "meets")))
            continue;
        if (meeting++ == 0 || is_better(point, cheapest))
            cheapest = point;
        any_rejects |= json_figure(point, "jobs.rejected") > 0;
        any_loses_work |= point_loses_work(point);
    }
    const char *goals = goals_words(&sheet->arena, json_array_get(points, 0));
    if (meeting == 0)
        return say(sheet, "No setting keeps %s.", goals);
    if (point_loses_work(cheapest))
        return say(sheet,
                   "No setting keeps %s and does 99%% of the work: with %s, %s. Widen the range, "
                   "or allow the loss with a goal on lost_work.total.",
                   goals, set_words(&sheet->arena, json_object_get(cheapest, "set"), NULL),
                   lost_work_words(sheet, cheapest));

    const char *condition = "";
    if (any_rejects && json_figure(cheapest, "jobs.rejected") == 0)
        condition = " that rejects no job";
    else if (any_loses_work)
        condition = " that does 99% of the work";
    return say(sheet, "%zu of %s %s %s; the %s%s is %s.", meeting,
               human_count((double)json_array_size(points), "setting").text,
               meeting == 1 ? "keeps" : "keep", goals, prices_differ ? "cheapest" : "first",
               condition, where(sheet, cheapest));
}

void view_sweep(struct sheet *sheet, const json_t *summary)
{
    const json_t *points = json_object_get(summary, "points");
    if (json_object_get(summary, "shard"))
        sheet->answer =
            say(sheet,
                "This is shard %.0f/%.0f, with only some of the runs; `headroom merge` joins the "
                "shards.",
                json_figure(summary, "shard.index"), json_figure(summary, "shard.count"));
    else if (json_array_size(json_object_get(summary, "goals")) > 0)
        sheet->answer = answer_with_goals(sheet, points);
    else if (study_is_of_sharing(summary))
        sheet->answer = answer_of_sharing(sheet, summary);
    else
        sheet->answer = answer_without_goals(sheet, summary);
    table_of_points(sheet, summary);
}
