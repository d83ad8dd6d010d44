// The plots of a run over time, and of a workload's arrivals.
#include <math.h>
#include <string.h>

#include "base/util/memory.h"
#include "cli/report/results.h"
#include "cli/report/scale.h"
#include "cli/summary/view.h"

enum { BINS = 400, ARRIVAL_BINS = 120 };
enum { WAITING, RUNNING, GPUS, CPUS, MEMORY, MEASURES, TIME = MEASURES };
static const char *const COLUMNS[] = {"waiting", "running", "gpus", "cpus", "memory_mib", "time"};

// The span is not known in advance, so the bins double in width whenever time outgrows them.
struct timeline {
    double width, time;
    double levels[MEASURES];
    double areas[2 * BINS][MEASURES];
};

static void widen(struct timeline *timeline)
{
    for (size_t bin = 0; bin < 2 * BINS; bin++)
        for (size_t measure = 0; measure < MEASURES; measure++)
            timeline->areas[bin][measure] = bin < BINS ? timeline->areas[2 * bin][measure] +
                                                             timeline->areas[2 * bin + 1][measure]
                                                       : 0;
    timeline->width *= 2;
}

static void take_moment(void *context, const char *const *cells)
{
    struct timeline *timeline = context;
    double time = fmax(cell_number(cells[TIME], 0), timeline->time);
    while (time >= 2 * BINS * timeline->width)
        widen(timeline);
    for (size_t bin = (size_t)(timeline->time / timeline->width); timeline->time < time; bin++) {
        double end = fmin((double)(bin + 1) * timeline->width, time);
        for (size_t measure = 0; measure < MEASURES; measure++)
            timeline->areas[bin][measure] += timeline->levels[measure] * (end - timeline->time);
        timeline->time = end;
    }
    for (size_t measure = 0; measure < MEASURES; measure++)
        timeline->levels[measure] = cell_number(cells[measure], 0);
}

// Returns the highest value.
static double add_means(struct plot *plot, const char *title, const struct timeline *timeline,
                        size_t measure, double whole)
{
    plot_series(plot, title);
    double highest = 0;
    for (size_t bin = 0; (double)bin * timeline->width < timeline->time; bin++) {
        double start = (double)bin * timeline->width;
        double end = fmin(start + timeline->width, timeline->time);
        double mean = timeline->areas[bin][measure] / (end - start) / whole;
        fprintf(plot->data, "%.8g %.6g\n",
                bin == 0                ? 0
                : end == timeline->time ? end
                                        : (start + end) / 2,
                mean);
        highest = fmax(highest, mean);
    }
    return highest;
}

static struct plot *add_time_plot(struct gallery *gallery, const char *name, const char *title,
                                  const char *columns, const struct timeline *timeline)
{
    struct plot *plot = plot_add(gallery, name, "lines", title, columns);
    scale_set(plot, 'x', (struct scale){FIGURE_SECONDS, .high = timeline->time}, "Time");
    double warmup = json_figure(gallery->summary, "warmup");
    if (warmup > 0)
        plot_number(plot, "warmup", fmin(warmup, timeline->time));
    plot->caption = arena_format(
        &gallery->arena, "Each point is the mean over %s.%s", human_duration(timeline->width).text,
        json_figure(gallery->summary, "replications") > 1 ? " This is the first replication." : "");
    return plot;
}

static void plot_use_and_queue(struct gallery *gallery, const struct timeline *timeline)
{
    static const char *const RESOURCES[][3] = {
        {"GPUs", "cluster.gpus", "utilization.gpu"},
        {"CPUs", "cluster.cpus", "utilization.cpu"},
        {"Memory", "cluster.memory_mib", "utilization.memory"}};
    struct plot *use = add_time_plot(gallery, "use", "Use of the cluster over time",
                                     "seconds, share allocated", timeline);
    double busiest = 0;
    for (size_t index = 0; index < LENGTH(RESOURCES); index++) {
        double capacity = json_figure(gallery->summary, RESOURCES[index][1]);
        bool is_last_chance = use->series == 0 && GPUS + index == MEMORY;
        if (is_last_chance ||
            (capacity > 0 &&
             (GPUS + index != MEMORY || json_figure(gallery->summary, RESOURCES[index][2]) > 0)))
            busiest = fmax(busiest, add_means(use, RESOURCES[index][0], timeline, GPUS + index,
                                              capacity > 0 ? capacity : 1));
    }
    scale_set(
        use, 'y',
        (struct scale){FIGURE_SHARE, .high = busiest > 0 && busiest < 0.25 ? 1.1 * busiest : 1.02},
        "Allocated");
    struct plot *queue =
        add_time_plot(gallery, "queue", "The queue over time", "seconds, jobs", timeline);
    double highest = add_means(queue, "Waiting", timeline, WAITING, 1);
    highest = fmax(highest, add_means(queue, "Running", timeline, RUNNING, 1));
    scale_set(queue, 'y', (struct scale){.high = highest, .is_whole = true, .rounds_up = true},
              "Jobs");
}

