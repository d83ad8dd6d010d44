// The plots of a sweep or a plan. Each shows one figure against the main varied key, with a line
// for each combination of the other keys.
#include <math.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "cli/report/plots.h"
#include "cli/report/scale.h"
#include "cli/report/varied_key.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

enum {
    MAX_GOAL_LINES = 2, // the size of the array `goals` in style.gp
    MIN_VALUES_ABOVE_BEST = 2,

    // The y axis is logarithmic if its top is more than so many times the goal, or without a goal
    // so many times the lowest value. In that case it resolves a range of at most MAX_RANGE to 1.
    MAX_LINEAR_RATIO_TO_GOAL = 8,
    MAX_LINEAR_RATIO_TO_LOWEST = 50,
    MAX_RANGE = 10000,
};

// What all the plots of a study share.
struct curves {
    struct gallery *gallery;
    const json_t *points; // all those of the summary
    const json_t *best;   // the point that is a plan's answer, or NULL
    struct varied_key x;

    // An object with a list of points for each line. A line's name describes its other keys.
    json_t *lines;
};

// What the points that were drawn in one plot have shown.
struct curve_extent {
    double min_positive; // of the values above 0
    double max;          // of the upper ends of the intervals
    bool loses_jobs;     // at any point
};

static double x_position(const struct curves *curves, const json_t *point)
{
    if (curves->x.is_ordered)
        return varied_value_number(varied_key_value(&curves->x, point));
    return (double)varied_key_index(&curves->x, point);
}

// A search starts far above its answer, and those points would squeeze the rest into a corner. So
// values beyond twice the answer are dropped, as long as a few above the answer remain.
static void drop_far_values(struct curves *curves)
{
    json_t *values = curves->x.values;
    size_t min_count = varied_key_index(&curves->x, curves->best) + 1 + MIN_VALUES_ABOVE_BEST;
    double max_value = 2 * x_position(curves, curves->best);

    while (json_array_size(values) > min_count) {
        size_t last = json_array_size(values) - 1;
        if (varied_value_number(json_array_get(values, last)) <= max_value)
            break;
        json_array_remove(values, last);
    }
}

// Returns the line that the point belongs to, and adds that line if it is new.
static json_t *line_of(struct curves *curves, const json_t *point)
{
    const char *name =
        set_words(&curves->gallery->arena, json_object_get(point, "set"), curves->x.name);
    json_t *line = json_object_get(curves->lines, name);
    if (!line)
        line = json_put(curves->lines, name, json_array());
    return line;
}

static void group_into_lines(struct curves *curves)
{
    // The line of a plan's answer is added first, so that it is sure to be among those drawn.
    curves->lines = json_object();
    if (curves->best)
        line_of(curves, curves->best);

    size_t index;
    json_t *point;
    json_array_foreach (curves->points, index, point) {
        bool is_on_axis = varied_key_index(&curves->x, point) < varied_key_count(&curves->x);
        if (is_on_axis)
            json_array_append(line_of(curves, point), point);
    }
}

static void set_axis_of_names(struct plot *plot, const struct varied_key *key, struct arena *arena)
{
    size_t count = varied_key_count(key);
    for (size_t index = 0; index < count; index++) {
        const char *label = value_words(arena, json_array_get(key->values, index));
        plot_add_tick(plot, 'x', label, (double)index);
    }
    fprintf(plot->settings, "set xrange [-0.5:%zu.5]\n", count - 1);
    plot_set_axis_label(plot, 'x', key_words(arena, key->name));
}

static bool has_only_whole_values(const struct varied_key *key)
{
    for (size_t index = 0; index < varied_key_count(key); index++)
        if (fmod(varied_value_number(json_array_get(key->values, index)), 1) != 0)
            return false;
    return true;
}

static void set_axis_of_numbers(struct plot *plot, const struct varied_key *key,
                                struct arena *arena)
{
    const json_t *first = json_array_get(key->values, 0);
    const json_t *last = json_array_get(key->values, varied_key_count(key) - 1);
    double low = varied_value_number(first);
    double high = varied_value_number(last);
    double margin = high > low ? (high - low) / 40 : 0.5;

    struct scale scale = {
        .unit = FIGURE_NUMBER,
        .low = low - margin,
        .high = high + margin,
        .is_whole = has_only_whole_values(key),
        .suffix = varied_value_unit(first),
    };
    scale_set(plot, 'x', scale, key_words(arena, key->name));
}

static bool any_point_has(const json_t *points, const char *figure)
{
    for (size_t index = 0; index < json_array_size(points); index++)
        if (!isnan(summary_figure(json_array_get(points, index), figure)))
            return true;
    return false;
}

