// The bar chart of a run's waits, with a group of bars for each class of job size.
#include <math.h>

#include "base/metrics/figure.h"
#include "cli/report/plots.h"
#include "cli/report/scale.h"
#include "cli/summary/words.h"

static const struct {
    const char *title;
    const char *figure;
} BARS[] = {
    {"Median", .figure = "wait.p50"},
    {"Mean", .figure = "wait.mean"},
    {"95th percentile", .figure = "wait.p95"},
};

static void label_groups(struct plot *plot, const json_t *summary, json_t *sizes)
{
    size_t group = 0;
    const char *name;
    const json_t *size;
    json_object_foreach (sizes, name, size) {
        plot_add_tick(plot, 'x', size_words(summary, name).text, (double)group);
        group++;
    }
}

// Adds the figure's bar to each group, and returns the longest wait.
static double add_bars(struct plot *plot, json_t *sizes, const char *figure)
{
    double max_wait = 0;
    size_t group = 0;
    const char *name;
    const json_t *size;
    json_object_foreach (sizes, name, size) {
        // A missing figure is NAN, which fmax() turns into 0.
        double wait = fmax(figure_in(size, "sizes.*", figure), 0);
        struct phrase label = phrase_of("0");
        if (wait > 0)
            label = human_duration(wait);

        fprintf(plot->data, "%zu %.6g %s\n", group, wait, label.text);
        max_wait = fmax(max_wait, wait);
        group++;
    }
    return max_wait;
}

void plot_waits_by_size(struct gallery *gallery)
{
    json_t *sizes = json_object_get(gallery->summary, "sizes");
    bool any_job_waited = figure_get(gallery->summary, "wait.max") > 0;
    if (json_object_size(sizes) < 2 || !any_job_waited)
        return;

    struct plot *plot =
        plot_add(gallery, "sizes", "bars", "Wait by job size", "class of size, seconds, label");
    double max_wait = 0;
    for (size_t bar = 0; bar < LENGTH(BARS); bar++) {
        plot_start_series(plot, BARS[bar].title);
        double longest = add_bars(plot, sizes, BARS[bar].figure);
        max_wait = fmax(max_wait, longest);
        if (bar == 0)
            label_groups(plot, gallery->summary, sizes);
    }

    plot_set_number(plot, "groups", (double)json_object_size(sizes));
    plot_set_axis_label(plot, 'x', "Size of the whole job");
    scale_set(plot, 'y', scale_of_waits(max_wait), "Wait");
}
