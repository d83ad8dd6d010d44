#include "cli/summary/plan_page.h"

#include <math.h>
#include <string.h>

#include "base/metrics/groups.h"
#include "cli/summary/frontier.h"
#include "cli/summary/plan_cost.h"
#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

// These keep the table to a part of one page.
enum { MAX_LINE_ROWS = 6, MAX_FRONTIER_ROWS = 8, MAX_GOAL_COLUMNS = 3, MAX_HOPELESS_NAMED = 3 };

static struct worst_served worst_served_at(struct sheet *sheet, const json_t *plan,
                                           const json_t *point)
{
    const char *figure = study_shown_figure(plan, 0);
    if (!point || !figure)
        return (struct worst_served){0};
    return groups_worst_served(point, figure, &sheet->arena);
}

// "partition debug", or "jobs with 5-8 GPUs".
static const char *group_words(struct sheet *sheet, const json_t *point, struct job_group group)
{
    static const struct wording NOUNS[] = {
        {"partitions", .words = "partition"},
        {"streams", .words = "stream"},
        {"accounts", .words = "account"},
        {"gpu_models", .words = "GPU model"},
    };
    if (!group.grouping)
        return strcmp(group.place, "gpu_jobs") == 0 ? "GPU jobs" : "CPU jobs";
    if (strcmp(group.grouping, "sizes") == 0)
        return sheet_format(sheet, "jobs with %s", size_words(point, group.name).text);

    const char *noun = wording_find(NAMES(NOUNS), group.grouping);
    return words_join(&sheet->arena, noun ? noun : "", " ", group.name);
}

static const char *value_text(struct sheet *sheet, const json_t *point, const char *figure)
{
    double value = summary_figure(point, figure);
    return sheet_format(sheet, "%s", figure_value_phrase(sheet->currency, figure, value).text);
}

static const char *use_figure(const json_t *point)
{
    return jobs_want_gpus(point) ? "utilization.gpu" : "utilization.cpu";
}

static void add_goal_key_figure(struct sheet *sheet, const json_t *best)
{
    const json_t *goal = json_array_get(json_object_get(best, "goals"), 0);
    if (!goal) {
        sheet_key_figure(sheet, figure_label(&sheet->arena, "wait.mean"),
                         value_text(sheet, best, "wait.mean"), "");
        return;
    }

    const char *figure = json_text(goal, "figure");
    const char *bound = bound_words(&sheet->arena, sheet->currency, goal);
    sheet_key_figure(sheet, figure_label(&sheet->arena, figure), value_text(sheet, best, figure),
                     sheet_format(sheet, "the goal is %s", bound));
}

static void add_growth_key_figure(struct sheet *sheet, const json_t *plan)
{
    double growth = figure_get(plan, "answer.growth");
    if (isnan(growth))
        return;

    const char *over = flag_is_set(plan, "answer.growth_is_at_least") ? "over " : "";
    const char *value = sheet_format(sheet, "%s%s", over, human_percent(growth).text);
    if (growth == 0)
        sheet_key_figure(sheet, "Room to grow", "none", "1% more work misses a goal");
    else
        sheet_key_figure(sheet, "Room to grow", value, "before a goal is missed");
}

static void add_cost_key_figure(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    const char *remark =
        sheet_format(sheet, "%s an hour", figure_text(sheet, plan, "answer.price_per_hour"));
    if (point_scales(best))
        remark = sheet_format(sheet, "%s of it is rent",
                              figure_text(sheet, best, "spending.rented.cost_per_year"));
    sheet_key_figure(sheet, "Cost of the cluster, a year", money_text(sheet, yearly_cost(best)),
                     remark);
}

void add_plan_key_figures(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    if (plan_is_on_ownership(plan)) {
        add_cost_key_figure(sheet, plan, best);
        add_ownership_key_figures(sheet, plan, best);
        add_goal_key_figure(sheet, best);
        return;
    }

    add_goal_key_figure(sheet, best);

    struct worst_served worst = worst_served_at(sheet, plan, best);
    if (worst.figure) {
        const char *delay = figure_label(&sheet->arena, groups_delay_of(worst.figure));
        const char *group = group_words(sheet, best, worst.group);
        sheet_key_figure(sheet, sheet_format(sheet, "Worst served: %s", group),
                         value_text(sheet, best, worst.figure), delay);
    }

    if (yearly_cost(best) > 0)
        add_cost_key_figure(sheet, plan, best);
    else
        sheet_key_figure(sheet, figure_label(&sheet->arena, use_figure(best)),
                         value_text(sheet, best, use_figure(best)), "on average");
    add_growth_key_figure(sheet, plan);
}