static void add_point(struct plot *plot, const struct curves *curves, const json_t *point,
                      const char *figure, struct curve_extent *extent)
{
    double value = summary_figure(point, figure);
    if (isnan(value))
        return;

    double low = value;
    double high = value;
    const json_t *interval = json_find(json_object_get(point, "ci95"), figure);
    if (interval) {
        low = json_number_value(json_array_get(interval, 0));
        high = json_number_value(json_array_get(interval, 1));
    }

    bool loses_jobs = figure_get(point, "jobs.rejected") > 0 || point_loses_work(point);
    fprintf(plot->data, "%.10g %.7g %.7g %.7g %d\n", x_position(curves, point), value, low, high,
            loses_jobs);

    if (value > 0)
        extent->min_positive = fmin(extent->min_positive, value);
    extent->max = fmax(extent->max, high);
    if (loses_jobs)
        extent->loses_jobs = true;
}

static struct curve_extent add_lines(struct plot *plot, const struct curves *curves,
                                     const char *figure)
{
    struct curve_extent extent = {.min_positive = INFINITY};
    const char *name;
    const json_t *line;
    json_object_foreach (curves->lines, name, line) {
        if (plot->series_count == PALETTE_SIZE)
            break;
        if (!any_point_has(line, figure))
            continue;

        plot_start_series(plot, name);
        for (size_t index = 0; index < json_array_size(line); index++)
            add_point(plot, curves, json_array_get(line, index), figure, &extent);
    }
    return extent;
}

// Draws a level line for each goal on the figure. Returns the highest bound, or 0 if there is none.
static double add_goal_lines(struct plot *plot, const struct curves *curves, const char *figure)
{
    // Every point has the same goals.
    const json_t *goals = json_object_get(json_array_get(curves->points, 0), "goals");
    double max_bound = 0;
    size_t count = 0;

    size_t index;
    const json_t *goal;
    json_array_foreach (goals, index, goal) {
        if (count == MAX_GOAL_LINES)
            break;
        if (strcmp(json_text(goal, "figure"), figure) != 0)
            continue;

        double bound = figure_in(goal, "goals[]", "bound");
        struct phrase label =
            phrase_of("Goal: %.40s", human_figure(figure_unit_of(figure), bound).text);
        count++;
        plot_set_number(plot, phrase_of("goals[%zu]", count).text, bound);
        plot_set_text(plot, phrase_of("goal_names[%zu]", count).text, label.text);
        max_bound = fmax(max_bound, bound);
    }

    plot_set_number(plot, "goal_count", (double)count);
    return max_bound;
}

// Draws a circle around a plan's answer.
static void mark_best_point(struct plot *plot, const struct curves *curves, const char *figure)
{
    double value = summary_figure(curves->best, figure);
    if (isnan(value))
        return;
    plot_set_number(plot, "chosen_x", x_position(curves, curves->best));
    plot_set_number(plot, "chosen_y", value);

    // The legend gives the value of the main key only.
    struct arena *arena = &curves->gallery->arena;
    json_t *set = json_pack("{sO}", curves->x.name, varied_key_value(&curves->x, curves->best));
    const char *label = arena_format(arena, "%s: %s", set_words(arena, set, NULL),
                                     figure_phrase(curves->best, figure).text);
    json_decref(set);

    plot_set_text(plot, "chosen_name", label);
    plot_reserve_legend_entry(plot, label);
}

// Waits explode as a cluster fills, and on a linear scale would flatten all the values that matter.
// Returns the scale's `linear_below`, which is 0 if a linear scale will do.
static double logarithmic_threshold(double top, double goal, double min_positive)
{
    if (goal > 0)
        return top > MAX_LINEAR_RATIO_TO_GOAL * goal ? goal / MAX_LINEAR_RATIO_TO_GOAL : 0;

    double lowest = fmax(min_positive, top / MAX_RANGE);
    return top > MAX_LINEAR_RATIO_TO_LOWEST * lowest ? lowest : 0;
}

// `goal` is 0 if there is none.
static struct scale y_scale(enum figure_unit unit, struct curve_extent extent, double goal)
{
    if (unit == FIGURE_RATIO)
        return (struct scale){.unit = unit, .high = fmax(extent.max, SHARE_AXIS_TOP)};

    double top = 1.05 * fmax(extent.max, goal);
    struct scale scale = {
        .unit = unit,
        .high = top,
        .rounds_up = unit == FIGURE_NUMBER,
        .linear_below = logarithmic_threshold(top, goal, extent.min_positive),
    };

    // The same margin on the page takes a greater factor on a logarithmic axis.
    if (scale_is_logarithmic(scale))
        scale.high *= 1.3;
    return scale;
}

