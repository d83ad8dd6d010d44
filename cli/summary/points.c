// Questions about a study and its points. Their table is in points_table.c.
#include "cli/summary/points.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/util/numbers.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

static bool all_varied_keys_match(const json_t *study, const char *pattern)
{
    size_t index;
    const json_t *axis;
    json_array_foreach (json_object_get(study, "vary"), index, axis)
        if (fnmatch(pattern, json_text(axis, "key"), 0) != 0)
            return false;
    return true;
}

enum study_topic study_topic_of(const json_t *study)
{
    if (json_array_size(json_object_get(study, "goals")) > 0)
        return TOPIC_WAITS;
    if (all_varied_keys_match(study, "cluster.*.sharing*"))
        return TOPIC_SHARING;
    if (all_varied_keys_match(study, "workload.*.checkpoint*"))
        return TOPIC_CHECKPOINTS;
    return TOPIC_WAITS;
}

static const char *figure_of_goal(const json_t *goals, size_t goal)
{
    return json_text(json_array_get(goals, goal), "figure");
}

static bool repeats_earlier_figure(const json_t *goals, size_t goal)
{
    for (size_t earlier = 0; earlier < goal; earlier++)
        if (strcmp(figure_of_goal(goals, earlier), figure_of_goal(goals, goal)) == 0)
            return true;
    return false;
}

const char *study_shown_figure(const json_t *study, size_t index)
{
    const json_t *first_point = json_array_get(json_object_get(study, "points"), 0);
    const json_t *goals = json_object_get(first_point, "goals");
    if (json_array_size(goals) == 0) {
        struct names shown = figures_shown_for(study_topic_of(study));
        if (index >= shown.count)
            return NULL;
        return names_at(shown, index);
    }

    // Two goals may bound the same figure, which is shown only once.
    size_t distinct = 0;
    for (size_t goal = 0; goal < json_array_size(goals); goal++) {
        if (repeats_earlier_figure(goals, goal))
            continue;
        if (distinct == index)
            return figure_of_goal(goals, goal);
        distinct++;
    }
    return NULL;
}

const json_t *study_point_with(const json_t *study, const json_t *set)
{
    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(study, "points"), index, point)
        if (json_equal(json_object_get(point, "set"), set))
            return point;
    return NULL;
}

const json_t *plan_best_point(const json_t *plan)
{
    return study_point_with(plan, json_object_get(plan, "best"));
}

bool point_loses_work(const json_t *point)
{
    return flag_is_set(point, "loses_work");
}

bool point_loses_jobs(const json_t *point)
{
    return figure_get(point, "jobs.rejected") > 0 || point_loses_work(point);
}

bool points_differ_in(const json_t *points, const char *figure)
{
    double first = figure_get(json_array_get(points, 0), figure);
    for (size_t index = 1; index < json_array_size(points); index++)
        if (figure_get(json_array_get(points, index), figure) != first)
            return true;
    return false;
}

double yearly_cost(const json_t *point)
{
    if (point_scales(point))
        return figure_get(point, "cost_per_year");
    return figure_get(point, "cluster.price_per_hour") * 24 * 365;
}

bool points_differ_in_cost(const json_t *points)
{
    return points_differ_in(points,
                            any_point_scales(points) ? "cost_per_year" : "cluster.price_per_hour");
}

bool point_scales(const json_t *point)
{
    return json_object_get(point, "spending") != NULL;
}

bool any_point_scales(const json_t *points)
{
    for (size_t index = 0; index < json_array_size(points); index++)
        if (point_scales(json_array_get(points, index)))
            return true;
    return false;
}

size_t frontier_place(const json_t *point)
{
    return (size_t)json_integer_value(json_object_get(point, "frontier"));
}

bool rent_is_of_burst(const json_t *point)
{
    return figure_get(point, "spending.period") > figure_get(point, "spending.arrival_time");
}

const char *rent_sentence(struct sheet *sheet, const json_t *point)
{
    if (!point_scales(point) || yearly_cost(point) == 0)
        return "";
    if (rent_is_of_burst(point))
        return sheet_format(sheet, "These jobs then cost %s.", figure_text(sheet, point, "cost"));
    return sheet_format(sheet, "That costs %s a year.", money_text(sheet, yearly_cost(point)));
}

// Neither the waits nor the lost work show this, for the jobs start again and complete.
void add_spot_caution(struct sheet *sheet, const json_t *point)
{
    static const double NOTABLE_WASTE = 0.05;

    double wasted =
        ratio(figure_get(point, "gpu_hours.lost"), figure_get(point, "gpu_hours.booked"));
    if (figure_get(point, "scaling.spot_losses") > 0 && wasted >= NOTABLE_WASTE)
        sheet_caution(sheet,
                      sheet_format(sheet,
                                   "spot nodes are taken away, and %s of the GPU-hours used are "
                                   "lost to interruptions. The cost includes that, but the waits "
                                   "do not: the mean turnaround is %s",
                                   human_percent(wasted).text,
                                   figure_text(sheet, point, "turnaround.mean")));
}

