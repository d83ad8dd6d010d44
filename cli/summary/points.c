#include "cli/summary/parts.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

// Which columns the points have anything for.
struct columns {
    bool gpus, price, cost;
    bool rejected, failed, lost;
    bool overloaded, foresight, shares, intervals, goals, change, unknown_noise;
};

static bool varies_only(const json_t *study, const char *pattern)
{
    const json_t *vary = json_object_get(study, "vary");
    for (size_t axis = 0; axis < json_array_size(vary); axis++)
        if (fnmatch(pattern, json_text(json_array_get(vary, axis), "key"), 0) != 0)
            return false;
    return json_array_size(json_object_get(study, "goals")) == 0;
}

bool study_is_of_sharing(const json_t *study)
{
    return varies_only(study, "cluster.*.sharing*");
}

const char *view_shown_figure(const json_t *study, size_t index)
{
    static const char *const USUAL[] = {"wait.mean", "wait.p95"};
    static const char *const OF_SHARING[] = {"turnaround.mean", "wait.mean",
                                             "sharing.run_time_added"};
    static const char *const OF_CHECKPOINTS[] = {"gpu_hours.wasted", "gpu_hours.lost",
                                                 "gpu_hours.checkpoints"};
    if (study_is_of_sharing(study))
        return index < LENGTH(OF_SHARING) ? OF_SHARING[index] : NULL;
    if (varies_only(study, "workload.*.checkpoint*"))
        return index < LENGTH(OF_CHECKPOINTS) ? OF_CHECKPOINTS[index] : NULL;
    const json_t *goals =
        json_object_get(json_array_get(json_object_get(study, "points"), 0), "goals");
    if (!goals)
        return index < LENGTH(USUAL) ? USUAL[index] : NULL;
    for (size_t goal = 0; goal < json_array_size(goals); goal++) {
        const char *name = json_text(json_array_get(goals, goal), "figure");
        size_t first = 0;
        while (strcmp(json_text(json_array_get(goals, first), "figure"), name) != 0)
            first++;
        if (first == goal && index-- == 0)
            return name;
    }
    return NULL;
}

const json_t *view_best_point(const json_t *plan)
{
    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(plan, "points"), index, point)
        if (json_equal(json_object_get(point, "set"), json_object_get(plan, "best")))
            return point;
    return NULL;
}

bool point_loses_work(const json_t *point)
{
    return json_is_true(json_object_get(point, "loses_work"));
}

const char *lost_work_words(struct sheet *sheet, const json_t *point)
{
    static const struct {
        const char *figure, *fate;
    } LOSSES[] = {{"lost_work.rejected", "is rejected"},
                  {"lost_work.failed", "fails"},
                  {"lost_work.slowed", "is slowed into its limit"}};
    const char *text = "";
    for (size_t index = 0; index < LENGTH(LOSSES); index++) {
        if (!(json_figure(point, LOSSES[index].figure) > 0))
            continue;
        struct phrase share = figure_phrase(point, LOSSES[index].figure);
        if (*text)
            text = say(sheet, "%s, and %s %s", text, share.text, LOSSES[index].fate);
        else
            text = say(sheet, "%s of the work %s", share.text, LOSSES[index].fate);
    }
    if (json_figure(point, "lost_work.foreseen") > 0)
        return say(sheet, "%s (counting jobs that are on course for that when the clock stops)",
                   text);
    return text;
}

static const json_t *change_of(const json_t *summary, const json_t *point)
{
    return json_object_get(json_find(point, "versus.differences"), view_shown_figure(summary, 0));
}

// Goals choose among the points by their price per hour, and a plan without prices by their GPUs.
// The table shows whichever decides. A plan leaves out the cost, which also grows with the makespan
// and so can rank the points otherwise.
static void choose_price_columns(struct columns *columns, const json_t *summary)
{
    bool is_plan = json_object_get(summary, "best") != NULL;
    const json_t *points = json_object_get(summary, "points");
    bool has_price = false;
    bool gpus_differ = false;
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        has_price |= json_figure(point, "cluster.price_per_hour") > 0;
        gpus_differ |= json_figure(point, "cluster.gpus") !=
                       json_figure(json_array_get(points, 0), "cluster.gpus");
    }
    bool has_several_keys = json_array_size(json_object_get(summary, "vary")) > 1;
    columns->gpus = is_plan && has_several_keys && gpus_differ && !has_price;
    columns->price = has_price && columns->goals;
    columns->cost = has_price && !is_plan;
}

