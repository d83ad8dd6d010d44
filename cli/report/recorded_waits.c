#include "cli/report/recorded_waits.h"

#include <math.h>

#include "cli/report/scale.h"

// With no more steps than this, each gets a dot.
enum { MAX_DOTTED_STEPS = 60 };

static double step_figure(const json_t *step, const char *name)
{
    return figure_in(step, "recorded.steps[]", name);
}

// Each point is in the middle of its step. Returns the longest wait.
static double add_series(struct plot *plot, const json_t *steps, double length, const char *figure)
{
    double longest = 0;
    size_t index;
    const json_t *step;
    json_array_foreach (steps, index, step) {
        double wait = step_figure(step, figure);
        fprintf(plot->data, "%.0f %.0f\n", step_figure(step, "from") + length / 2, wait);
        longest = fmax(longest, wait);
    }
    return longest;
}

struct plot *plot_recorded_waits(struct gallery *gallery)
{
    const json_t *recorded = json_object_get(gallery->summary, "recorded");
    const json_t *steps = json_object_get(recorded, "steps");
    size_t count = json_array_size(steps);
    double length = figure_get(gallery->summary, "recorded.step");
    double span = step_figure(json_array_get(steps, count - 1), "from") + length;
    if (count < 2 || !(span > 0))
        return NULL;

    const char *unit = length > DAY_SECONDS ? "week" : "day";
    const char *title = arena_format(&gallery->arena, "Recorded and replayed waits, by %s", unit);
    struct plot *plot = plot_add(gallery, "recorded", "lines", title, "seconds, mean wait");
    if (count <= MAX_DOTTED_STEPS)
        plot_set_number(plot, "dotted", 1);

    plot_start_series(plot, "Replayed");
    double longest = add_series(plot, steps, length, "replayed_wait");
    plot_start_series(plot, "Recorded");
    longest = fmax(longest, add_series(plot, steps, length, "wait"));

    scale_set_time(plot, recorded, span);
    scale_set(plot, 'y', scale_of_waits(longest), "Mean wait");
    plot->caption = arena_format(
        &gallery->arena, "The jobs submitted in each %s, replayed on the site as it is.", unit);
    return plot;
}
