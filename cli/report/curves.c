// The plots of a sweep or a plan. Each shows one figure against the main varied key, with a line
// for each combination of the other keys.
#include <math.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "cli/report/cost_plots.h"
#include "cli/report/goal_lines.h"
#include "cli/report/plots.h"
#include "cli/report/recorded_waits.h"
#include "cli/report/scale.h"
#include "cli/report/varied_key.h"
#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

enum {
    MIN_VALUES_ABOVE_BEST = 2,
    MAX_NAMES_IN_HALF = 4,
};

// A figure is flat if it varies by less than this fraction of its highest value.
#define MAX_FLAT_VARIATION 0.01

enum placing { FULL_WIDTH, HALF_WIDTH, FOLDED };

// What all the plots of a study share.
struct curves {
    struct gallery *gallery;
    const json_t *points; // all those of the summary
    const json_t *best;   // the point that is a plan's answer, or NULL
    const char *currency;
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

// A search starts far above its answer, and those points would squeeze the rest into a corner. So
// values beyond twice the answer are dropped, as long as a few above the answer remain.
static void drop_far_values(struct curves *curves)
{
    json_t *values = curves->x.values;
    size_t min_count = varied_key_index(&curves->x, curves->best) + 1 + MIN_VALUES_ABOVE_BEST;
    double max_value = 2 * varied_key_position(&curves->x, curves->best);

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

    bool loses_jobs = point_loses_jobs(point);
    fprintf(plot->data, "%.10g %.7g %.7g %.7g %d\n", varied_key_position(&curves->x, point), value,
            low, high, loses_jobs);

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

// Draws a circle around a plan's answer.
static void mark_best_point(struct plot *plot, const struct curves *curves, const char *figure)
{
    double value = summary_figure(curves->best, figure);
    if (isnan(value))
        return;
    plot_set_number(plot, "chosen_x", varied_key_position(&curves->x, curves->best));
    plot_set_number(plot, "chosen_y", value);

    // The legend gives the value of the main key only.
    struct arena *arena = &curves->gallery->arena;
    json_t *set = json_pack("{sO}", curves->x.name, varied_key_value(&curves->x, curves->best));
    const char *label = arena_format(arena, "%s: %s", set_words(arena, set, NULL),
                                     figure_value_phrase(curves->currency, figure, value).text);
    json_decref(set);

    plot_set_text(plot, "chosen_name", label);
    plot_reserve_legend_entry(plot, label);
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

static void plot_figure(const struct curves *curves, const char *name, const char *figure,
                        enum placing placing)
{
    if (!any_point_has(curves->points, figure))
        return;

    struct arena *arena = &curves->gallery->arena;
    const char *label = capitalised(arena, figure_label(arena, figure));
    const char *title = arena_format(arena, "%s, by %s", label, key_words(arena, curves->x.name));
    struct plot *plot = plot_add(
        curves->gallery, name, "curve", title,
        "value of the key, mean, low and high end of its 95% interval, whether it loses jobs");

    plot->is_folded = placing == FOLDED;
    plot->is_half = placing == HALF_WIDTH;
    varied_key_set_axis(plot, &curves->x, arena);

    struct curve_extent extent = add_lines(plot, curves, figure);
    const json_t *goals = json_object_get(json_array_get(curves->points, 0), "goals");
    double goal = plot_goal_lines(plot, goals, figure, curves->currency);
    mark_best_point(plot, curves, figure);

    // The script draws a cross on each point that loses jobs.
    const char *cross_label = extent.loses_jobs ? "Jobs are rejected, fail or time out" : "";
    plot_set_text(plot, "crossed", cross_label);
    plot_reserve_legend_entry(plot, cross_label);

    struct scale scale =
        scale_of_figure(figure_unit_of(figure), extent.min_positive, extent.max, goal);
    if (figure_is_money(figure))
        scale.currency = curves->currency;

    // The title names the figure.
    scale_set(plot, 'y', scale, "");
    plot->caption = caption_of(curves, scale);
}

static bool is_flat(const json_t *points, const char *figure)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (size_t index = 0; index < json_array_size(points); index++) {
        double value = summary_figure(json_array_get(points, index), figure);
        lowest = fmin(lowest, value);
        highest = fmax(highest, value);
    }
    return highest - lowest <= MAX_FLAT_VARIATION * fabs(highest);
}

// A legend or a long row of names needs the whole width.
static bool fits_half_width(const struct curves *curves)
{
    bool has_many_names = !curves->x.is_ordered && varied_key_count(&curves->x) > MAX_NAMES_IN_HALF;
    return !has_many_names && json_object_size(curves->lines) == 1;
}

// Where the replay of the site is off, the page shows that beside the answer if it has room.
// Returns whether it does.
static bool plot_agreement(struct gallery *gallery, bool has_room)
{
    bool is_shown = has_room && !text_is(gallery->summary, "recorded.agreement", "good");
    gallery->adds_halves = is_shown;
    struct plot *plot = plot_recorded_waits(gallery);
    gallery->adds_halves = false;

    if (plot)
        plot->is_folded = !is_shown;
    return plot && is_shown;
}

// The main figures are those that the study is about. The first is drawn even if it is flat, since
// that is then the study's finding. The first `leading` get this placing, and the rest are
// folded.
static void plot_main_figures(const struct curves *curves, size_t leading, enum placing placing)
{
    for (size_t index = 0;; index++) {
        const char *figure = study_shown_figure(curves->gallery->summary, index);
        if (!figure)
            return;
        if (index > 0 && is_flat(curves->points, figure))
            continue;

        const char *name = "curve";
        if (index > 0)
            name = arena_format(&curves->gallery->arena, "curve-%zu", index + 1);
        plot_figure(curves, name, figure, index < leading ? placing : FOLDED);
    }
}

// The page has room for one plot, or for two side by side.
static void plot_leading(const struct curves *curves)
{
    bool is_page_full = plot_cost_valley(curves->gallery) || plot_cost_frontier(curves->gallery) ||
                        plot_frontier(curves->gallery);
    bool has_room = !is_page_full && fits_half_width(curves);
    bool shows_agreement = plot_agreement(curves->gallery, has_room);
    const char *second = study_shown_figure(curves->gallery->summary, 1);

    if (is_page_full)
        plot_main_figures(curves, 0, FOLDED);
    else if (shows_agreement)
        plot_main_figures(curves, 1, HALF_WIDTH);
    else if (has_room && second && !is_flat(curves->points, second))
        plot_main_figures(curves, 2, HALF_WIDTH);
    else
        plot_main_figures(curves, 1, FULL_WIDTH);

    // The plot of the agreement was added first, but the answer's belongs on the left.
    struct plot **plots = curves->gallery->plots.items;
    if (shows_agreement && curves->gallery->plots.count > 1) {
        struct plot *agreement = plots[0];
        plots[0] = plots[1];
        plots[1] = agreement;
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

static void plot_side_figure(const struct curves *curves, const char *name, const char *figure)
{
    if (!is_main_figure(curves->gallery->summary, figure) && !is_flat(curves->points, figure))
        plot_figure(curves, name, figure, FOLDED);
}

static void plot_use_and_cost(const struct curves *curves)
{
    const char *resource = main_resource(json_array_get(curves->points, 0));
    plot_side_figure(curves, "use",
                     arena_format(&curves->gallery->arena, "utilization.%s", resource));

    // A plan ranks fixed clusters by their price per hour.
    bool is_plan = json_object_get(curves->gallery->summary, "best") != NULL;
    if (any_point_scales(curves->points))
        plot_side_figure(curves, "cost", "cost_per_year");
    else if (!is_flat(curves->points, "cluster.price_per_hour"))
        plot_side_figure(curves, "cost", is_plan ? "cluster.price_per_hour" : "cost");
}

bool plot_study(struct gallery *gallery, struct error *error)
{
    // These plots need only the summary, so they cannot fail.
    (void)error;

    const json_t *summary = gallery->summary;
    if (json_array_size(json_object_get(summary, "points")) < 2) {
        plot_recorded_waits(gallery);
        return true;
    }

    struct curves curves = {
        .currency = json_text(summary, "currency"),
        .gallery = gallery,
        .points = json_object_get(summary, "points"),
        .best = plan_best_point(summary),
        .x = varied_key_of(summary, json_text(summary, "along")),
    };
    if (curves.best && curves.x.is_ordered)
        drop_far_values(&curves);
    group_into_lines(&curves);

    plot_leading(&curves);
    if (json_array_size(json_object_get(summary, "vary")) > 1)
        plot_heat_map(gallery, study_shown_figure(summary, 0));
    plot_use_and_cost(&curves);

    json_decref(curves.lines);
    varied_key_free(&curves.x);
    return true;
}
