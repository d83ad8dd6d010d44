// Both plots show the figure by which the options are judged: one against their cost, and one as
// the workload grows. An option is the same series in each.
#include "cli/report/options.h"

#include <math.h>

#include "base/util/units.h"
#include "cli/report/goal_lines.h"
#include "cli/report/scale.h"
#include "cli/summary/compare.h"
#include "cli/summary/words.h"

#define COLUMNS "mean, low and high end of its 95% interval, whether it loses jobs"

// One of the plots, and the extent of what it has so far.
struct options_plot {
    struct plot *plot;
    const json_t *comparison;
    const char *figure;
    const char *label; // of the figure
    double max_x;
    double max_y;
    double min_positive_y;
    bool loses_jobs;
};

// A point of a series.
struct estimate {
    double x;
    double mean;
    double half_width;
    bool loses_jobs;
};

static void add_estimate(struct options_plot *drawing, struct estimate estimate)
{
    if (isnan(estimate.mean) || isnan(estimate.x))
        return;

    double half_width = isnan(estimate.half_width) ? 0 : estimate.half_width;
    fprintf(drawing->plot->data, "%.9g %.6g %.6g %.6g %d\n", estimate.x, estimate.mean,
            fmax(estimate.mean - half_width, 0), estimate.mean + half_width, estimate.loses_jobs);

    drawing->max_x = fmax(drawing->max_x, estimate.x);
    drawing->max_y = fmax(drawing->max_y, estimate.mean + half_width);
    if (estimate.mean > 0)
        drawing->min_positive_y = fmin(drawing->min_positive_y, estimate.mean);
    if (estimate.loses_jobs)
        drawing->loses_jobs = true;
}

static struct options_plot start_plot(struct gallery *gallery, const char *name, const char *title,
                                      const char *columns, bool is_half)
{
    const char *figure = judged_figure(gallery->summary, 0);
    struct options_plot drawing = {
        .plot = plot_add(gallery, name, "curve", title, columns),
        .comparison = gallery->summary,
        .figure = figure,
        .label = capitalised(&gallery->arena, figure_label(&gallery->arena, figure)),
        .min_positive_y = INFINITY,
    };
    drawing.plot->is_half = is_half;
    return drawing;
}

static void finish_plot(const struct options_plot *drawing)
{
    struct plot *plot = drawing->plot;
    const char *cross_label = drawing->loses_jobs ? "Loses jobs" : "";
    plot_set_text(plot, "crossed", cross_label);
    plot_reserve_legend_entry(plot, cross_label);

    const json_t *verdicts = json_object_get(option_as_is(drawing->comparison), "goals");
    double goal = plot_goal_lines(plot, verdicts, drawing->figure,
                                  json_text(drawing->comparison, "currency"));
    struct scale scale = scale_of_figure(figure_unit_of(drawing->figure), drawing->min_positive_y,
                                         drawing->max_y, goal);
    scale_set(plot, 'y', scale, drawing->label);
    if (scale_is_logarithmic(scale))
        plot->caption = "The scale is logarithmic.";
}

static bool is_drawn(const json_t *comparison, const char *name)
{
    return option_is_among_first(comparison, name, PALETTE_SIZE);
}

static bool costs_differ(const json_t *comparison)
{
    double as_is = figure_get(option_as_is(comparison), "cost_per_year");
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option)
        if (figure_get(option, "cost_per_year") != as_is)
            return true;
    return false;
}

static void set_cost_axis(const struct options_plot *drawing, double least_cost)
{
    double margin = 0.15 * (drawing->max_x - least_cost);
    struct scale scale = {
        .low = least_cost - margin,
        .high = drawing->max_x + margin,
        .currency = json_text(drawing->comparison, "currency"),
    };
    scale_set(drawing->plot, 'x', scale, "Cost a year");
}

// Where the options cost the same, they stand side by side.
static void plot_against_cost(struct gallery *gallery, bool is_half)
{
    const json_t *comparison = gallery->summary;
    bool has_costs = costs_differ(comparison);
    struct options_plot drawing =
        start_plot(gallery, "options",
                   has_costs ? "What each option gives for its cost" : "What each option gives",
                   "cost a year or number of the option, " COLUMNS, is_half);
    plot_set_number(drawing.plot, "ordered", false);

    double least_x = INFINITY;
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (!is_drawn(comparison, name))
            continue;
        struct estimate estimate = {
            .x = has_costs ? figure_get(option, "cost_per_year")
                           : (double)drawing.plot->series_count,
            .mean = summary_figure(option, drawing.figure),
            .half_width = half_width_of(option, drawing.figure),
            .loses_jobs = text_is(option, "shortfall", "rejections") ||
                          text_is(option, "shortfall", "lost_work"),
        };
        plot_start_series(drawing.plot, name);
        add_estimate(&drawing, estimate);
        least_x = fmin(least_x, estimate.x);
    }

    if (has_costs)
        set_cost_axis(&drawing, least_x);
    else
        fprintf(drawing.plot->settings, "set xrange [-1:%zu]\n", drawing.plot->series_count);
    finish_plot(&drawing);
}

// The first verdict is on the figure that is drawn.
static void add_growth_series(struct options_plot *drawing, const json_t *option, double x_per_year)
{
    size_t index;
    const json_t *moment;
    json_array_foreach (json_object_get(option, "growth"), index, moment) {
        const json_t *verdict = json_array_get(json_object_get(moment, "goals"), 0);
        struct estimate estimate = {
            .x = figure_in(moment, "growth[]", "years") * x_per_year,
            .mean = figure_in(verdict, "goals[]", "value"),
        };
        add_estimate(drawing, estimate);
    }
}

static void plot_growth(struct gallery *gallery)
{
    const json_t *comparison = gallery->summary;
    const char *first_day = json_text(comparison, "growth_from");
    const char *title = arena_format(&gallery->arena, "As the work grows by %s a year",
                                     human_percent(figure_get(comparison, "growth_per_year")).text);
    const char *columns = *first_day ? "seconds of growth, " COLUMNS : "years of growth, " COLUMNS;
    struct options_plot drawing = start_plot(gallery, "growth", title, columns, true);
    plot_set_number(drawing.plot, "ordered", true);

    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (!is_drawn(comparison, name))
            continue;
        plot_start_series(drawing.plot, name);
        add_growth_series(&drawing, option, *first_day ? in_seconds(YEAR) : 1);
    }

    if (!scale_set_dates(drawing.plot, first_day, drawing.max_x))
        scale_set(drawing.plot, 'x', scale_of_counts(drawing.max_x), "Years from now");
    finish_plot(&drawing);
}

static bool some_option_has_grown(const json_t *comparison)
{
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option)
        if (is_drawn(comparison, name) && json_array_size(json_object_get(option, "growth")) > 1)
            return true;
    return false;
}

bool plot_options(struct gallery *gallery, struct error *error)
{
    (void)error;
    if (!any_option_has(gallery->summary, "turnaround.max"))
        return true;

    bool shows_growth = some_option_has_grown(gallery->summary);
    plot_against_cost(gallery, shows_growth);
    if (shows_growth)
        plot_growth(gallery);
    return true;
}
