// The tables of a comparison: the one that goes with the decision, and those among the details.
#include "cli/summary/compare.h"

#include <math.h>
#include <string.h>

#include "cli/summary/points.h"
#include "cli/summary/words.h"

// The page has room for so many.
enum { MAX_PAGE_ROWS = 10, MAX_FIGURE_COLUMNS = 2 };

struct options_table {
    struct sheet *sheet;
    const json_t *comparison;
    bool shows_purchase;
    bool shows_cost;
    bool shows_lifespan;
    const char *horizon;                     // in words; empty for none
    const char *figures[MAX_FIGURE_COLUMNS]; // an unused entry is NULL
};

static bool has_lifespans(const json_t *comparison)
{
    const json_t *best = option_named(comparison, chosen_name(comparison, "best"));
    return any_option_has(comparison, "lasts") || !isnan(figure_get(best, "lasts"));
}

static struct options_table choose_columns(struct sheet *sheet, const json_t *comparison)
{
    struct options_table table = {
        .sheet = sheet,
        .comparison = comparison,
        .shows_purchase = any_option_has(comparison, "purchase"),
        .shows_cost = any_option_has(comparison, "cost_per_year"),
        .shows_lifespan = has_lifespans(comparison),
        .horizon = horizon_words(sheet, comparison),
    };
    for (size_t index = 0; index < MAX_FIGURE_COLUMNS; index++)
        table.figures[index] = judged_figure(comparison, index);
    if (!comparison_states_goals(comparison))
        table.figures[1] = "wait.p95";
    return table;
}

static void add_titles(const struct options_table *table)
{
    struct sheet *sheet = table->sheet;
    sheet_table(sheet, 2);
    sheet_cell(sheet, "Option");
    sheet_cell(sheet, "Verdict");
    if (table->shows_purchase)
        sheet_cell(sheet, "Purchase");
    if (table->shows_cost)
        sheet_cell(sheet, *table->horizon ? "Cost a year now" : "Cost a year");
    if (table->shows_cost && *table->horizon)
        sheet_cell(sheet, sheet_format(sheet, "Mean over %s", table->horizon));

    for (size_t index = 0; index < MAX_FIGURE_COLUMNS && table->figures[index]; index++) {
        sheet_cell(sheet, figure_title(&sheet->arena, table->figures[index]));
        if (index == 0)
            sheet_cell(sheet, "Change");
    }
    if (table->shows_lifespan)
        sheet_cell(sheet, "Lasts");
}

static bool is_tied_with_best(const json_t *comparison, const char *name)
{
    const json_t *tied = json_object_get(comparison, "tied_with_best");
    if (text_is(comparison, "best", name))
        return json_array_size(tied) > 0;

    for (size_t index = 0; index < json_array_size(tied); index++)
        if (strcmp(tied_name(comparison, index), name) == 0)
            return true;
    return false;
}

static const char *verdict_of(const json_t *comparison, const char *name)
{
    static const struct wording SHORTFALLS[] = {
        {"goals", .words = "misses"},
        {"rejections", .words = "rejects jobs"},
        {"lost_work", .words = "loses work"},
    };

    const json_t *option = option_named(comparison, name);
    const char *shortfall = wording_find(NAMES(SHORTFALLS), json_text(option, "shortfall"));
    if (shortfall)
        return shortfall;
    if (!flag_is_set(option, "within_budget"))
        return "over budget";
    if (is_tied_with_best(comparison, name))
        return "tied for best";
    if (text_is(comparison, "best", name))
        return json_array_size(json_object_get(comparison, "undecided")) > 0 ? "may be best"
                                                                             : "best";
    return comparison_states_goals(comparison) ? "meets" : "";
}

// "2.4 years (2029-03)".
static const char *lifespan_cell(struct sheet *sheet, const json_t *option)
{
    enum { MONTH_TEXT_LENGTH = sizeof "2029-03" - 1 };

    if (figure_get(option, "lasts") == 0 && !flag_is_set(option, "meets"))
        return "-";

    const char *day = json_text(option, "lasts_until");
    if (!*day || flag_is_set(option, "lasts_is_at_least"))
        return lifespan_words(sheet, option);
    return sheet_format(sheet, "%s (%.*s)", lifespan_words(sheet, option), MONTH_TEXT_LENGTH, day);
}

// `versus` is "versus" or "versus_best".
static const char *change_words(struct sheet *sheet, const json_t *option, const char *versus,
                                const char *figure)
{
    const json_t *differences = json_object_get(json_object_get(option, versus), "differences");
    return difference_words(sheet, json_object_get(differences, figure), figure);
}

// Rent depends on the jobs, and so has an interval.
static const char *cost_cell(struct sheet *sheet, const json_t *option)
{
    const char *cost = money_text(sheet, round(figure_get(option, "cost_per_year")));
    double half_width = round(half_width_of(option, "cost_per_year"));
    if (half_width > 0)
        return sheet_format(sheet, "%s +/- %s", cost, money_text(sheet, half_width));
    return cost;
}