struct choices {
    const json_t *plan;
    const json_t *best; // or NULL
    const json_t *points;
    struct worst_served worst; // at the answer; its figure has a column
    bool shows_gpus;
    bool shows_price;
    bool shows_rent;
    bool shows_verdicts;
};

static bool has_column_for_goal(const json_t *plan, const char *figure)
{
    for (size_t index = 0; index < MAX_GOAL_COLUMNS && study_shown_figure(plan, index); index++)
        if (strcmp(study_shown_figure(plan, index), figure) == 0)
            return true;
    return false;
}

static void add_titles(struct sheet *sheet, const struct choices *choices)
{
    const json_t *axes = json_object_get(choices->plan, "vary");
    sheet_table(sheet, json_array_size(axes));
    size_t index;
    const json_t *axis;
    json_array_foreach (axes, index, axis)
        sheet_cell(sheet, key_words(&sheet->arena, json_text(axis, "key")));

    const char *use = use_figure(json_array_get(choices->points, 0));
    if (choices->shows_gpus)
        sheet_cell(sheet, "all GPUs");
    if (choices->shows_rent) {
        sheet_cell(sheet, "owned");
        sheet_cell(sheet, "rented");
    }
    if (choices->shows_price)
        sheet_cell(sheet, "cost a year");
    if (!has_column_for_goal(choices->plan, use) && !choices->shows_rent)
        sheet_cell(sheet, figure_label(&sheet->arena, use));

    for (index = 0; index < MAX_GOAL_COLUMNS && study_shown_figure(choices->plan, index); index++)
        sheet_cell(sheet, figure_label(&sheet->arena, study_shown_figure(choices->plan, index)));
    if (choices->worst.figure)
        sheet_cell(sheet, "worst served");
    if (choices->shows_verdicts)
        sheet_cell(sheet, json_array_size(json_object_get(choices->plan, "goals")) > 0
                              ? "goals"
                              : "ruled out");
}

// "21m +/- 2m".
static const char *estimate_words(struct sheet *sheet, const json_t *point, const char *figure)
{
    const char *text = value_text(sheet, point, figure);
    double half_width = half_width_of(point, figure);
    if (half_width > 0 && flag_is_set(point, "random"))
        return sheet_format(sheet, "%s +/- %s", text,
                            figure_value_phrase(sheet->currency, figure, half_width).text);
    return text;
}

static void add_row(struct sheet *sheet, const struct choices *choices, const json_t *point)
{
    sheet_row(sheet, point == choices->best);
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(point, "set"), key, value)
        sheet_cell(sheet, plain_value_words(&sheet->arena, value));

    const char *use = use_figure(json_array_get(choices->points, 0));
    if (choices->shows_gpus)
        sheet_cell(sheet, figure_text(sheet, point, "cluster.gpus"));
    if (choices->shows_rent) {
        sheet_cell(sheet, figure_text(sheet, point, "spending.owned.cost_per_year"));
        sheet_cell(sheet, figure_text(sheet, point, "spending.rented.cost_per_year"));
    }
    if (choices->shows_price && point_scales(point))
        sheet_cell(sheet, estimate_words(sheet, point, "cost_per_year"));
    else if (choices->shows_price)
        sheet_cell(sheet, money_text(sheet, yearly_cost(point)));
    if (!has_column_for_goal(choices->plan, use) && !choices->shows_rent)
        sheet_cell(sheet, figure_text(sheet, point, use));

    const json_t *plan = choices->plan;
    for (size_t index = 0; index < MAX_GOAL_COLUMNS && study_shown_figure(plan, index); index++)
        sheet_cell(sheet, estimate_words(sheet, point, study_shown_figure(plan, index)));
    if (choices->worst.figure)
        sheet_cell(sheet, value_text(sheet, point, choices->worst.figure));
    if (choices->shows_verdicts)
        sheet_cell(sheet, point_verdict_words(point));
}

