// The table of a study's points. From left to right it has the varied keys, the load and the use,
// the optional columns that any point has something for, the figures that the study is about, the
// verdict on the goals, and the change from the baseline.
#include "cli/summary/points.h"

#include <math.h>
#include <string.h>

#include "cli/summary/facts.h"
#include "cli/summary/plan_cost.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

// A point counts as overloaded if at least this fraction of its replications were.
#define MIN_OVERLOADED 0.5

enum optional_column {
    COLUMN_GPUS,
    COLUMN_PRICE,
    COLUMN_COST,
    COLUMN_OWNED,
    COLUMN_RENTED,
    COLUMN_YEARLY_COST,
    COLUMN_REJECTED,
    COLUMN_FAILED,
    COLUMN_LOST_WORK,
    OPTIONAL_COLUMNS,
};

static const struct {
    const char *figure;
    const char *title;
} COLUMNS[OPTIONAL_COLUMNS] = {
    [COLUMN_GPUS] = {.figure = "cluster.gpus", .title = "all GPUs"},
    [COLUMN_PRICE] = {.figure = "cluster.price_per_hour", .title = "price/h"},
    [COLUMN_COST] = {.figure = "cost", .title = "cost"},
    [COLUMN_OWNED] = {.figure = "spending.owned.cost_per_year", .title = "owned"},
    [COLUMN_RENTED] = {.figure = "spending.rented.cost_per_year", .title = "rented"},
    [COLUMN_YEARLY_COST] = {.figure = "cost_per_year", .title = "cost a year"},
    [COLUMN_REJECTED] = {.figure = "jobs.rejected", .title = "rejected"},
    [COLUMN_FAILED] = {.figure = "jobs.failed", .title = "failed"},
    [COLUMN_LOST_WORK] = {.figure = "lost_work.total", .title = "work lost"},
};

struct points_table {
    const json_t *study;
    const json_t *points;
    const json_t *chosen;
    bool shows[OPTIONAL_COLUMNS];
    bool shows_intervals;
    bool shows_goals;
    bool shows_shortfalls; // of a plan without goals
    bool shows_frontier;
    bool shows_change;
    bool noise_is_unknown; // some change rests on a single random replication
};

static bool any_point_has_some(const json_t *points, const char *figure)
{
    for (size_t index = 0; index < json_array_size(points); index++)
        if (figure_get(json_array_get(points, index), figure) > 0)
            return true;
    return false;
}

static bool any_point_is_overloaded(const json_t *points)
{
    for (size_t index = 0; index < json_array_size(points); index++)
        if (figure_get(json_array_get(points, index), "overloaded") >= MIN_OVERLOADED)
            return true;
    return false;
}

// How the study's first figure differs from that of the point's baseline; or NULL.
static const json_t *change_of(const json_t *study, const json_t *point)
{
    return json_object_get(json_find(point, "versus.differences"), study_shown_figure(study, 0));
}

// Goals choose among the points by their price per hour, and a plan without prices by their GPUs.
// The table shows whichever decides. A plan leaves out the cost, which also grows with the makespan
// and so could rank the points differently. Where nodes are rented, only the cost of a year counts.
static void choose_price_columns(struct points_table *table)
{
    bool is_plan = json_object_get(table->study, "best") != NULL;
    bool has_price = any_point_has_some(table->points, "cluster.price_per_hour");
    bool has_several_keys = json_array_size(json_object_get(table->study, "vary")) > 1;

    table->shows[COLUMN_GPUS] = is_plan && has_several_keys && !has_price &&
                                points_differ_in(table->points, "cluster.gpus");
    if (any_point_scales(table->points)) {
        table->shows[COLUMN_YEARLY_COST] = has_price;
        table->shows[COLUMN_COST] = has_price && rent_is_of_burst(json_array_get(table->points, 0));
        table->shows[COLUMN_OWNED] = plan_is_on_ownership(table->study);
        table->shows[COLUMN_RENTED] = table->shows[COLUMN_OWNED];
    } else {
        table->shows[COLUMN_PRICE] = has_price && table->shows_goals;
        table->shows[COLUMN_COST] = has_price && !is_plan;
    }
}

static bool study_is_about(const json_t *study, const char *figure)
{
    for (size_t index = 0; study_shown_figure(study, index); index++)
        if (strcmp(study_shown_figure(study, index), figure) == 0)
            return true;
    return false;
}

