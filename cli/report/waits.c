// The plot of the cumulative distribution of a run's waits. Beside all jobs it shows either the
// waits that a trace recorded, or else each stream.
#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "base/metrics/figure.h"
#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"

// Waits are counted in bins, so the memory does not grow with the jobs. Bin 0 is for no wait at
// all. Each further bin is 3% wider than the one before, from a millisecond to beyond any wait.
enum { BINS_PER_DECADE = 80, DECADES = 16, BINS = DECADES * BINS_PER_DECADE };
#define MIN_WAIT 1e-3

enum { COLUMN_WAIT, COLUMN_SUBMIT, COLUMN_STREAM, COLUMN_RECORDED_WAIT };

static const char *const COLUMNS[] = {
    [COLUMN_WAIT] = "wait",
    [COLUMN_SUBMIT] = "submit",
    [COLUMN_STREAM] = "stream",
    [COLUMN_RECORDED_WAIT] = "recorded_wait",
};

// The recorded waits, or the streams, follow the series of all jobs.
enum { SERIES_ALL, SERIES_RECORDED, SERIES_FIRST_STREAM = SERIES_RECORDED };

struct wait_series {
    const char *name;
    double total;
    double counts[BINS];
};

struct wait_distributions {
    double warmup; // jobs submitted before this time are left out
    bool shows_recorded;
    bool shows_streams;
    double max_wait; // of any series
    size_t series_count;
    struct wait_series series[PALETTE_SIZE];
};

static double top_of_bin(size_t bin)
{
    if (bin == 0)
        return 0;
    return MIN_WAIT * pow(10, (double)bin / BINS_PER_DECADE);
}

static size_t bin_of_wait(double wait)
{
    if (wait <= 0)
        return 0;
    double bin = ceil(log10(wait / MIN_WAIT) * BINS_PER_DECADE);
    return (size_t)fmin(fmax(bin, 1), BINS - 1);
}

static double share_without_wait(const struct wait_series *series)
{
    return series->counts[0] / series->total;
}

static void add_series(struct wait_distributions *waits, const char *name)
{
    waits->series[waits->series_count].name = name;
    waits->series_count++;
}

static void choose_series(struct wait_distributions *waits, const json_t *summary)
{
    waits->shows_recorded = figure_get(summary, "recorded.jobs") > 0;
    if (waits->shows_recorded) {
        add_series(waits, "Simulated");
        add_series(waits, "Recorded");
        return;
    }

    // A lone series needs no name.
    json_t *streams = json_object_get(summary, "streams");
    size_t stream_count = json_object_size(streams);
    waits->shows_streams = stream_count > 1 && stream_count < PALETTE_SIZE;
    if (!waits->shows_streams) {
        add_series(waits, "");
        return;
    }

    add_series(waits, "All jobs");
    const char *name;
    const json_t *stream;
    json_object_foreach (streams, name, stream)
        add_series(waits, name);
}

static void count_wait(struct wait_distributions *waits, size_t series, double wait)
{
    waits->series[series].counts[bin_of_wait(wait)]++;
    waits->series[series].total++;
    waits->max_wait = fmax(waits->max_wait, wait);
}

static void on_job(void *context, const char *const *cells)
{
    struct wait_distributions *waits = context;
    double wait = cell_number(cells[COLUMN_WAIT], NAN);
    if (isnan(wait) || cell_number(cells[COLUMN_SUBMIT], 0) < waits->warmup)
        return;
    count_wait(waits, SERIES_ALL, wait);

    const char *recorded_wait = cells[COLUMN_RECORDED_WAIT];
    if (waits->shows_recorded && recorded_wait[0] != '\0')
        count_wait(waits, SERIES_RECORDED, cell_number(recorded_wait, 0));

    if (waits->shows_streams) {
        const char *stream = csv_unguard(cells[COLUMN_STREAM]);
        for (size_t series = SERIES_FIRST_STREAM; series < waits->series_count; series++)
            if (strcmp(stream, waits->series[series].name) == 0)
                count_wait(waits, series, wait);
    }
}