// `note` says what the rows are, and may be empty.
static void add_choices(struct sheet *sheet, const json_t *plan, const json_t *points,
                        const char *note)
{
    const json_t *first = json_array_get(points, 0);
    if (!first)
        return;

    struct choices choices = {
        .plan = plan,
        .best = plan_best_point(plan),
        .points = points,
        .shows_gpus = points_differ_in(points, "cluster.gpus") && !any_point_scales(points),
        .shows_rent = plan_is_on_ownership(plan),
        .shows_price = figure_get(json_array_get(points, json_array_size(points) - 1),
                                  "cluster.price_per_hour") > 0,
    };
    if (!choices.shows_rent)
        choices.worst = worst_served_at(sheet, plan, choices.best);
    for (size_t index = 0; index < json_array_size(points); index++) {
        const char *verdict = point_verdict_words(json_array_get(points, index));
        if (*verdict && strcmp(verdict, "met") != 0)
            choices.shows_verdicts = true;
    }

    add_titles(sheet, &choices);
    for (size_t index = 0; index < json_array_size(points); index++)
        add_row(sheet, &choices, json_array_get(points, index));
    sheet_gap(sheet);

    if (choices.worst.figure) {
        const char *delay = figure_label(&sheet->arena, groups_delay_of(choices.worst.figure));
        const char *words = sheet_format(sheet, "\"Worst served\" is the %s of %s.", delay,
                                         group_words(sheet, choices.best, choices.worst.group));
        note = words_join(&sheet->arena, note, " ", words);
    }
    if (json_object_get(first, "ci95") && flag_is_set(first, "random"))
        note = words_join(&sheet->arena, note, " ", "+/- is the 95% confidence interval.");
    if (*note)
        sheet_note(sheet, note);
}

// Where the point is in the list; the last place if it is not there.
static size_t place_of(const json_t *points, const json_t *point)
{
    size_t place = 0;
    while (place + 1 < json_array_size(points) && json_array_get(points, place) != point)
        place++;
    return place;
}

// Drops points from both ends, until at most `count` are left around the one to keep.
static void keep_around(json_t *points, const json_t *kept, size_t count)
{
    while (json_array_size(points) > count) {
        size_t below = place_of(points, kept);
        size_t above = json_array_size(points) - 1 - below;
        json_array_remove(points, below >= above ? 0 : json_array_size(points) - 1);
    }
}

static void add_main_line(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    json_t *line = plan_main_line(plan);

    // The facts on ownership take the room of a row.
    keep_around(line, best, plan_is_on_ownership(plan) ? MAX_LINE_ROWS - 1 : MAX_LINE_ROWS);
    add_choices(sheet, plan, line, "");
    json_decref(line);
}

static const char *hopeless_sentence(struct sheet *sheet, const json_t *plan)
{
    json_t *sets = plan_hopeless_combinations(plan);
    size_t count = json_array_size(sets);
    const char *list = "";
    for (size_t index = 0; index < count && index < MAX_HOPELESS_NAMED; index++)
        list = words_join(&sheet->arena, list, "; ",
                          set_words(&sheet->arena, json_array_get(sets, index), NULL));
    json_decref(sets);

    if (count == 0)
        return "";
    if (count > MAX_HOPELESS_NAMED)
        list = sheet_format(sheet, "%s; or %zu more", list, count - MAX_HOPELESS_NAMED);
    return sheet_format(sheet, "Nothing in the range is enough with %s.", list);
}

static void add_frontier(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    json_t *frontier = plan_frontier(plan);
    const char *key = key_words(&sheet->arena, json_text(plan, "along"));
    const char *note = sheet_format(
        sheet, "Each row meets the goals, with the lowest value of %s that does.", key);
    if (plan_is_least_cost(plan))
        note = sheet_format(sheet, "Each row has the cheapest good value of %s.", key);
    note = words_join(&sheet->arena, note, " ", hopeless_sentence(sheet, plan));

    size_t count = json_array_size(frontier);
    if (count > MAX_FRONTIER_ROWS) {
        sheet_section(sheet, SECTION_DETAILS);
        add_choices(sheet, plan, frontier, note);

        keep_around(frontier, best, MAX_FRONTIER_ROWS);
        note = sheet_format(sheet, "%s These are %d of %zu such rows.", note, MAX_FRONTIER_ROWS,
                            count);
        sheet_section(sheet, SECTION_EXCERPT);
    }
    add_choices(sheet, plan, frontier, note);
    json_decref(frontier);
}

void add_plan_tables(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    // A search along one key tries so few points that the terminal can show them all.
    bool has_one_key = json_array_size(json_object_get(plan, "vary")) == 1;
    sheet_section(sheet, has_one_key ? SECTION_EXCERPT : SECTION_ANSWER);
    if (has_one_key || !best)
        add_main_line(sheet, plan, best);
    else
        add_frontier(sheet, plan, best);

    sheet_section(sheet, has_one_key ? SECTION_DETAILS : SECTION_APPENDIX);
    add_points_table(sheet, plan, best);
}
