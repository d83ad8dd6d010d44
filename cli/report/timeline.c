// Each row of timeline.csv gives levels that hold until the next row. They are integrated over bins
// of equal width. The span is not known in advance, so whenever time outgrows the bins, pairs of
// them are merged and the width doubles. That takes one pass and constant memory.
#include "cli/report/timeline.h"

#include <math.h>

#include "base/metrics/figure.h"
#include "base/util/numbers.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"

enum { BINS = 800 };

// About 5 microseconds. It is a day divided by a power of two, so wider bins divide a day evenly.
#define FIRST_BIN_WIDTH (DAY_SECONDS / 0x1p34)

// In a run longer than this, the daily rhythm would be only a blur, so a bin is at least a day.
#define MAX_SPAN_WITH_DAILY_RHYTHM (90 * DAY_SECONDS)

// If no resource is ever used more than this, the axis is fitted to the lines.
#define LOW_USE 0.25

enum measure {
    WAITING,
    RUNNING,
    GPUS,
    CPUS,
    MEMORY,

    // Only the timeline of a cluster that scales has these.
    GPU_CAPACITY,
    CPU_CAPACITY,
    MEMORY_CAPACITY,
    MEASURE_COUNT,
};

// The time, and then each measure.
static const char *const COLUMNS[] = {
    "time",          "waiting",       "running",
    "gpus",          "cpus",          "memory_mib",
    "capacity_gpus", "capacity_cpus", "capacity_memory_mib",
};

// Invariant: `time` is below BINS * bin_width, and the integrals are complete up to it.
struct timeline {
    double bin_width;           // in seconds
    double time;                // of the last row read
    enum measure measure_count; // that the file has
    double levels[MEASURE_COUNT];
    double integrals[BINS][MEASURE_COUNT]; // of the levels over time
};

static void double_bin_width(struct timeline *timeline)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        for (size_t bin = 0; bin < BINS / 2; bin++)
            timeline->integrals[bin][measure] =
                timeline->integrals[2 * bin][measure] + timeline->integrals[2 * bin + 1][measure];
        for (size_t bin = BINS / 2; bin < BINS; bin++)
            timeline->integrals[bin][measure] = 0;
    }
    timeline->bin_width *= 2;
}

static void integrate_until(struct timeline *timeline, double time)
{
    while (time >= BINS * timeline->bin_width)
        double_bin_width(timeline);

    for (size_t bin = (size_t)(timeline->time / timeline->bin_width); timeline->time < time;
         bin++) {
        double end = fmin((double)(bin + 1) * timeline->bin_width, time);
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            timeline->integrals[bin][measure] += timeline->levels[measure] * (end - timeline->time);
        timeline->time = end;
    }
}

static void on_row(void *context, const char *const *cells)
{
    struct timeline *timeline = context;
    integrate_until(timeline, cell_number(cells[0], 0));
    for (enum measure measure = 0; measure < timeline->measure_count; measure++)
        timeline->levels[measure] = cell_number(cells[1 + measure], 0);
}

struct timeline *timeline_read(struct gallery *gallery, struct error *error)
{
    struct timeline *timeline = arena_zeroed(&gallery->arena, 1, sizeof *timeline);
    timeline->bin_width = FIRST_BIN_WIDTH;
    bool scales = result_csv_has_column(gallery->folder, "timeline.csv", "capacity_gpus");
    timeline->measure_count = scales ? MEASURE_COUNT : GPU_CAPACITY;

    struct names columns = NAMES_OF(COLUMNS, 1 + timeline->measure_count);
    if (!result_csv_read(gallery->folder, "timeline.csv", columns, on_row, timeline, error))
        return NULL;

    if (timeline->time > MAX_SPAN_WITH_DAILY_RHYTHM)
        while (timeline->bin_width < DAY_SECONDS)
            double_bin_width(timeline);
    return timeline;
}

double timeline_span(const struct timeline *timeline)
{
    return timeline->time;
}

// Whether the timeline says how the capacity for this measure changed.
static bool has_capacity_for(const struct timeline *timeline, enum measure measure)
{
    return measure >= GPUS && timeline->measure_count == MEASURE_COUNT;
}