static struct columns columns_of(const json_t *summary)
{
    struct columns columns = {0};
    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(summary, "points"), index, point) {
        columns.lost |= json_figure(point, "lost_work.total") > 0;
        columns.rejected |= json_figure(point, "jobs.rejected") > 0;
        columns.failed |= json_figure(point, "jobs.failed") > 0;
        columns.shares |= json_is_true(json_object_get(point, "shares_gpus"));
        columns.overloaded |= json_figure(point, "overloaded") >= 0.5;
        columns.foresight |= json_is_true(json_object_get(point, "foresight"));
        columns.intervals |=
            json_object_get(point, "ci95") && json_is_true(json_object_get(point, "random"));
        columns.goals |= json_object_get(point, "goals") != NULL;
        columns.change |= change_of(summary, point) != NULL;
        columns.unknown_noise |=
            json_is_null(json_object_get(change_of(summary, point), "within_noise"));
    }
    choose_price_columns(&columns, summary);

    // A goal's figure has a column anyway.
    const char *name;
    for (index = 0; (name = view_shown_figure(summary, index)); index++) {
        columns.price &= strcmp(name, "cluster.price_per_hour") != 0;
        columns.lost &= strcmp(name, "lost_work.total") != 0;
        columns.cost &= strcmp(name, "cost") != 0;
        columns.failed &= strcmp(name, "jobs.failed") != 0;
    }
    return columns;
}

static void add_titles(struct sheet *sheet, const json_t *summary, struct columns columns)
{
    const json_t *vary = json_object_get(summary, "vary");
    sheet_table(sheet, json_array_size(vary));
    for (size_t axis = 0; axis < json_array_size(vary); axis++)
        sheet_cell(sheet, key_words(&sheet->arena, json_text(json_array_get(vary, axis), "key")));
    sheet_cell(sheet, "load");
    sheet_cell(sheet, "use");
    if (columns.gpus)
        sheet_cell(sheet, "all GPUs");
    if (columns.price)
        sheet_cell(sheet, "price/h");
    if (columns.cost)
        sheet_cell(sheet, "cost");
    if (columns.rejected)
        sheet_cell(sheet, "rejected");
    if (columns.failed)
        sheet_cell(sheet, "failed");
    if (columns.lost)
        sheet_cell(sheet, "work lost");
    const char *name;
    for (size_t index = 0; (name = view_shown_figure(summary, index)); index++) {
        bool is_grouped = fnmatch("streams.*", name, 0) == 0 ||
                          fnmatch("sharing.*", name, 0) == 0 || fnmatch("users.*", name, 0) == 0;
        sheet_cell(sheet, is_grouped ? strchr(name, '.') + 1 : name);
        if (columns.intervals)
            sheet_cell(sheet, "+/-");
    }
    if (columns.goals)
        sheet_cell(sheet, "goals");
    if (columns.change)
        sheet_cell(sheet, "change");
}

static const char *change_words(struct sheet *sheet, const json_t *change, enum figure_unit unit)
{
    double mean = json_figure(change, "mean");
    const json_t *high = json_array_get(json_object_get(change, "ci95"), 1);
    double half_width = high ? json_number_value(high) - mean : 0;
    if (isnan(mean))
        return "";
    if (mean == 0 && half_width == 0)
        return "none";
    if (json_is_true(json_object_get(change, "within_noise")))
        return "within noise";
    const char *text =
        say(sheet, "%c%s", mean < 0 ? '-' : '+', human_figure(unit, fabs(mean)).text);
    return half_width > 0 ? say(sheet, "%s +/- %s", text, human_figure(unit, half_width).text)
                          : text;
}

static const char *verdict_of(const json_t *point)
{
    if (json_is_true(json_object_get(point, "meets"))) {
        if (json_figure(point, "jobs.rejected") > 0)
            return "met, but rejects";
        if (json_figure(point, "jobs.failed") >= 1)
            return "met, but jobs fail";
        return point_loses_work(point) ? "met, but loses work" : "met";
    }

    const char *shortfall = json_text(point, "shortfall");
    if (strcmp(shortfall, "rejections") == 0)
        return "rejects jobs";
    if (strcmp(shortfall, "lost_work") == 0)
        return "loses work";
    if (strcmp(shortfall, "fresh_seeds") == 0)
        return "missed on fresh seeds";
    return "missed";
}