static void draw_series(struct plot *plot, const struct wait_distributions *waits,
                        const struct wait_series *series, double axis_end)
{
    if (waits->shows_streams)
        plot_start_owned_series(plot, series->name);
    else
        plot_start_series(plot, series->name);

    double share = share_without_wait(series);
    fprintf(plot->data, "0 %.6f\n", share);
    for (size_t bin = 1; bin < BINS; bin++) {
        if (series->counts[bin] == 0)
            continue;

        // Where neighbouring bins are filled, the line slopes across the bin. After a gap it rises
        // straight up, since the waits in the bin may well be all the same.
        double rise_end = fmin(top_of_bin(bin), waits->max_wait);
        double rise_start = rise_end;
        if (bin > 1 && series->counts[bin - 1] > 0)
            rise_start = top_of_bin(bin - 1);

        fprintf(plot->data, "%.6g %.6f\n", rise_start, share);
        share += series->counts[bin] / series->total;
        fprintf(plot->data, "%.6g %.6f\n", rise_end, share);
    }
    fprintf(plot->data, "%.6g 1\n", axis_end);
}

// The 10th percentile of the waits that are above 0.
static double typical_short_wait(const struct wait_series *series)
{
    double jobs_left = (series->total - series->counts[0]) / 10;
    for (size_t bin = 1; bin < BINS - 1; bin++) {
        jobs_left -= series->counts[bin];
        if (jobs_left <= 0)
            return top_of_bin(bin);
    }
    return top_of_bin(BINS - 1);
}

static struct scale wait_scale(const struct wait_distributions *waits)
{
    struct scale scale = scale_of_seconds(waits->max_wait * 1.05);
    double short_wait = typical_short_wait(&waits->series[SERIES_ALL]);
    if (durations_lie_far_apart(short_wait, waits->max_wait))
        scale.linear_below = short_wait / 4;
    return scale;
}

// If few jobs waited at all, only the top of the scale has anything to show.
static struct scale share_scale(const struct wait_distributions *waits)
{
    double max_share_waiting = 0;
    for (size_t index = 0; index < waits->series_count; index++) {
        const struct wait_series *series = &waits->series[index];
        if (series->total > 0)
            max_share_waiting = fmax(max_share_waiting, 1 - share_without_wait(series));
    }

    double shown = 0.05;
    if (max_share_waiting > 0.2)
        shown = 1;
    else if (max_share_waiting > 0.05)
        shown = 0.25;

    double margin = shown / 50;
    return (struct scale){.unit = FIGURE_RATIO, .low = 1 - shown, .high = 1 + margin};
}

static void add_plot(struct gallery *gallery, const struct wait_distributions *waits)
{
    struct plot *plot = plot_add(gallery, "waits", "lines", "How long jobs waited",
                                 "seconds, share of jobs that waited no longer");
    struct scale scale = wait_scale(waits);
    scale_set(plot, 'x', scale, scale_is_logarithmic(scale) ? "Wait (logarithmic)" : "Wait");
    scale_set(plot, 'y', share_scale(waits), "Jobs that waited no longer");

    for (size_t index = 0; index < waits->series_count; index++)
        if (waits->series[index].total > 0)
            draw_series(plot, waits, &waits->series[index], scale.high);

    struct phrase percent = human_percent(share_without_wait(&waits->series[SERIES_ALL]));
    const char *which = gallery_has_replications(gallery) ? " of the first replication" : "";
    plot->caption =
        arena_format(&gallery->arena, "%s of the jobs%s did not wait at all.", percent.text, which);
}

bool plot_waits(struct gallery *gallery, struct error *error)
{
    struct wait_distributions *waits = arena_zeroed(&gallery->arena, 1, sizeof *waits);
    waits->warmup = figure_get(gallery->summary, "warmup");
    choose_series(waits, gallery->summary);
    if (!result_csv_read(gallery->folder, "jobs.csv", NAMES(COLUMNS), on_job, waits, error))
        return false;

    if (waits->series[SERIES_ALL].total > 0 && waits->max_wait > 0)
        add_plot(gallery, waits);
    return true;
}
