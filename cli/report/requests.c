// The plots of a stress test's requests: their latency, their errors, and the jobs that they saw.
#include <math.h>

#include "cli/report/plots.h"
#include "cli/report/request_bins.h"
#include "cli/report/scale.h"

#define MEDIAN 0.5
#define P99 0.99
#define MAX_BURST_SECONDS 0.5

enum {
    // With no more submits than this to a bin, their median says little beside the 99th percentile.
    FEW_SUBMITS_PER_BIN = 5,
    PERCENTILE_STEPS = 100,
    MIN_TREND_BINS = 3,
};

// The lowest and the highest latency that a plot shows, in seconds.
struct latency_range {
    double low;
    double high;
};

static void add_point(struct plot *plot, struct latency_range *range, double position,
                      double latency)
{
    fprintf(plot->data, "%.8g %.6g\n", position, latency);
    range->low = fmin(range->low, latency);
    range->high = fmax(range->high, latency);
}

static void set_latency_axis(struct plot *plot, struct latency_range range)
{
    struct scale scale = scale_of_durations(range.low, range.high);
    scale_set(plot, 'y', scale, scale_is_logarithmic(scale) ? "Latency (logarithmic)" : "Latency");
}

// Adds a series with a point for each bin that has requests, at their mean position.
static void add_quantiles(struct plot *plot, struct latency_range *range, const char *title,
                          const struct latency_bin *bins, double quantile)
{
    plot_start_series(plot, title);
    for (size_t index = 0; index < MAX_REQUEST_BINS; index++) {
        const struct latency_bin *bin = &bins[index];
        if (bin->latency.count == 0)
            continue;

        double position = bin->position_sum / (double)bin->latency.count;
        add_point(plot, range, position, histogram_quantile(&bin->latency, quantile));
    }
}

static struct latency_range add_each_kind(struct plot *plot, const struct request_bins *bins,
                                          enum request_axis axis, double quantile)
{
    struct latency_range range = {.low = INFINITY};
    for (enum plotted_kind kind = 0; kind < PLOTTED_KIND_COUNT; kind++)
        if (bins->overall_latencies[kind].count > 0)
            add_quantiles(plot, &range, PLOTTED_KIND_NAMES[kind], bins->latencies[axis][kind],
                          quantile);
    return range;
}

static struct scale time_scale(const struct request_bins *bins)
{
    return scale_of_seconds(bins->axis_ends[BY_TIME]);
}

static double seconds_per_bin(const struct request_bins *bins)
{
    return bins->axis_ends[BY_TIME] / (double)bins->bin_count;
}

static void plot_latency_over_time(struct gallery *gallery, const struct request_bins *bins)
{
    struct plot *plot =
        plot_add(gallery, "latency", "lines", "Latency over time", "seconds, seconds");
    struct latency_range range = add_each_kind(plot, bins, BY_TIME, P99);

    int64_t submits = bins->overall_latencies[PLOTTED_SUBMIT].count;
    if (submits > FEW_SUBMITS_PER_BIN * (int64_t)bins->bin_count)
        add_quantiles(plot, &range, "submit, median", bins->latencies[BY_TIME][PLOTTED_SUBMIT],
                      MEDIAN);

    plot_set_number(plot, "dotted", 1);
    scale_set(plot, 'x', time_scale(bins), "Planned time of sending");
    set_latency_axis(plot, range);
    plot->caption = arena_format(&gallery->arena,
                                 "Each point is the 99th percentile over %s. Latency counts from "
                                 "the planned time, and includes errors and timeouts.",
                                 human_duration(seconds_per_bin(bins)).text);
}

struct job_axis {
    const char *plot_name;
    enum request_axis axis;
    const char *title;
    const char *label;
};

static const struct job_axis LIVE_JOBS = {"live", .axis = BY_LIVE_JOBS,
                                          .title = "Latency against live jobs",
                                          .label = "Jobs waiting or running on the head"};
static const struct job_axis STORED_JOBS = {"stored", .axis = BY_STORED_JOBS,
                                            .title = "Latency against stored jobs",
                                            .label = "Jobs on the head, finished ones included"};