static void add_row(struct sheet *sheet, const json_t *summary, const json_t *point,
                    struct columns columns)
{
    sheet_row(sheet, json_equal(json_object_get(point, "set"), json_object_get(summary, "best")));
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(point, "set"), key, value)
        sheet_cell(sheet, value_words(&sheet->arena, value));
    double load = 0;
    json_object_foreach (json_object_get(point, "offered_load"), key, value)
        load = fmax(load, json_number_value(value));
    bool is_burst = load >= 1 && json_figure(point, "overloaded") == 0;
    sheet_cell(sheet, is_burst ? "burst" : human_percent(load).text);
    sheet_cell(sheet,
               figure_phrase(point, say(sheet, "utilization.%s", main_resource(point))).text);
    if (columns.gpus)
        sheet_cell(sheet, figure_phrase(point, "cluster.gpus").text);
    if (columns.price)
        sheet_cell(sheet, figure_phrase(point, "cluster.price_per_hour").text);
    if (columns.cost)
        sheet_cell(sheet, figure_phrase(point, "cost").text);
    if (columns.rejected)
        sheet_cell(sheet, figure_phrase(point, "jobs.rejected").text);
    if (columns.failed)
        sheet_cell(sheet, figure_phrase(point, "jobs.failed").text);
    if (columns.lost)
        sheet_cell(sheet, figure_phrase(point, "lost_work.total").text);
    const char *name;
    for (size_t index = 0; (name = view_shown_figure(summary, index)); index++) {
        sheet_cell(sheet, figure_phrase(point, name).text);
        if (columns.intervals)
            sheet_cell(sheet, half_width_phrase(point, name).text);
    }
    if (columns.goals)
        sheet_cell(sheet, verdict_of(point));
    if (columns.change)
        sheet_cell(sheet, change_words(sheet, change_of(summary, point),
                                       figure_unit_of(view_shown_figure(summary, 0))));
}

static void note_change(struct sheet *sheet, const json_t *summary, struct columns columns)
{
    const char *key = json_text(summary, "compared");
    const json_t *first = json_array_get(json_object_get(summary, "points"), 0);
    const char *baseline =
        value_words(&sheet->arena, json_object_get(json_object_get(first, "set"), key));
    baseline = say(sheet, "%s %s", key_words(&sheet->arena, key), baseline);
    if (key_is_ordered(summary, key))
        baseline = say(sheet, "the next lower value of %s", key_words(&sheet->arena, key));
    sheet_note(sheet,
               say(sheet, "The change is that in the %s from %s%s.%s",
                   figure_words(&sheet->arena, view_shown_figure(summary, 0)), baseline,
                   key_keeps_jobs(key) ? ", on the same jobs" : "",
                   columns.unknown_noise
                       ? " One replication cannot tell a change from noise; add --replications 20."
                       : ""));
}

void table_of_points(struct sheet *sheet, const json_t *summary)
{
    const json_t *points = json_object_get(summary, "points");
    if (json_array_size(points) == 0)
        return;
    struct columns columns = columns_of(summary);
    add_titles(sheet, summary, columns);
    for (size_t index = 0; index < json_array_size(points); index++)
        add_row(sheet, summary, json_array_get(points, index), columns);
    sheet_gap(sheet);
    if (columns.intervals)
        sheet_note(sheet, INTERVAL_NOTE);
    if (columns.change)
        note_change(sheet, summary, columns);
    if (columns.overloaded)
        sheet_note(sheet,
                   "At a load of 100% or more, the queue grows for as long as jobs keep arriving.");
    if (columns.shares)
        sheet_note(sheet, "On shared GPUs, the load is the greater of what is asked, over what can "
                          "be booked, and what is busy, over the devices.");
    if (columns.foresight)
        sheet_note(sheet, "The placement rules fgd and least-waste saw all the jobs in advance; "
                          "policy.learning=as-it-goes denies them that.");
    if (columns.lost || columns.failed)
        sheet_note(sheet, "Work is lost when a job is rejected, fails or is slowed into its limit, "
                          "and that shortens the waits.");
    if (columns.rejected)
        sheet_note(
            sheet,
            "Rejected jobs could never run there, and are in neither the load nor the waits.");
}
