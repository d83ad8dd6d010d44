// The first plot shows what each option gives: the years for which it meets the goals, or without
// growth the figure by which it is judged. The second shows that figure as the workload grows. An
// option is the same series in both.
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
    struct gallery *gallery;
    const char *figure;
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

static const char *caption_of(struct gallery *gallery, struct scale scale)
{
    const char *about_scale = scale_is_logarithmic(scale) ? "The scale is logarithmic. " : "";
    size_t count = json_object_size(json_object_get(gallery->summary, "options"));
    if (count <= PALETTE_SIZE)
        return about_scale;
    return arena_format(&gallery->arena, "%sOnly %d of the %zu options are drawn.", about_scale,
                        PALETTE_SIZE, count);
}

static void finish_plot(const struct options_plot *drawing)
{
    struct plot *plot = drawing->plot;
    const char *cross_label = drawing->loses_jobs ? "Loses jobs" : "";
    plot_set_text(plot, "crossed", cross_label);
    plot_reserve_legend_entry(plot, cross_label);

    const json_t *verdicts = json_object_get(option_as_is(drawing->gallery->summary), "goals");
    double goal = plot_goal_lines(plot, verdicts, drawing->figure,
                                  json_text(drawing->gallery->summary, "currency"));
    struct scale scale = scale_of_figure(figure_unit_of(drawing->figure), drawing->min_positive_y,
                                         drawing->max_y, goal);
    scale_set(plot, 'y', scale, figure_title(&drawing->gallery->arena, drawing->figure));
    plot->caption = caption_of(drawing->gallery, scale);
}

static bool is_drawn(const json_t *comparison, const char *name)
{
    return option_is_among_first(comparison, name, PALETTE_SIZE);
}

// Among the options that are drawn.
static bool costs_differ(const json_t *comparison)
{
    double as_is = figure_get(option_as_is(comparison), "cost_per_year");
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option)
        if (is_drawn(comparison, name) && figure_get(option, "cost_per_year") != as_is)
            return true;
    return false;
}

static void add_option(struct options_plot *drawing, const json_t *option, double x)
{
    struct estimate estimate = {
        .x = x,
        .mean = summary_figure(option, drawing->figure),
        .half_width = half_width_of(option, drawing->figure),
        .loses_jobs = option_falls_short_by_losses(option),
    };
    add_estimate(drawing, estimate);
}

static void add_options_by_cost(struct options_plot *drawing)
{
    const json_t *comparison = drawing->gallery->summary;
    double least = INFINITY;
    double most = 0;
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (!is_drawn(comparison, name))
            continue;
        double cost = figure_get(option, "cost_per_year");
        plot_start_series(drawing->plot, name);
        add_option(drawing, option, cost);
        least = fmin(least, cost);
        most = fmax(most, cost);
    }

    double margin = 0.15 * (most - least);
    struct scale scale = {.low = least - margin,
                          .high = most + margin,
                          .currency = json_text(comparison, "currency")};
    scale_set(drawing->plot, 'x', scale, "Cost a year");
}

static void add_options_by_name(struct options_plot *drawing)
{
    const json_t *comparison = drawing->gallery->summary;
    const char *names[PALETTE_SIZE];
    size_t count = 0;
    plot_start_series(drawing->plot, "");

    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (!is_drawn(comparison, name))
            continue;
        add_option(drawing, option, (double)count);
        names[count] = name;
        count++;
    }

    plot_add_name_ticks(drawing->plot, names, count);
    fprintf(drawing->plot->settings, "set xrange [-0.5:%g]\n", (double)count - 0.5);
}

static void plot_each_option(struct gallery *gallery, bool shows_growth)
{
    bool has_costs = costs_differ(gallery->summary);
    const char *title = shows_growth ? "How long each option lasts" : "What each option gives";
    struct options_plot drawing = {
        .plot = plot_add(gallery, "options", "curve", title,
                         "cost a year or number of the option, " COLUMNS),
        .gallery = gallery,
        .figure = shows_growth ? "lasts" : judged_figure(gallery->summary, 0),
        .min_positive_y = INFINITY,
    };
    drawing.plot->is_half = shows_growth;
    plot_set_number(drawing.plot, "ordered", false);

    if (has_costs)
        add_options_by_cost(&drawing);
    else
        add_options_by_name(&drawing);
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
    struct options_plot drawing = {
        .plot = plot_add(gallery, "growth", "curve", title, columns),
        .gallery = gallery,
        .figure = judged_figure(comparison, 0),
        .min_positive_y = INFINITY,
    };
    drawing.plot->is_half = true;
    plot_set_number(drawing.plot, "ordered", true);
    plot_set_number(drawing.plot, "goal_on_left", true);

    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (!is_drawn(comparison, name))
            continue;
        plot_start_series(drawing.plot, name);
        add_growth_series(&drawing, option, *first_day ? in_seconds(YEAR) : 1);
    }

    if (!scale_set_dates(drawing.plot, first_day, drawing.max_x))
        scale_set(drawing.plot, 'x', scale_of_counts(drawing.max_x), "Years of growth");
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
    plot_each_option(gallery, shows_growth);
    if (shows_growth)
        plot_growth(gallery);
    return true;
}