static void choose_optional_columns(struct points_table *table)
{
    choose_price_columns(table);
    table->shows[COLUMN_REJECTED] = any_point_has_some(table->points, "jobs.rejected");
    table->shows[COLUMN_FAILED] = any_point_has_some(table->points, "jobs.failed");
    table->shows[COLUMN_LOST_WORK] = any_point_has_some(table->points, "lost_work.total");

    // A goal's figure has a column anyway.
    static const enum optional_column REPLACED_BY_GOAL[] = {
        COLUMN_PRICE, COLUMN_COST, COLUMN_YEARLY_COST, COLUMN_FAILED, COLUMN_LOST_WORK};
    for (size_t index = 0; index < LENGTH(REPLACED_BY_GOAL); index++) {
        enum optional_column column = REPLACED_BY_GOAL[index];
        if (study_is_about(table->study, COLUMNS[column].figure))
            table->shows[column] = false;
    }
}

static struct points_table table_of(const json_t *study)
{
    struct points_table table = {.study = study, .points = json_object_get(study, "points")};
    size_t index;
    const json_t *point;
    json_array_foreach (table.points, index, point) {
        if (json_object_get(point, "ci95") && flag_is_set(point, "random"))
            table.shows_intervals = true;
        if (json_object_get(point, "goals"))
            table.shows_goals = true;
        else if (*json_text(point, "shortfall"))
            table.shows_shortfalls = true;
        if (frontier_place(point) > 0)
            table.shows_frontier = true;

        const json_t *change = change_of(study, point);
        if (change)
            table.shows_change = true;
        if (json_is_null(json_object_get(change, "within_noise")))
            table.noise_is_unknown = true;
    }

    choose_optional_columns(&table);
    return table;
}

static const char *title_of_figure(const char *name)
{
    const struct figure *figure = figure_find(name);
    if (figure && figure->has_short_title)
        return strchr(name, '.') + 1;
    return name;
}

static bool column_has_interval(const struct points_table *table, enum optional_column column)
{
    return column == COLUMN_YEARLY_COST && table->shows[column] && table->shows_intervals;
}

static void add_titles(struct sheet *sheet, const struct points_table *table)
{
    const json_t *axes = json_object_get(table->study, "vary");
    sheet_table(sheet, json_array_size(axes));
    size_t index;
    const json_t *axis;
    json_array_foreach (axes, index, axis)
        sheet_cell(sheet, key_words(&sheet->arena, json_text(axis, "key")));

    sheet_cell(sheet, "load");
    sheet_cell(sheet, "use");
    for (enum optional_column column = 0; column < OPTIONAL_COLUMNS; column++) {
        if (table->shows[column])
            sheet_cell(sheet, COLUMNS[column].title);
        if (column_has_interval(table, column))
            sheet_cell(sheet, "+/-");
    }

    for (index = 0; study_shown_figure(table->study, index); index++) {
        const char *name = study_shown_figure(table->study, index);
        sheet_cell_in_words(sheet, title_of_figure(name), figure_label(&sheet->arena, name));
        if (table->shows_intervals)
            sheet_cell(sheet, "+/-");
    }

    if (table->shows_goals)
        sheet_cell(sheet, "goals");
    if (table->shows_shortfalls)
        sheet_cell(sheet, "ruled out");
    if (table->shows_frontier)
        sheet_cell(sheet, "frontier");
    if (table->shows_change)
        sheet_cell(sheet, "change");
}

// "-53m +/- 32m"; empty for a point that has no baseline.
static const char *change_words(struct sheet *sheet, const json_t *study, const json_t *point)
{
    const json_t *change = change_of(study, point);
    const char *words = difference_words(sheet, change, study_shown_figure(study, 0));
    if (flag_is_set(change, "within_noise") && strcmp(words, "none") != 0)
        return "within noise";
    return words;
}