static void plot_latency_against_jobs(struct gallery *gallery, const struct request_bins *bins,
                                      const struct job_axis *jobs)
{
    struct plot *plot = plot_add(gallery, jobs->plot_name, "lines", jobs->title, "jobs, seconds");
    struct latency_range range = add_each_kind(plot, bins, jobs->axis, MEDIAN);

    struct scale scale = {
        .unit = FIGURE_NUMBER, .high = bins->axis_ends[jobs->axis], .is_whole = true};
    plot_set_number(plot, "dotted", 1);
    scale_set(plot, 'x', scale, jobs->label);
    set_latency_axis(plot, range);
    plot->caption = "Each point is a median. The jobs are all that the head lists, as far as was "
                    "known when the request was sent.";
}

static size_t count_bins_with_submits(const struct request_bins *bins, enum request_axis axis)
{
    size_t count = 0;
    for (size_t bin = 0; bin < MAX_REQUEST_BINS; bin++)
        if (bins->latencies[axis][PLOTTED_SUBMIT][bin].latency.count > 0)
            count++;
    return count;
}

static void plot_latency_against_load(struct gallery *gallery, const struct request_bins *bins)
{
    // The submits of one burst wait for one another, whatever the head holds.
    bool is_one_burst = figure_get(gallery->summary, "plan.last_submit") < MAX_BURST_SECONDS;
    if (is_one_burst && !json_object_get(gallery->summary, "ramp"))
        return;

    if (count_bins_with_submits(bins, BY_LIVE_JOBS) >= MIN_TREND_BINS)
        plot_latency_against_jobs(gallery, bins, &LIVE_JOBS);

    // If no job ended while others were still coming, the two plots would be the same.
    bool differs = bins->axis_ends[BY_STORED_JOBS] > bins->axis_ends[BY_LIVE_JOBS];
    if (differs && count_bins_with_submits(bins, BY_STORED_JOBS) >= MIN_TREND_BINS)
        plot_latency_against_jobs(gallery, bins, &STORED_JOBS);
}

// The axis of percentiles counts nines: 90% is at 1, 99% at 2, and so on. That gives the tail as
// much space as the bulk. Returns the position at which the series ends.
static double add_percentiles(struct plot *plot, struct latency_range *range, const char *title,
                              const struct histogram *latencies)
{
    // A sample of N requests resolves about log10(N) nines. The quantiles are stretched a little,
    // so that the last is exactly the slowest request.
    double max_nines = log10((double)latencies->count + 1);
    double max_quantile = 1 - pow(10, -max_nines);

    plot_start_series(plot, title);
    for (int step = 0; step <= PERCENTILE_STEPS; step++) {
        double nines = max_nines * step / PERCENTILE_STEPS;
        double quantile = (1 - pow(10, -nines)) / max_quantile;
        add_point(plot, range, nines, histogram_quantile(latencies, quantile));
    }
    return max_nines;
}

static void set_percentile_axis(struct plot *plot, double max_nines)
{
    static const char *const NINES[] = {"90%", "99%", "99.9%", "99.99%", "99.999%", "99.9999%"};
    plot_add_tick(plot, 'x', "0%", 0);
    plot_add_tick(plot, 'x', "50%", log10(2));
    for (size_t index = 0; index < LENGTH(NINES); index++)
        plot_add_tick(plot, 'x', NINES[index], (double)index + 1);

    fprintf(plot->settings, "set xrange [0:%.6g]\n", max_nines * 1.02);
    plot_set_axis_label(plot, 'x', "Requests that took no longer");
}

static void plot_percentiles(struct gallery *gallery, const struct request_bins *bins)
{
    struct plot *plot = plot_add(gallery, "percentiles", "lines", "Latency by percentile",
                                 "-log10(1 - share of requests), seconds");
    struct latency_range range = {.low = INFINITY};
    double max_nines = 1;
    for (enum plotted_kind kind = 0; kind < PLOTTED_KIND_COUNT; kind++) {
        const struct histogram *latencies = &bins->overall_latencies[kind];
        if (latencies->count == 0)
            continue;
        double nines = add_percentiles(plot, &range, PLOTTED_KIND_NAMES[kind], latencies);
        max_nines = fmax(max_nines, nines);
    }

    set_percentile_axis(plot, max_nines);
    set_latency_axis(plot, range);
    plot->caption = "Each line ends at its slowest request.";
}