// Adds a series of the measure's mean in each bin, divided by `unit`, or by the capacity in that
// bin where that changes. Returns the highest value.
static double add_means(struct plot *plot, const char *title, const struct timeline *timeline,
                        enum measure measure, double unit)
{
    plot_start_series(plot, title);
    double highest = 0;
    for (size_t bin = 0; (double)bin * timeline->bin_width < timeline->time; bin++) {
        double start = (double)bin * timeline->bin_width;
        double end = fmin(start + timeline->bin_width, timeline->time);
        double mean = timeline->integrals[bin][measure] / (end - start) / unit;
        if (has_capacity_for(timeline, measure))
            mean = ratio(timeline->integrals[bin][measure],
                         timeline->integrals[bin][measure - GPUS + GPU_CAPACITY]);

        // A point is in the middle of its bin, except that the line reaches both ends of the axis.
        double position = (start + end) / 2;
        if (bin == 0)
            position = 0;
        else if (end == timeline->time)
            position = end;

        fprintf(plot->data, "%.8g %.6g\n", position, mean);
        highest = fmax(highest, mean);
    }
    return highest;
}

static struct plot *add_plot_over_time(struct gallery *gallery, const struct timeline *timeline,
                                       const char *name, const char *title, const char *columns)
{
    struct plot *plot = plot_add(gallery, name, "lines", title, columns);
    scale_set_time(plot, gallery->summary, timeline->time);

    double warmup = figure_get(gallery->summary, "warmup");
    if (warmup > 0)
        plot_set_number(plot, "warmup", fmin(warmup, timeline->time));

    const char *which = gallery_has_replications(gallery) ? " This is the first replication." : "";
    plot->caption = arena_format(&gallery->arena, "Each point is the mean over %s.%s",
                                 human_duration(timeline->bin_width).text, which);
    return plot;
}

static void plot_use(struct gallery *gallery, const struct timeline *timeline)
{
    struct plot *plot = add_plot_over_time(gallery, timeline, "use", "Use of the cluster over time",
                                           "seconds, share allocated");
    double gpus = figure_get(gallery->summary, "cluster.gpus");
    double cpus = figure_get(gallery->summary, "cluster.cpus");
    double memory = figure_get(gallery->summary, "cluster.memory_mib");

    double max_gpu_use = 0;
    if (gpus > 0)
        max_gpu_use = add_means(plot, "GPUs", timeline, GPUS, gpus);

    double max_cpu_use = 0;
    if (cpus > 0)
        max_cpu_use = add_means(plot, "CPUs", timeline, CPUS, cpus);

    // Memory is shown only if jobs ask for it, or if the plot would otherwise have no series.
    double max_memory_use = 0;
    bool uses_memory = memory > 0 && figure_get(gallery->summary, "utilization.memory") > 0;
    if (uses_memory || plot->series_count == 0)
        max_memory_use = add_means(plot, "Memory", timeline, MEMORY, memory > 0 ? memory : 1);

    struct scale scale = scale_of_shares();
    double max_use = fmax(fmax(max_gpu_use, max_cpu_use), max_memory_use);
    if (max_use > 0 && max_use < LOW_USE)
        scale.high = 1.1 * max_use;
    scale_set(plot, 'y', scale,
              has_capacity_for(timeline, GPUS) ? "Allocated, of what is paid for" : "Allocated");
}

static void plot_queue(struct gallery *gallery, const struct timeline *timeline)
{
    struct plot *plot =
        add_plot_over_time(gallery, timeline, "queue", "The queue over time", "seconds, jobs");
    double max_waiting = add_means(plot, "Waiting", timeline, WAITING, 1);
    double max_running = add_means(plot, "Running", timeline, RUNNING, 1);
    scale_set(plot, 'y', scale_of_counts(fmax(max_waiting, max_running)), "Jobs");
}

void plot_timeline(struct gallery *gallery, const struct timeline *timeline)
{
    plot_use(gallery, timeline);
    plot_queue(gallery, timeline);
}