static void add_row(struct sheet *sheet, const struct points_table *table, const json_t *point)
{
    sheet_row(sheet, point == table->chosen);
    json_t *set = json_object_get(point, "set");
    const char *key;
    const json_t *value;
    json_object_foreach (set, key, value)
        sheet_cell_in_words(sheet, value_words(&sheet->arena, value),
                            plain_value_words(&sheet->arena, value));

    if (load_is_burst(point))
        sheet_cell(sheet, "burst");
    else
        sheet_cell(sheet, human_percent(peak_offered_load(point)).text);
    const char *use = jobs_want_gpus(point) ? "utilization.gpu" : "utilization.cpu";
    sheet_cell(sheet, figure_text(sheet, point, use));
    for (enum optional_column column = 0; column < OPTIONAL_COLUMNS; column++) {
        const char *figure = COLUMNS[column].figure;
        if (table->shows[column])
            sheet_cell(sheet, figure_text(sheet, point, figure));
        if (column_has_interval(table, column))
            sheet_cell(sheet, money_text(sheet, round(half_width_of(point, figure))));
    }

    for (size_t index = 0; study_shown_figure(table->study, index); index++) {
        const char *name = study_shown_figure(table->study, index);
        sheet_cell(sheet,
                   figure_value_phrase(sheet->currency, name, summary_figure(point, name)).text);
        if (table->shows_intervals)
            sheet_cell(sheet,
                       figure_value_phrase(sheet->currency, name, half_width_of(point, name)).text);
    }

    if (table->shows_goals || table->shows_shortfalls)
        sheet_cell(sheet, point_verdict_words(point));
    if (table->shows_frontier) {
        size_t place = frontier_place(point);
        sheet_cell(sheet, place > 0 ? sheet_format(sheet, "%zu", place) : "");
    }
    if (table->shows_change)
        sheet_cell(sheet, change_words(sheet, table->study, point));
}

// What each point is compared with: its lower neighbour if the key is ordered, or else the point
// with the key's first value.
static const char *baseline_words(struct sheet *sheet, const struct points_table *table,
                                  const char *key)
{
    const char *name = key_words(&sheet->arena, key);
    if (key_is_ordered(table->study, key))
        return sheet_format(sheet, "the next lower value of %s", name);

    const json_t *first_set = json_object_get(json_array_get(table->points, 0), "set");
    return sheet_format(sheet, "%s %s", name,
                        plain_value_words(&sheet->arena, json_object_get(first_set, key)));
}

static void add_change_note(struct sheet *sheet, const struct points_table *table)
{
    const char *key = json_text(table->study, "compared");
    const char *label = figure_label(&sheet->arena, study_shown_figure(table->study, 0));
    const char *jobs = key_keeps_jobs(key) ? " on the same jobs" : "";
    const char *note =
        sheet_format(sheet, "The last column is the change in the %s, compared with %s%s.", label,
                     baseline_words(sheet, table, key), jobs);
    if (table->noise_is_unknown)
        note = sheet_format(
            sheet, "%s One replication cannot tell a change from noise; add --replications 20.",
            note);
    sheet_note(sheet, note);
}

static void add_notes(struct sheet *sheet, const struct points_table *table)
{
    if (table->shows_intervals)
        sheet_note(sheet, INTERVAL_NOTE);
    if (table->shows_frontier)
        sheet_note(sheet, sheet_format(sheet,
                                       "The frontier is numbered from the cheapest: no other "
                                       "setting has a lower %s for as little.",
                                       figure_label(&sheet->arena,
                                                    json_text(table->study, "frontier_figure"))));
    if (table->shows_change)
        add_change_note(sheet, table);

    if (any_point_is_overloaded(table->points))
        sheet_note(sheet,
                   "At a load of 100% or more, the queue grows for as long as jobs keep arriving.");
    if (any_has_flag(table->points, "shares_gpus"))
        sheet_note(sheet,
                   "On shared GPUs, the load is the greater of two ratios: GPUs asked for to "
                   "GPUs that can be booked, and busy GPUs to devices.");
    if (any_has_flag(table->points, "foresight"))
        sheet_note(sheet,
                   "The placement rules fgd and least-waste saw all the jobs in advance. With "
                   "policy.learning=as-it-goes, they see only the jobs submitted so far.");

    if (table->shows[COLUMN_LOST_WORK] || table->shows[COLUMN_FAILED])
        sheet_note(sheet,
                   "Work is lost when a job is rejected, fails, or is slowed until it reaches "
                   "its limit. Losing work makes the waits look shorter.");
    if (table->shows[COLUMN_REJECTED])
        sheet_note(sheet,
                   "A rejected job could never run at that setting. It counts in neither the "
                   "load nor the waits.");
}

void add_points_table(struct sheet *sheet, const json_t *study, const json_t *chosen)
{
    struct points_table table = table_of(study);
    table.chosen = chosen;
    if (json_array_size(table.points) == 0)
        return;

    add_titles(sheet, &table);
    for (size_t index = 0; index < json_array_size(table.points); index++)
        add_row(sheet, &table, json_array_get(table.points, index));
    sheet_gap(sheet);
    add_notes(sheet, &table);
}
