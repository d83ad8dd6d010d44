// The plots of a stress test's requests.
#include "cli/report/plot.h"

#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "base/metrics/histogram.h"
#include "base/util/units.h"
#include "cli/report/results.h"
#include "cli/report/scale.h"

enum { MAX_BINS = 60 };
enum { BY_TIME, BY_LIVE, BY_STORED, AXES, LATENCY = AXES, KIND, PURPOSE, RESULT, CAUSE };

static const char *const COLUMNS[] = {"planned", "live",    "stored", "latency",
                                      "kind",    "purpose", "result", "cause"};
static const char *const KINDS[] = {"submit", "status", "list", "stop", "logs"};

struct bin {
    struct histogram latency;
    double position_sum;
};

struct peak {
    double time, jobs;
    bool is_set;
};

struct requests {
    size_t bins;
    double ends[AXES];
    struct bin binned[AXES][LENGTH(KINDS)][MAX_BINS];
    struct histogram all[LENGTH(KINDS)];
    struct peak peaks[AXES][MAX_BINS]; // of live and stored jobs, by time
    const char *causes[PALETTE_SIZE];
    size_t cause_count;
    double errors[PALETTE_SIZE][MAX_BINS];
};

static size_t bin_of(const struct requests *requests, size_t axis, double position)
{
    return (size_t)fmin(position / requests->ends[axis] * (double)requests->bins,
                        (double)requests->bins - 1);
}

static void take_request(void *context, const char *const *cells)
{
    struct requests *requests = context;
    uint32_t kind = names_find(NAMES(KINDS), cells[KIND]);
    if (kind == NO_INDEX || strcmp(cells[PURPOSE], "cleanup") == 0 ||
        strcmp(cells[RESULT], "abandoned") == 0)
        return;
    double time = cell_number(cells[BY_TIME], 0);
    size_t when = bin_of(requests, BY_TIME, time);
    if (*cells[CAUSE]) {
        uint32_t cause = names_find(NAMES_OF(requests->causes, requests->cause_count),
                                    csv_unguard(cells[CAUSE]));
        requests->errors[cause == NO_INDEX ? PALETTE_SIZE - 1 : cause][when]++;
    }
    int64_t latency = llround(fmin(cell_number(cells[LATENCY], 0), 1e9) * SECOND);
    bool is_census =
        strcmp(cells[KIND], "list") == 0 && strcmp(cells[PURPOSE], "poll") == 0 && !*cells[CAUSE];
    bool is_timed = strcmp(cells[PURPOSE], "fill") != 0;
    for (size_t axis = 0; axis < AXES; axis++) {
        double position = cell_number(cells[axis], 0);
        struct bin *bin = &requests->binned[axis][kind][bin_of(requests, axis, position)];
        if (is_census && position >= requests->peaks[axis][when].jobs)
            requests->peaks[axis][when] = (struct peak){time, position, true};
        if (is_timed) {
            histogram_add(&bin->latency, latency);
            bin->position_sum += position;
        }
    }
    if (is_timed)
        histogram_add(&requests->all[kind], latency);
}

struct range {
    double low, high;
};

static void add_point(struct plot *plot, struct range *range, double position, double latency)
{
    fprintf(plot->data, "%.8g %.6g\n", position, latency);
    *range = (struct range){fmin(range->low, latency), fmax(range->high, latency)};
}

static void set_latency_axis(struct plot *plot, struct range range)
{
    struct scale scale = scale_of_durations(range.low, range.high);
    scale_set(plot, 'y', scale, scale.knee > 0 ? "Latency (logarithmic)" : "Latency");
}

static void add_bins(struct plot *plot, struct range *range, const char *title,
                     const struct bin *bins, double fraction)
{
    plot_series(plot, title);
    for (const struct bin *bin = bins; bin < bins + MAX_BINS; bin++)
        if (bin->latency.count > 0)
            add_point(plot, range, bin->position_sum / (double)bin->latency.count,
                      histogram_quantile(&bin->latency, fraction));
}

