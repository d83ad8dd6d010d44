// The plot of a stress test's ramp: the times that its goals are about, against the level of load.
#include <math.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "base/metrics/summary.h"
#include "cli/report/plots.h"
#include "cli/report/scale.h"
#include "cli/summary/words.h"

// This is shown if no goal is about a time.
#define DEFAULT_FIGURE "requests.submit.latency.p99"

// The axis of levels extends by this factor beyond the lowest and the highest.
#define LEVEL_MARGIN 1.2

enum {
    MAX_FIGURES = 5,

    // Ticks are at the first level times a power of two, with an exponent within these bounds.
    MIN_TICK_EXPONENT = -20,
    MAX_TICK_EXPONENT = 39,

    // If the highest level is more than so many times the lowest, every other tick is left out.
    MAX_RATIO_WITH_ALL_TICKS = 3000,
};

struct ramp_plot {
    struct plot *plot;
    struct arena *arena;
    const json_t *ramp;

    // Of the points that have been drawn.
    double min_seconds;
    double max_seconds;
    double max_level;
};

static double level_of(const json_t *step)
{
    return figure_get(step, "level");
}

// The step with the lowest level above this one, or NULL. The summary has the steps in the order in
// which the search tried them, which is not that of their levels.
static const json_t *step_above(const json_t *ramp, double level)
{
    const json_t *lowest = NULL;
    size_t index;
    const json_t *step;
    json_array_foreach (json_object_get(ramp, "steps"), index, step) {
        bool is_lowest = !lowest || level_of(step) < level_of(lowest);
        if (level_of(step) > level && is_lowest)
            lowest = step;
    }
    return lowest;
}

static void add_point(struct ramp_plot *drawing, const json_t *step, double seconds)
{
    // Only the first series carries the marks: a cross on a step that did not hold, and a circle
    // around the highest that did.
    struct plot *plot = drawing->plot;
    double level = level_of(step);
    bool has_marks = plot->series_count == 1;
    bool is_crossed = has_marks && !json_is_true(json_object_get(step, "held"));
    if (has_marks && level == figure_in(drawing->ramp, "ramp", "limit")) {
        plot_set_number(plot, "chosen_x", level);
        plot_set_number(plot, "chosen_y", seconds);
    }

    // curve.gp expects a mean and both ends of its interval, but a step is measured only once.
    fprintf(plot->data, "%.8g %.6g %.6g %.6g %d\n", level, seconds, seconds, seconds, is_crossed);

    drawing->min_seconds = fmin(drawing->min_seconds, seconds);
    drawing->max_seconds = fmax(drawing->max_seconds, seconds);
    drawing->max_level = fmax(drawing->max_level, level);
}

// Adds a series, unless no step has the figure.
static void add_figure(struct ramp_plot *drawing, const char *figure)
{
    const json_t *ramp = drawing->ramp;
    bool is_started = false;
    for (const json_t *step = step_above(ramp, 0); step; step = step_above(ramp, level_of(step))) {
        double seconds = summary_figure(step, figure);
        if (isnan(seconds))
            continue;

        if (!is_started) {
            const char *words = figure_label(drawing->arena, figure);
            plot_start_series(drawing->plot, capitalised(drawing->arena, words));
            is_started = true;
        }
        add_point(drawing, step, seconds);
    }
}

// Adds the figure of each goal that is about a time. Returns their bound if all have the same one,
// and otherwise 0.
static double add_goal_figures(struct ramp_plot *drawing, const json_t *goals)
{
    double common_bound = 0;
    bool is_first = true;

    size_t index;
    const json_t *goal;
    json_array_foreach (goals, index, goal) {
        if (drawing->plot->series_count == MAX_FIGURES)
            break;
        const char *figure = json_text(goal, "figure");
        if (figure_unit_of(figure) != FIGURE_SECONDS)
            continue;
        add_figure(drawing, figure);

        double bound = figure_in(goal, "goals[]", "bound");
        if (is_first)
            common_bound = bound;
        else if (bound != common_bound)
            common_bound = 0;
        is_first = false;
    }
    return common_bound;
}

