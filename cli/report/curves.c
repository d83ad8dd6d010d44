// The plots of a sweep or a plan against its main key: a line for each combination of the others.
#include <math.h>
#include <string.h>

#include "cli/report/scale.h"
#include "cli/report/varied.h"
#include "cli/summary/view.h"
#include "cli/summary/words.h"

struct curves {
    struct gallery *gallery;
    struct varied x;
    json_t *lines;      // lists of points, under the words for their other keys
    const json_t *best; // or NULL
};

struct node_range_rule {
    double lowest_positive, highest;
    bool any_loses_jobs;
};

static double x_of(const struct curves *curves, const json_t *point)
{
    return curves->x.is_ordered ? varied_number(varied_value(&curves->x, point), NULL)
                                : (double)varied_index(&curves->x, point);
}

// A search starts far above its answer, and those points would squeeze the rest into a corner.
static void drop_far_values(struct curves *curves)
{
    json_t *values = curves->x.values;
    size_t kept = varied_index(&curves->x, curves->best) + 3;
    while (json_array_size(values) > kept &&
           varied_number(json_array_get(values, json_array_size(values) - 1), NULL) >
               2 * x_of(curves, curves->best))
        json_array_remove(values, json_array_size(values) - 1);
}

// The line of a plan's answer comes first, so that it is among those shown.
static json_t *lines_of(const struct curves *curves)
{
    struct arena *arena = &curves->gallery->arena;
    json_t *lines = json_object();
    if (curves->best)
        json_put(lines, set_words(arena, json_object_get(curves->best, "set"), curves->x.key),
                 json_array());
    size_t index;
    json_t *point;
    json_array_foreach (json_object_get(curves->gallery->summary, "points"), index, point) {
        if (varied_index(&curves->x, point) == json_array_size(curves->x.values))
            continue;
        const char *name = set_words(arena, json_object_get(point, "set"), curves->x.key);
        json_t *line = json_object_get(lines, name);
        json_array_append(line ? line : json_put(lines, name, json_array()), point);
    }
    return lines;
}

static void set_x(struct plot *plot, const struct curves *curves)
{
    struct arena *arena = &curves->gallery->arena;
    const json_t *values = curves->x.values;
    size_t count = json_array_size(values);
    const char *label = key_words(arena, curves->x.key);
    plot_number(plot, "ordered", curves->x.is_ordered);
    if (!curves->x.is_ordered) {
        for (size_t index = 0; index < count; index++)
            plot_tick(plot, 'x', value_words(arena, json_array_get(values, index)), (double)index);
        fprintf(plot->settings, "set xrange [-0.5:%zu.5]\n", count - 1);
        plot_text(plot, "set xlabel", label);
        return;
    }
    struct scale scale = {.is_whole = true};
    for (size_t index = 0; index < count; index++)
        scale.is_whole &= fmod(varied_number(json_array_get(values, index), NULL), 1) == 0;
    double first = varied_number(json_array_get(values, 0), &scale.suffix);
    double last = varied_number(json_array_get(values, count - 1), NULL);
    double margin = last > first ? (last - first) / 40 : 0.5;
    scale.low = first - margin;
    scale.high = last + margin;
    scale_set(plot, 'x', scale, label);
}

static bool has_any(const json_t *line, const char *figure)
{
    for (size_t index = 0; index < json_array_size(line); index++)
        if (!isnan(summary_figure(json_array_get(line, index), figure)))
            return true;
    return false;
}

static struct node_range_rule add_lines(struct plot *plot, const struct curves *curves,
                                        const char *figure)
{
    struct node_range_rule extent = {INFINITY, 0, false};
    const char *name;
    const json_t *line;
    json_object_foreach (curves->lines, name, line) {
        if (plot->series == PALETTE_SIZE || !has_any(line, figure))
            continue;
        plot_series(plot, name);
        size_t index;
        const json_t *point;
        json_array_foreach (line, index, point) {
            double value = summary_figure(point, figure);
            const json_t *interval = json_find(json_object_get(point, "ci95"), figure);
            double low = interval ? json_number_value(json_array_get(interval, 0)) : value;
            double high = interval ? json_number_value(json_array_get(interval, 1)) : value;
            if (isnan(value))
                continue;
            bool loses_jobs = json_figure(point, "jobs.rejected") > 0 || point_loses_work(point);
            extent.any_loses_jobs |= loses_jobs;
            fprintf(plot->data, "%.10g %.7g %.7g %.7g %d\n", x_of(curves, point), value, low, high,
                    loses_jobs);
            extent.lowest_positive =
                value > 0 ? fmin(extent.lowest_positive, value) : extent.lowest_positive;
            extent.highest = fmax(extent.highest, high);
        }
    }
    return extent;
}

// Returns the bound of the last goal on the figure, or 0.
static double add_goals(struct plot *plot, const struct curves *curves, const char *figure)
{
    const json_t *first = json_array_get(json_object_get(curves->gallery->summary, "points"), 0);
    double bound = 0;
    size_t count = 0;
    size_t index;
    const json_t *goal;
    json_array_foreach (json_object_get(first, "goals"), index, goal) {
        if (strcmp(json_text(goal, "figure"), figure) != 0 || count == 2)
            continue;
        plot_number(plot, phrase_of("goals[%zu]", ++count).text, json_figure(goal, "bound"));
        plot_text(plot, phrase_of("goal_names[%zu] =", count).text,
                  phrase_of("Goal: %.40s",
                            human_figure(figure_unit_of(figure), json_figure(goal, "bound")).text)
                      .text);
        bound = fmax(bound, json_figure(goal, "bound"));
    }
    plot_number(plot, "goal_count", (double)count);
    return bound;
}