static void plot_latency(struct gallery *gallery, const struct requests *requests, size_t axis)
{
    static const char *const WORDS[AXES][4] = {
        {"latency", "Latency over time", "seconds, seconds", "Planned time of sending"},
        {"live", "Latency against live jobs", "jobs, seconds",
         "Jobs waiting or running on the head"},
        {"stored", "Latency against stored jobs", "jobs, seconds",
         "Jobs on the head, finished ones included"}};
    struct plot *plot = plot_add(gallery, WORDS[axis][0], "lines", WORDS[axis][1], WORDS[axis][2]);
    struct range range = {INFINITY, 0};
    for (size_t kind = 0; kind < LENGTH(KINDS); kind++)
        if (requests->all[kind].count > 0)
            add_bins(plot, &range, KINDS[kind], requests->binned[axis][kind],
                     axis == BY_TIME ? 0.99 : 0.5);
    if (axis == BY_TIME && requests->all[0].count > 5 * (int64_t)requests->bins)
        add_bins(plot, &range, "submit, median", requests->binned[axis][0], 0.5);
    plot_number(plot, "dotted", 1);
    scale_set(plot, 'x',
              (struct scale){axis == BY_TIME ? FIGURE_SECONDS : FIGURE_NUMBER,
                             .high = requests->ends[axis], .is_whole = axis != BY_TIME},
              WORDS[axis][3]);
    set_latency_axis(plot, range);
    plot->caption =
        axis == BY_TIME
            ? arena_format(&gallery->arena,
                           "Each point is the 99th percentile over %s. Latency counts from the "
                           "planned time, and includes errors and timeouts.",
                           human_duration(requests->ends[axis] / (double)requests->bins).text)
            : "Each point is a median. The jobs are everyone's, as far as was known when the "
              "request was sent.";
}

// The axis counts nines, so that the tail gets as much room as the bulk.
static void plot_percentiles(struct gallery *gallery, const struct requests *requests)
{
    static const char *const NINES[] = {"90%", "99%", "99.9%", "99.99%", "99.999%", "99.9999%"};
    struct plot *plot = plot_add(gallery, "percentiles", "lines", "Latency by percentile",
                                 "-log10(1 - share of requests), seconds");
    struct range range = {INFINITY, 0};
    double end = 1;
    for (size_t kind = 0; kind < LENGTH(KINDS); kind++) {
        const struct histogram *all = &requests->all[kind];
        if (all->count == 0)
            continue;
        double nines = log10((double)all->count + 1);
        plot_series(plot, KINDS[kind]);
        for (int point = 0; point <= 100; point++)
            add_point(plot, &range, nines * point / 100,
                      histogram_quantile(all, (1 - pow(10, -nines * point / 100)) /
                                                  (1 - pow(10, -nines))));
        end = fmax(end, nines);
    }
    plot_tick(plot, 'x', "0%", 0);
    plot_tick(plot, 'x', "50%", log10(2));
    for (size_t nine = 0; nine < LENGTH(NINES); nine++)
        plot_tick(plot, 'x', NINES[nine], (double)nine + 1);
    fprintf(plot->settings, "set xrange [0:%.6g]\n", end * 1.02);
    plot_text(plot, "set xlabel", "Requests that took no longer");
    set_latency_axis(plot, range);
    plot->caption = "Each line ends at its slowest request.";
}