// Whether jobs piled up in some step, and no goal on the time to running would show it.
static bool goals_hide_pile_up(const json_t *ramp)
{
    size_t index;
    const json_t *goal;
    json_array_foreach (json_object_get(ramp, "goals"), index, goal)
        if (strstr(json_text(goal, "figure"), "time_to_running."))
            return false;

    const json_t *step;
    json_array_foreach (json_object_get(ramp, "steps"), index, step)
        if (figure_get(step, "starts.piled_up") > 0)
            return true;
    return false;
}

// Returns the bound at which to draw a line for the goals, or 0 for no line.
static double add_figures(struct ramp_plot *drawing, const json_t *goals)
{
    bool shows_pile_up = goals_hide_pile_up(drawing->ramp);
    if (shows_pile_up)
        add_figure(drawing, "time_to_running.p95");

    double bound = add_goal_figures(drawing, goals);
    if (drawing->plot->series_count == 0)
        add_figure(drawing, DEFAULT_FIGURE);

    // A line for the goals would seem to apply to the time to running as well.
    if (shows_pile_up)
        return 0;
    return fmax(bound, 0);
}

static void set_goal_and_marks(struct plot *plot, const json_t *ramp, double bound)
{
    plot_set_number(plot, "goal_count", bound > 0 ? 1 : 0);
    plot_set_number(plot, "goals[1]", bound);
    plot_set_text(plot, "goal_names[1]", "Goal");

    bool has_failed_step = json_is_number(json_object_get(ramp, "failed_at"));
    const char *cross_label = has_failed_step ? "Did not hold" : "";
    plot_set_text(plot, "crossed", cross_label);
    plot_reserve_legend_entry(plot, cross_label);

    const char *circle_label = "The highest that held";
    plot_set_text(plot, "chosen_name", circle_label);
    plot_reserve_legend_entry(plot, circle_label);
}

static const char *level_label(const json_t *ramp)
{
    const char *axis = json_text(ramp, "axis");
    if (strcmp(axis, "rate") == 0)
        return "Submits a second";
    if (strcmp(axis, "live") == 0)
        return "Live jobs";
    return "Stored jobs";
}

// The levels double from step to step, so they are evenly spaced on a logarithmic axis.
static void set_level_axis(struct plot *plot, const json_t *ramp, double max_level)
{
    double min_level = level_of(step_above(ramp, 0));
    double axis_end = max_level * LEVEL_MARGIN;
    fputs("x(value) = log(value)\n", plot->settings);
    fprintf(plot->settings, "set xrange [x(%.10g):x(%.10g)]\n", min_level / LEVEL_MARGIN, axis_end);

    int stride = max_level / min_level > MAX_RATIO_WITH_ALL_TICKS ? 2 : 1;
    for (int exponent = MIN_TICK_EXPONENT; exponent <= MAX_TICK_EXPONENT; exponent += stride) {
        double level = ldexp(figure_in(ramp, "ramp", "from"), exponent);
        if (level >= min_level && level <= axis_end)
            plot_add_tick(plot, 'x', human_number(level).text, level);
    }
    plot_set_axis_label(plot, 'x', level_label(ramp));
}

void plot_ramp(struct gallery *gallery)
{
    const json_t *ramp = json_object_get(gallery->summary, "ramp");
    const json_t *lowest_step = step_above(ramp, 0);
    if (isnan(summary_figure(lowest_step, DEFAULT_FIGURE)))
        return;

    struct plot *plot = plot_add(gallery, "ramp", "curve", "The ramp",
                                 "level, seconds three times, whether the step missed");
    struct ramp_plot drawing = {
        .plot = plot,
        .arena = &gallery->arena,
        .ramp = ramp,
        .min_seconds = INFINITY,
    };
    double bound = add_figures(&drawing, json_object_get(lowest_step, "goals"));

    plot_set_number(plot, "ordered", 1);
    set_goal_and_marks(plot, ramp, bound);
    set_level_axis(plot, ramp, drawing.max_level);

    struct scale scale =
        scale_of_durations(drawing.min_seconds, fmax(drawing.max_seconds, bound * 1.1));
    scale_set(plot, 'y', scale, scale_is_logarithmic(scale) ? "Time (logarithmic)" : "Time");
    plot->caption =
        "A step also fails on an error, an audit finding or jobs that pile up, whatever its times.";
}