static struct timeline *read_timeline(struct gallery *gallery, struct error *error)
{
    struct timeline *timeline = arena_zeroed(&gallery->arena, 1, sizeof *timeline);
    timeline->width = DAY_SECONDS / 0x1p34; // so that wider bins are even parts of a day
    return results_read(gallery->folder, "timeline.csv", NAMES(COLUMNS), take_moment, timeline,
                        error)
               ? timeline
               : NULL;
}

bool plots_of_run(struct gallery *gallery, struct error *error)
{
    struct timeline *timeline = read_timeline(gallery, error);
    if (!timeline)
        return false;
    // Over months, a daily rhythm is only a blur.
    while (timeline->time > 90 * DAY_SECONDS && timeline->width < DAY_SECONDS)
        widen(timeline);
    if (timeline->time > 0)
        plot_use_and_queue(gallery, timeline);
    if ((timeline->time > 0 && !plot_idleness(gallery, timeline->time, error)) ||
        !plot_waits(gallery, error))
        return false;
    plot_sizes(gallery);
    if (timeline->time > 0 && view_shows_users(gallery->summary) && !plot_users(gallery, error))
        return false;
    return timeline->time == 0 || (plot_outages(gallery, timeline->time, error) &&
                                   plot_node_map(gallery, timeline->time, error));
}

bool plots_of_explain(struct gallery *gallery, struct error *error)
{
    double span = json_figure(gallery->summary, "makespan"); // a job or a request has none
    if (!(span > 0))
        return true;
    struct timeline *timeline = read_timeline(gallery, error);
    return timeline && (timeline->time == 0 || (plot_idleness(gallery, timeline->time, error) &&
                                                plot_node_map(gallery, timeline->time, error)));
}

struct arrivals {
    double span;
    double counts[ARRIVAL_BINS];
};

static void take_arrival(void *context, const char *const *cells)
{
    struct arrivals *arrivals = context;
    arrivals->counts[(size_t)fmin(cell_number(cells[0], 0) / arrivals->span * ARRIVAL_BINS,
                                  ARRIVAL_BINS - 1)]++;
}

bool plots_of_show(struct gallery *gallery, struct error *error)
{
    static const char *const SUBMIT[] = {"submit"};
    struct arrivals arrivals = {0};
    const char *name;
    const json_t *stream;
    json_object_foreach (json_object_get(gallery->summary, "streams"), name, stream)
        arrivals.span = fmax(arrivals.span, json_figure(stream, "last_submit"));
    if (arrivals.span == 0)
        return true;
    if (!results_read(gallery->folder, "workload.csv", NAMES(SUBMIT), take_arrival, &arrivals,
                      error))
        return false;
    struct plot *plot =
        plot_add(gallery, "arrivals", "lines", "Arrivals over time", "seconds, jobs");
    plot_series(plot, "");
    double highest = 0;
    for (int bin = 0; bin < ARRIVAL_BINS; bin++) {
        for (int edge = bin; edge <= bin + 1; edge++)
            fprintf(plot->data, "%.8g %.0f\n", arrivals.span * edge / ARRIVAL_BINS,
                    arrivals.counts[bin]);
        highest = fmax(highest, arrivals.counts[bin]);
    }
    scale_set(plot, 'x', (struct scale){FIGURE_SECONDS, .high = arrivals.span}, "Time");
    scale_set(plot, 'y', (struct scale){.high = highest, .is_whole = true, .rounds_up = true},
              phrase_of("Jobs in %.40s", human_duration(arrivals.span / ARRIVAL_BINS).text).text);
    return true;
}