static const char *interval_sentence(const struct curves *curves)
{
    bool is_random = json_is_true(json_object_get(curves->gallery->summary, "random"));
    if (!is_random || !gallery_has_replications(curves->gallery))
        return "";
    if (curves->x.is_ordered)
        return "The band is the 95% confidence interval. ";
    return "The bars are 95% confidence intervals. ";
}

static const char *caption_of(const struct curves *curves, struct scale scale)
{
    const char *about_scale = scale_is_logarithmic(scale) ? "The scale is logarithmic. " : "";

    struct phrase about_lines = {0};
    size_t line_count = json_object_size(curves->lines);
    if (line_count > PALETTE_SIZE)
        about_lines = phrase_of("Only %d of the %zu combinations are drawn; the table has all.",
                                PALETTE_SIZE, line_count);

    return arena_format(&curves->gallery->arena, "%s%s%s", interval_sentence(curves), about_scale,
                        about_lines.text);
}

static void plot_figure(const struct curves *curves, const char *name, const char *figure)
{
    if (!any_point_has(curves->points, figure))
        return;

    struct arena *arena = &curves->gallery->arena;
    const char *y_label = capitalised(arena, figure_label(arena, figure));
    const char *title = arena_format(arena, "%s, by %s", y_label, key_words(arena, curves->x.name));
    struct plot *plot = plot_add(
        curves->gallery, name, "curve", title,
        "value of the key, mean, low and high end of its 95% interval, whether it loses jobs");

    plot_set_number(plot, "ordered", curves->x.is_ordered);
    if (curves->x.is_ordered)
        set_axis_of_numbers(plot, &curves->x, arena);
    else
        set_axis_of_names(plot, &curves->x, arena);

    struct curve_extent extent = add_lines(plot, curves, figure);
    double goal = add_goal_lines(plot, curves, figure);
    mark_best_point(plot, curves, figure);

    // The script draws a cross on each point that loses jobs.
    const char *cross_label = extent.loses_jobs ? "Jobs are rejected, fail or time out" : "";
    plot_set_text(plot, "crossed", cross_label);
    plot_reserve_legend_entry(plot, cross_label);

    struct scale scale = y_scale(figure_unit_of(figure), extent, goal);
    scale_set(plot, 'y', scale, y_label);
    plot->caption = caption_of(curves, scale);
}

// The main figures are those that the study is about.
static void plot_main_figures(const struct curves *curves)
{
    for (size_t index = 0;; index++) {
        const char *figure = study_shown_figure(curves->gallery->summary, index);
        if (!figure)
            return;

        const char *name = "curve";
        if (index > 0)
            name = arena_format(&curves->gallery->arena, "curve-%zu", index + 1);
        plot_figure(curves, name, figure);
    }
}

static bool is_main_figure(const json_t *summary, const char *figure)
{
    for (size_t index = 0;; index++) {
        const char *main_figure = study_shown_figure(summary, index);
        if (!main_figure)
            return false;
        if (strcmp(main_figure, figure) == 0)
            return true;
    }
}

static void plot_utilization(const struct curves *curves)
{
    const char *resource = main_resource(json_array_get(curves->points, 0));
    const char *figure = arena_format(&curves->gallery->arena, "utilization.%s", resource);
    if (!is_main_figure(curves->gallery->summary, figure))
        plot_figure(curves, "use", figure);
}

static bool any_point_is_positive(const json_t *points, const char *figure)
{
    for (size_t index = 0; index < json_array_size(points); index++)
        if (json_number_at(json_array_get(points, index), figure) > 0)
            return true;
    return false;
}

static void plot_cost(const struct curves *curves)
{
    // A plan ranks its points by the price per hour.
    const json_t *summary = curves->gallery->summary;
    bool is_plan = json_object_get(summary, "best") != NULL;
    const char *figure = is_plan ? "cluster.price_per_hour" : "cost";
    if (any_point_is_positive(curves->points, figure) && !is_main_figure(summary, figure))
        plot_figure(curves, "cost", figure);
}

bool plot_study(struct gallery *gallery, struct error *error)
{
    // These plots need only the summary, so they cannot fail.
    (void)error;

    const json_t *summary = gallery->summary;
    struct curves curves = {
        .gallery = gallery,
        .points = json_object_get(summary, "points"),
        .best = plan_best_point(summary),
        .x = varied_key_of(summary, json_text(summary, "along")),
    };
    if (curves.best)
        drop_far_values(&curves);
    group_into_lines(&curves);

    plot_main_figures(&curves);
    size_t key_count = json_array_size(json_object_get(summary, "vary"));
    if (key_count > 1 && json_array_size(curves.points) > 0)
        plot_heat_map(gallery, study_shown_figure(summary, 0));
    plot_utilization(&curves);
    plot_cost(&curves);

    json_decref(curves.lines);
    varied_key_free(&curves.x);
    return true;
}