static void plot_jobs(struct gallery *gallery, const struct requests *requests)
{
    struct plot *plot =
        plot_add(gallery, "jobs", "lines", "Jobs on the head over time", "seconds, jobs");
    for (size_t axis = BY_LIVE; axis <= BY_STORED; axis++) {
        plot_series(plot, axis == BY_LIVE ? "Waiting or running" : "Stored");
        for (size_t bin = 0; bin < requests->bins; bin++)
            if (requests->peaks[axis][bin].is_set)
                fprintf(plot->data, "%.8g %.0f\n", requests->peaks[axis][bin].time,
                        requests->peaks[axis][bin].jobs);
    }
    plot_number(plot, "dotted", 1);
    scale_set(plot, 'x', (struct scale){FIGURE_SECONDS, .high = requests->ends[BY_TIME]}, "Time");
    scale_set(
        plot, 'y',
        (struct scale){.high = requests->ends[BY_STORED], .is_whole = true, .rounds_up = true},
        "Jobs");
    plot->caption = "Everyone's jobs, in the lists that were polled.";
}

static void plot_errors(struct gallery *gallery, const struct requests *requests)
{
    struct plot *plot = NULL;
    double highest = 0;
    double width = requests->ends[BY_TIME] / (double)requests->bins;
    for (size_t cause = 0; cause < PALETTE_SIZE; cause++) {
        double peak = 0;
        for (size_t bin = 0; bin < requests->bins; bin++)
            peak = fmax(peak, requests->errors[cause][bin]);
        if (peak == 0)
            continue;
        plot = plot ? plot
                    : plot_add(gallery, "errors", "lines", "Errors over time", "seconds, requests");
        plot_series(plot, cause < requests->cause_count ? requests->causes[cause] : "other causes");
        for (size_t bin = 0; bin < requests->bins; bin++)
            for (size_t edge = bin; edge <= bin + 1; edge++)
                fprintf(plot->data, "%.8g %.0f\n", (double)edge * width,
                        requests->errors[cause][bin]);
        highest = fmax(highest, peak);
    }
    if (!plot)
        return;
    scale_set(plot, 'x', (struct scale){FIGURE_SECONDS, .high = requests->ends[BY_TIME]},
              "Planned time of sending");
    scale_set(plot, 'y', (struct scale){.high = highest * 1.05, .is_whole = true},
              phrase_of("Failed in %.40s", human_duration(width).text).text);
}

static void take_ends(void *context, const char *const *cells)
{
    struct requests *requests = context;
    for (size_t axis = 0; axis < AXES && strcmp(cells[PURPOSE], "cleanup") != 0; axis++)
        requests->ends[axis] = fmax(requests->ends[axis],
                                    fmax(cell_number(cells[axis], 0), axis == BY_TIME ? 1e-3 : 1));
}

static void lay_out(struct requests *requests, const json_t *summary)
{
    requests->bins = json_figure(summary, "requests.submit.count") > 1000 ? MAX_BINS : MAX_BINS / 2;
    size_t index;
    const json_t *trouble;
    json_array_foreach (json_object_get(summary, "troubles"), index, trouble)
        if (names_find(NAMES(KINDS), json_text(trouble, "topic")) != NO_INDEX &&
            requests->cause_count + 1 < PALETTE_SIZE &&
            names_find(NAMES_OF(requests->causes, requests->cause_count),
                       json_text(trouble, "cause")) == NO_INDEX)
            requests->causes[requests->cause_count++] = json_text(trouble, "cause");
}

bool plots_of_stress(struct gallery *gallery, struct error *error)
{
    struct requests *requests = arena_zeroed(&gallery->arena, 1, sizeof *requests);
    lay_out(requests, gallery->summary);
    if (!results_read(gallery->folder, "requests.csv", NAMES(COLUMNS), take_ends, requests,
                      error) ||
        !results_read(gallery->folder, "requests.csv", NAMES(COLUMNS), take_request, requests,
                      error))
        return false;
    if (requests->all[0].count == 0)
        return true;
    plot_ramp(gallery);
    plot_latency(gallery, requests, BY_TIME);
    plot_errors(gallery, requests);
    plot_jobs(gallery, requests);
    plot_percentiles(gallery, requests);
    plot_latency(gallery, requests, BY_LIVE);
    plot_latency(gallery, requests, BY_STORED);
    return plot_starts(gallery, error);
}