static void add_peaks(struct plot *plot, const char *title, const struct job_peak *peaks,
                      size_t count)
{
    plot_start_series(plot, title);
    for (size_t bin = 0; bin < count; bin++)
        if (peaks[bin].was_polled)
            fprintf(plot->data, "%.8g %.0f\n", peaks[bin].time, peaks[bin].jobs);
}

static void plot_jobs(struct gallery *gallery, const struct request_bins *bins)
{
    struct plot *plot =
        plot_add(gallery, "jobs", "lines", "Jobs on the head over time", "seconds, jobs");
    add_peaks(plot, "Waiting or running", bins->live_peaks, bins->bin_count);
    add_peaks(plot, "Stored", bins->stored_peaks, bins->bin_count);

    plot_set_number(plot, "dotted", 1);
    scale_set(plot, 'x', time_scale(bins), "Time");
    scale_set(plot, 'y', scale_of_counts(bins->axis_ends[BY_STORED_JOBS]), "Jobs");
    plot->caption = "Everyone's jobs, in the lists that were polled.";
}

static double max_errors_in_a_bin(const struct request_bins *bins, size_t cause)
{
    double max_errors = 0;
    for (size_t bin = 0; bin < bins->bin_count; bin++)
        max_errors = fmax(max_errors, bins->errors[cause][bin]);
    return max_errors;
}

static void add_errors(struct plot *plot, const struct request_bins *bins, size_t cause)
{
    plot_start_series(plot, cause == OTHER_CAUSES ? "other causes" : bins->causes[cause]);
    double width = seconds_per_bin(bins);
    for (size_t bin = 0; bin < bins->bin_count; bin++)
        plot_count_step(plot, (double)bin * width, (double)(bin + 1) * width,
                        bins->errors[cause][bin]);
}

static void plot_errors(struct gallery *gallery, const struct request_bins *bins)
{
    double max_errors = 0;
    for (size_t cause = 0; cause <= OTHER_CAUSES; cause++)
        max_errors = fmax(max_errors, max_errors_in_a_bin(bins, cause));
    if (max_errors == 0)
        return;

    struct plot *plot =
        plot_add(gallery, "errors", "lines", "Errors over time", "seconds, requests");
    for (size_t cause = 0; cause <= OTHER_CAUSES; cause++)
        if (max_errors_in_a_bin(bins, cause) > 0)
            add_errors(plot, bins, cause);

    struct scale scale = {.unit = FIGURE_NUMBER, .high = max_errors * 1.05, .is_whole = true};
    struct phrase label = phrase_of("Failed in %.40s", human_duration(seconds_per_bin(bins)).text);
    scale_set(plot, 'x', time_scale(bins), "Planned time of sending");
    scale_set(plot, 'y', scale, label.text);
}

bool plot_stress_test(struct gallery *gallery, struct error *error)
{
    const struct request_bins *bins = request_bins_read(gallery, error);
    if (!bins)
        return false;
    if (bins->overall_latencies[PLOTTED_SUBMIT].count == 0)
        return true;

    plot_ramp(gallery);
    plot_errors(gallery, bins);
    size_t leading = gallery->plots.count;

    if (!plot_stages(gallery, error))
        return false;
    plot_latency_over_time(gallery, bins);
    if (!plot_time_to_running(gallery, error))
        return false;

    // Over a whole ramp, these two mix the levels that held with those that did not.
    if (!json_object_get(gallery->summary, "ramp"))
        leading = gallery->plots.count;

    // Jobs that have stages are followed by watch, and there are too few lists to plot.
    if (!json_object_get(gallery->summary, "stages"))
        plot_jobs(gallery, bins);
    plot_percentiles(gallery, bins);
    plot_latency_against_load(gallery, bins);
    for (size_t index = leading; index < gallery->plots.count; index++)
        gallery->plots.items[index]->is_folded = true;
    return true;
}
