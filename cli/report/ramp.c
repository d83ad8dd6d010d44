// The plot of a ramp: what its goals are about, against the level.
#include "cli/report/plot.h"

#include <math.h>
#include <string.h>

#include "base/metrics/summary.h"
#include "cli/report/scale.h"
#include "cli/report/varied.h"
#include "cli/summary/words.h"

enum { MAX_FIGURES = 5 };

// The step of the search with the least level above this one, or NULL.
static const json_t *step_above(const json_t *ramp, double level)
{
    const json_t *found = NULL;
    size_t index;
    const json_t *step;
    json_array_foreach (json_object_get(ramp, "steps"), index, step)
        if (json_figure(step, "level") > level &&
            !(json_figure(step, "level") >= json_figure(found, "level")))
            found = step;
    return found;
}

struct node_range_rule {
    double low, high, top_level;
};

static void add_figure(struct gallery *gallery, struct plot *plot, const json_t *ramp,
                       const char *name, struct node_range_rule *extent)
{
    bool has_any = false;
    for (const json_t *step = step_above(ramp, 0); step;
         step = step_above(ramp, json_figure(step, "level"))) {
        double value = summary_figure(step, name);
        double level = json_figure(step, "level");
        if (isnan(value))
            continue;
        if (!has_any)
            plot_series(plot, capitalised(&gallery->arena, figure_words(&gallery->arena, name)));
        has_any = true;
        bool is_first_series = plot->series == 1;
        fprintf(plot->data, "%.8g %.6g %.6g %.6g %d\n", level, value, value, value,
                is_first_series && !json_is_true(json_object_get(step, "held")));
        if (is_first_series && level == json_figure(ramp, "limit")) {
            plot_number(plot, "chosen_x", level);
            plot_number(plot, "chosen_y", value);
        }
        *extent = (struct node_range_rule){fmin(extent->low, value), fmax(extent->high, value),
                                           fmax(extent->top_level, level)};
    }
}

// Levels double, so they are evenly spaced on a logarithmic axis.
static void set_level_axis(struct plot *plot, const json_t *ramp, double top)
{
    double bottom = json_figure(step_above(ramp, 0), "level");
    fprintf(plot->settings, "x(value) = log(value)\nset xrange [x(%.10g):x(%.10g)]\n", bottom / 1.2,
            top * 1.2);
    for (int power = -20; power < 40; power += 1 + (top / bottom > 3000)) {
        double level = ldexp(json_figure(ramp, "from"), power);
        if (level >= bottom && level <= top * 1.2)
            plot_tick(plot, 'x', human_number(level).text, level);
    }
    const char *axis = json_text(ramp, "axis");
    plot_text(plot, "set xlabel",
              strcmp(axis, "rate") == 0   ? "Submits a second"
              : strcmp(axis, "live") == 0 ? "Live jobs"
                                          : "Stored jobs");
}

// Whether jobs piled up in a step, though no goal on their waits would show it.
static bool hides_pile_up(const json_t *ramp)
{
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(ramp, "goals"), index, item)
        if (strstr(json_text(item, "figure"), "time_to_running."))
            return false;
    json_array_foreach (json_object_get(ramp, "steps"), index, item)
        if (json_figure(item, "starts.piled_up") > 0)
            return true;
    return false;
}

void plot_ramp(struct gallery *gallery)
{
    const json_t *ramp = json_object_get(gallery->summary, "ramp");
    const json_t *first = step_above(ramp, 0);
    if (isnan(summary_figure(first, "requests.submit.latency.p99")))
        return;
    struct plot *plot = plot_add(gallery, "ramp", "curve", "The ramp",
                                 "level, seconds three times, whether the step missed");
    struct node_range_rule extent = {INFINITY, 0, 0};
    double bound = NAN;
    if (hides_pile_up(ramp)) {
        add_figure(gallery, plot, ramp, "time_to_running.p95", &extent);
        bound = 0; // a line for the goals would seem to bind this figure too
    }
    size_t index;
    const json_t *goal;
    json_array_foreach (json_object_get(first, "goals"), index, goal) {
        if (figure_unit_of(json_text(goal, "figure")) != FIGURE_SECONDS ||
            plot->series == MAX_FIGURES)
            continue;
        add_figure(gallery, plot, ramp, json_text(goal, "figure"), &extent);
        bound =
            isnan(bound) || bound == json_figure(goal, "bound") ? json_figure(goal, "bound") : 0;
    }
    if (plot->series == 0)
        add_figure(gallery, plot, ramp, "requests.submit.latency.p99", &extent);
    plot_number(plot, "ordered", 1);
    plot_number(plot, "goal_count", bound > 0);
    plot_number(plot, "goals[1]", bound > 0 ? bound : 0);
    plot_text(plot, "goal_names[1] =", "Goal");
    const char *crossed = json_is_number(json_object_get(ramp, "failed_at")) ? "Did not hold" : "";
    plot_text(plot, "crossed =", crossed);
    plot_key_entry(plot, crossed);
    plot_text(plot, "chosen_name =", "The highest that held");
    plot_key_entry(plot, "The highest that held");
    set_level_axis(plot, ramp, extent.top_level);
    struct scale scale = scale_of_durations(extent.low, fmax(extent.high, bound * 1.1));
    scale_set(plot, 'y', scale, scale.knee > 0 ? "Time (logarithmic)" : "Time");
    plot->caption =
        "A step also fails on an error, an audit finding or jobs that pile up, whatever its times.";
}