static void add_choice(struct plot *plot, const struct curves *curves, const char *figure)
{
    struct arena *arena = &curves->gallery->arena;
    if (isnan(summary_figure(curves->best, figure)))
        return;
    json_t *set = json_pack("{sO}", curves->x.key, varied_value(&curves->x, curves->best));
    plot_number(plot, "chosen_x", x_of(curves, curves->best));
    plot_number(plot, "chosen_y", summary_figure(curves->best, figure));
    const char *name = arena_format(arena, "%s: %s", set_words(arena, set, NULL),
                                    figure_phrase(curves->best, figure).text);
    plot_text(plot, "chosen_name =", name);
    plot_key_entry(plot, name);
    json_decref(set);
}

static const char *caption_of(const struct curves *curves, bool is_logarithmic)
{
    const json_t *summary = curves->gallery->summary;
    size_t lines = json_object_size(curves->lines);
    bool has_band = json_figure(summary, "replications") > 1 &&
                    json_is_true(json_object_get(summary, "random"));
    return arena_format(
        &curves->gallery->arena, "%s%s%s",
        !has_band              ? ""
        : curves->x.is_ordered ? "The band is the 95% confidence interval. "
                               : "The bars are 95% confidence intervals. ",
        is_logarithmic ? "The scale is logarithmic. " : "",
        lines > PALETTE_SIZE
            ? phrase_of("Only %d of the %zu combinations are drawn; the table has all.",
                        PALETTE_SIZE, lines)
                  .text
            : "");
}

static void plot_figure(const struct curves *curves, const char *name, const char *figure)
{
    struct arena *arena = &curves->gallery->arena;
    if (!has_any(json_object_get(curves->gallery->summary, "points"), figure))
        return;
    const char *words = capitalised(arena, figure_words(arena, figure));
    struct plot *plot = plot_add(
        curves->gallery, name, "curve",
        arena_format(arena, "%s, by %s", words, key_words(arena, curves->x.key)),
        "value of the key, mean, low and high end of its 95% interval, whether it loses jobs");
    set_x(plot, curves);
    struct node_range_rule extent = add_lines(plot, curves, figure);
    double goal = add_goals(plot, curves, figure);
    add_choice(plot, curves, figure);
    const char *crossed = extent.any_loses_jobs ? "Jobs are rejected, fail or time out" : "";
    plot_text(plot, "crossed =", crossed);
    plot_key_entry(plot, crossed);
    struct scale scale = {figure_unit_of(figure), .high = 1.05 * fmax(extent.highest, goal)};
    // Waits explode as a cluster fills, and on an even scale would flatten all that matters.
    double matters = goal > 0 ? goal : fmax(extent.lowest_positive, scale.high / 1e4);
    if (scale.unit == FIGURE_SHARE)
        scale.high = fmax(extent.highest, 1.02);
    else if (scale.high > (goal > 0 ? 8 : 50) * matters)
        scale.knee = goal > 0 ? goal / 8 : matters;
    scale.rounds_up = scale.unit == FIGURE_NUMBER;
    scale.high *= scale.knee > 0 ? 1.3 : 1;
    scale_set(plot, 'y', scale, words);
    plot->caption = caption_of(curves, scale.knee > 0);
}

bool plots_of_study(struct gallery *gallery, struct error *error)
{
    (void)error;
    const json_t *summary = gallery->summary;
    const json_t *first = json_array_get(json_object_get(summary, "points"), 0);
    struct curves curves = {gallery, varied_of(summary, json_text(summary, "along")), NULL,
                            view_best_point(summary)};
    if (curves.best)
        drop_far_values(&curves);
    curves.lines = lines_of(&curves);
    const char *use = arena_format(&gallery->arena, "utilization.%s", main_resource(first));
    bool shows_use = true;
    // A plan ranks by the price per hour.
    const char *cost = json_object_get(summary, "best") ? "cluster.price_per_hour" : "cost";
    bool shows_cost = false;
    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(summary, "points"), index, point)
        shows_cost |= json_figure(point, cost) > 0;
    const char *figure;
    for (index = 0; (figure = view_shown_figure(summary, index)); index++) {
        plot_figure(&curves,
                    index ? arena_format(&gallery->arena, "curve-%zu", index + 1) : "curve",
                    figure);
        shows_use &= strcmp(figure, use) != 0;
        shows_cost &= strcmp(figure, cost) != 0;
    }
    if (json_array_size(json_object_get(summary, "vary")) > 1 && first)
        plot_heat_map(gallery, view_shown_figure(summary, 0));
    if (shows_use)
        plot_figure(&curves, "use", use);
    if (shows_cost)
        plot_figure(&curves, "cost", cost);
    json_decref(curves.lines);
    varied_free(&curves.x);
    return true;
}