static void add_row(const struct options_table *table, const char *name, const json_t *option)
{
    struct sheet *sheet = table->sheet;
    sheet_row(sheet, text_is(table->comparison, "best", name));
    sheet_cell(sheet, name);
    sheet_cell(sheet, verdict_of(table->comparison, name));
    if (table->shows_purchase)
        sheet_cell(sheet, figure_text(sheet, option, "purchase"));
    if (table->shows_cost)
        sheet_cell(sheet, cost_cell(sheet, option));
    if (table->shows_cost && *table->horizon)
        sheet_cell(sheet, figure_text(sheet, option, "over_horizon.cost_per_year"));

    for (size_t index = 0; index < MAX_FIGURE_COLUMNS && table->figures[index]; index++) {
        sheet_cell(sheet, figure_value_phrase(sheet->currency, table->figures[index],
                                              summary_figure(option, table->figures[index]))
                              .text);
        if (index == 0)
            sheet_cell(sheet, change_words(sheet, option, "versus", table->figures[0]));
    }
    if (table->shows_lifespan)
        sheet_cell(sheet, lifespan_cell(sheet, option));
}

static void add_table(const struct options_table *table, size_t max_rows)
{
    add_titles(table);
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(table->comparison, "options"), name, option)
        if (option_is_among_first(table->comparison, name, max_rows))
            add_row(table, name, option);
}

static bool has_intervals(const json_t *comparison)
{
    return flag_is_set(comparison, "random") && figure_get(comparison, "replications") > 1;
}

static const char *change_note(const json_t *comparison)
{
    if (has_intervals(comparison))
        return "The change is from the cluster as it is, on the same jobs; +/- gives its 95% "
               "confidence interval.";
    return "The change is from the cluster as it is, on the same jobs.";
}

void add_options_table(struct sheet *sheet, const json_t *comparison)
{
    struct options_table table = choose_columns(sheet, comparison);
    size_t count = json_object_size(json_object_get(comparison, "options"));
    enum sheet_section section = sheet->section;

    if (count > MAX_PAGE_ROWS) {
        sheet_section(sheet, SECTION_EXCERPT);
        add_table(&table, MAX_PAGE_ROWS);
        sheet_note(sheet, sheet_format(sheet, "The details have all %zu options. %s", count,
                                       change_note(comparison)));
        sheet_section(sheet, SECTION_DETAILS);
    }

    sheet_gap(sheet);
    add_table(&table, SIZE_MAX);
    sheet_note(sheet, change_note(comparison));
    sheet_gap(sheet);
    sheet_section(sheet, section);
}

static void add_figures_table(struct sheet *sheet, const json_t *comparison)
{
    static const char *const TITLES[] = {"Option",    "Bottleneck", "GPUs",     "GPU use",
                                         "Mean wait", "p95 wait",   "Rejected", "Work lost"};
    static const char *const FIGURES[] = {"cluster.gpus", "utilization.gpu", "wait.mean",
                                          "wait.p95",     "jobs.rejected",   "lost_work.total"};

    sheet_table(sheet, 2);
    sheet_cells(sheet, TITLES, LENGTH(TITLES));
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        sheet_row(sheet, text_is(comparison, "best", name));
        sheet_cell(sheet, name);
        sheet_cell(sheet, json_text(option, "bottleneck"));
        for (size_t index = 0; index < LENGTH(FIGURES); index++)
            sheet_cell(sheet, figure_text(sheet, option, FIGURES[index]));
    }
}

static void add_differences_table(struct sheet *sheet, const json_t *comparison, const char *best)
{
    static const char *const TITLES[] = {"Option", "Mean wait", "p95 wait", "Mean turnaround",
                                         "Cost a year"};
    static const char *const FIGURES[] = {"wait.mean", "wait.p95", "turnaround.mean",
                                          "cost_per_year"};

    // Only rent makes a difference in cost uncertain.
    size_t count = LENGTH(FIGURES);
    if (!any_option_has(comparison, "spending.rented.cost_per_year"))
        count--;

    sheet_table(sheet, 1);
    sheet_cells(sheet, TITLES, 1 + count);
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (strcmp(name, best) == 0)
            continue;
        sheet_row(sheet, false);
        sheet_cell(sheet, name);
        for (size_t index = 0; index < count; index++)
            sheet_cell(sheet, change_words(sheet, option, "versus_best", FIGURES[index]));
    }
    sheet_note(sheet, sheet_format(sheet, "How each option differs from %s, on the same jobs.",
                                   option_words(sheet, best)));
}

void add_options_details(struct sheet *sheet, const json_t *comparison)
{
    add_figures_table(sheet, comparison);
    const char *best = chosen_name(comparison, "best");
    if (best)
        add_differences_table(sheet, comparison, best);
}