void add_rent_assumption(struct sheet *sheet, const json_t *point)
{
    if (!point_scales(point) || figure_get(point, "cluster.price_per_hour") == 0)
        return;

    const char *period = figure_text(sheet, point, "spending.period");
    if (rent_is_of_burst(point))
        sheet_caution(sheet, sheet_format(sheet,
                                          "the jobs arrive in a burst, and the cost of a year "
                                          "supposes that it comes again every %s",
                                          period));
    else
        sheet_fact(sheet, "Rent",
                   sheet_format(sheet,
                                "the cost of a year supposes that work goes on "
                                "arriving as in these %s",
                                period));
}

const char *difference_words(struct sheet *sheet, const json_t *difference, const char *figure)
{
    double mean = figure_in(difference, "versus.differences.*", "mean");
    if (isnan(mean))
        return "";

    const json_t *high = json_array_get(json_object_get(difference, "ci95"), 1);
    double half_width = high ? json_number_value(high) - mean : 0;
    if (mean == 0 && half_width == 0)
        return "none";

    char sign = mean < 0 ? '-' : '+';
    const char *text = sheet_format(sheet, "%c%s", sign,
                                    figure_value_phrase(sheet->currency, figure, fabs(mean)).text);
    if (half_width > 0)
        return sheet_format(sheet, "%s +/- %s", text,
                            figure_value_phrase(sheet->currency, figure, half_width).text);
    return text;
}

const char *point_words(struct sheet *sheet, const json_t *point)
{
    return set_words(&sheet->arena, json_object_get(point, "set"), NULL);
}

const char *qualified_point_words(struct sheet *sheet, const json_t *point)
{
    const char *setting = point_words(sheet, point);
    if (point_loses_work(point))
        return sheet_format(sheet, "%s, where %s", setting, lost_work_words(sheet, point));
    if (figure_get(point, "jobs.rejected") > 0)
        return sheet_format(sheet, "%s, which rejects some jobs", setting);
    return setting;
}

const char *point_verdict_words(const json_t *point)
{
    static const struct wording SHORTFALLS[] = {
        {"rejections", .words = "rejects jobs"},
        {"lost_work", .words = "loses work"},
        {"overloaded", .words = "overloaded"},
        {"fresh_seeds", .words = "missed on fresh seeds"},
    };
    if (!flag_is_set(point, "meets")) {
        const char *words = wording_find(NAMES(SHORTFALLS), json_text(point, "shortfall"));
        return words ? words : "missed";
    }

    if (!json_object_get(point, "goals"))
        return "";
    if (figure_get(point, "jobs.rejected") > 0)
        return "met, but rejects";
    if (figure_get(point, "jobs.failed") >= 1)
        return "met, but jobs fail";
    if (point_loses_work(point))
        return "met, but loses work";
    return "met";
}

void set_answer_on_goals(struct sheet *sheet, const json_t *point, const char *before,
                         const char *after)
{
    const char *goals = goals_words(&sheet->arena, point);
    sheet->answer = sheet_format(sheet, "%s %s%s", before, goals, after);
    if (strlen(sheet->answer) <= MAX_HEADLINE_LENGTH)
        return;

    bool has_several = json_array_size(json_object_get(point, "goals")) > 1;
    sheet->answer =
        sheet_format(sheet, "%s to the %s%s", before, has_several ? "goals" : "goal", after);
    sheet_explain(sheet, sheet_format(sheet, "That means %s.", goals));
}

const char *lost_work_words(struct sheet *sheet, const json_t *point)
{
    static const struct wording LOSSES[] = {
        {"lost_work.rejected", .words = "is rejected"},
        {"lost_work.failed", .words = "fails"},
        {"lost_work.slowed", .words = "is slowed into its limit"},
    };

    const char *text = "";
    for (size_t index = 0; index < LENGTH(LOSSES); index++) {
        const struct wording *loss = &LOSSES[index];
        bool occurs = figure_get(point, loss->name) > 0;
        if (!occurs)
            continue;

        const char *amount = figure_text(sheet, point, loss->name);
        if (*text)
            text = sheet_format(sheet, "%s, and %s %s", text, amount, loss->words);
        else
            text = sheet_format(sheet, "%s of the work %s", amount, loss->words);
    }

    if (figure_get(point, "lost_work.foreseen") > 0)
        return sheet_format(
            sheet, "%s (counting jobs that were bound to end that way when the clock stopped)",
            text);
    return text;
}
