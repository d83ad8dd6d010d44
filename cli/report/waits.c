// The plots of a run's waits.
#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "cli/report/results.h"
#include "cli/report/scale.h"
#include "cli/summary/words.h"

// Each bin is 3% wider than the last, from a millisecond to beyond any wait. Bin 0 is no wait.
enum { BINS_PER_DECADE = 80, BINS = 16 * BINS_PER_DECADE };
#define SHORTEST 1e-3

struct waits {
    double warmup, longest;
    size_t series;     // the first is all jobs
    bool has_recorded; // the second series is then the trace's own waits
    const char *streams[PALETTE_SIZE];
    double totals[PALETTE_SIZE], counts[PALETTE_SIZE][BINS];
};

static double top_of(size_t bin)
{
    return bin ? SHORTEST * pow(10, (double)bin / BINS_PER_DECADE) : 0;
}

static void count(struct waits *waits, size_t series, double wait)
{
    size_t bin =
        wait > 0 ? (size_t)fmin(fmax(ceil(log10(wait / SHORTEST) * BINS_PER_DECADE), 1), BINS - 1)
                 : 0;
    waits->longest = fmax(waits->longest, wait);
    waits->counts[series][bin]++;
    waits->totals[series]++;
}

static void take_job(void *context, const char *const *cells)
{
    struct waits *waits = context;
    double wait = cell_number(cells[0], -1);
    if (wait < 0 || cell_number(cells[1], 0) < waits->warmup)
        return;
    count(waits, 0, wait);
    if (waits->has_recorded && *cells[3])
        count(waits, 1, cell_number(cells[3], 0));
    for (size_t series = 1; !waits->has_recorded && series < waits->series; series++)
        if (strcmp(csv_unguard(cells[2]), waits->streams[series]) == 0)
            count(waits, series, wait);
}

static void add_steps(struct plot *plot, const struct waits *waits, size_t series, double end)
{
    if (waits->has_recorded || waits->series == 1)
        plot_series(plot, series ? waits->streams[series] : waits->has_recorded ? "Simulated" : "");
    else
        plot_series_of(plot, series ? waits->streams[series] : "All jobs");
    double share = waits->counts[series][0] / waits->totals[series];
    fprintf(plot->data, "0 %.6f\n", share);
    for (size_t bin = 1; bin < BINS; bin++) {
        if (waits->counts[series][bin] == 0)
            continue;
        double wait = fmin(top_of(bin), waits->longest);
        fprintf(plot->data, "%.6g %.6f\n",
                waits->counts[series][bin - 1] > 0 && bin > 1 ? top_of(bin - 1) : wait, share);
        share += waits->counts[series][bin] / waits->totals[series];
        fprintf(plot->data, "%.6g %.6f\n", wait, share);
    }
    fprintf(plot->data, "%.6g 1\n", end);
}

// The wait that a tenth of the jobs which waited at all stayed below.
static double short_wait(const struct waits *waits)
{
    double left = (waits->totals[0] - waits->counts[0][0]) / 10;
    size_t bin = 1;
    while (bin + 1 < BINS && (left -= waits->counts[0][bin]) > 0)
        bin++;
    return top_of(bin);
}

// Where few jobs waited at all, only the top of the scale has anything to show.
static struct scale share_scale(const struct waits *waits)
{
    double waited = 0;
    for (size_t series = 0; series < waits->series; series++)
        if (waits->totals[series] > 0)
            waited = fmax(waited, 1 - waits->counts[series][0] / waits->totals[series]);
    double shown = waited == 0 || waited > 0.2 ? 1 : waited > 0.05 ? 0.25 : 0.05;
    return (struct scale){FIGURE_SHARE, .low = 1 - shown, .high = 1 + shown / 50};
}

bool plot_waits(struct gallery *gallery, struct error *error)
{
    static const char *const COLUMNS[] = {"wait", "submit", "stream", "recorded_wait"};
    struct waits *waits = arena_zeroed(&gallery->arena, 1, sizeof *waits);
    waits->warmup = json_figure(gallery->summary, "warmup");
    waits->series = 1;
    waits->has_recorded = json_figure(gallery->summary, "recorded.jobs") > 0;
    if (waits->has_recorded)
        waits->streams[waits->series++] = "Recorded";
    json_t *streams = waits->has_recorded ? NULL : json_object_get(gallery->summary, "streams");
    const char *name;
    const json_t *stream;
    json_object_foreach (streams, name, stream)
        if (json_object_size(streams) > 1 && json_object_size(streams) < PALETTE_SIZE)
            waits->streams[waits->series++] = name;
    if (!results_read(gallery->folder, "jobs.csv", NAMES(COLUMNS), take_job, waits, error))
        return false;
    if (waits->totals[0] == 0)
        return true;

    struct plot *plot = plot_add(gallery, "waits", "lines", "How long jobs waited",
                                 "seconds, share of jobs that waited no longer");
    double end = waits->longest > 0 ? waits->longest * 1.05 : 60;
    bool is_wide = waits->longest > 40 * short_wait(waits);
    scale_set(
        plot, 'x',
        (struct scale){FIGURE_SECONDS, .high = end, .knee = is_wide ? short_wait(waits) / 4 : 0},
        is_wide ? "Wait (logarithmic)" : "Wait");
    scale_set(plot, 'y', share_scale(waits), "Jobs that waited no longer");
    for (size_t series = 0; series < waits->series; series++)
        if (waits->totals[series] > 0)
            add_steps(plot, waits, series, end);
    plot->caption = arena_format(
        &gallery->arena, "%s of the jobs%s did not wait at all.",
        human_percent(waits->counts[0][0] / waits->totals[0]).text,
        json_figure(gallery->summary, "replications") > 1 ? " of the first replication" : "");
    return true;
}

void plot_sizes(struct gallery *gallery)
{
    static const char *const STATS[][2] = {
        {"Median", "wait.p50"}, {"Mean", "wait.mean"}, {"95th percentile", "wait.p95"}};
    json_t *sizes = json_object_get(gallery->summary, "sizes");
    if (json_object_size(sizes) == 0)
        return;
    struct plot *plot =
        plot_add(gallery, "sizes", "bars", "Wait by job size", "class of size, seconds, label");
    double highest = 0;
    for (size_t stat = 0; stat < LENGTH(STATS); stat++) {
        plot_series(plot, STATS[stat][0]);
        size_t place = 0;
        const char *name;
        const json_t *size;
        json_object_foreach (sizes, name, size) {
            double wait = fmax(json_figure(size, STATS[stat][1]), 0);
            fprintf(plot->data, "%zu %.6g %s\n", place, wait,
                    wait > 0 ? human_duration(wait).text : "0");
            highest = fmax(highest, wait);
            if (stat == 0)
                plot_tick(plot, 'x', size_words(gallery->summary, name).text, (double)place);
            place++;
        }
    }
    plot_number(plot, "groups", (double)json_object_size(sizes));
    plot_text(plot, "set xlabel", "Size of the whole job");
    scale_set(plot, 'y', (struct scale){FIGURE_SECONDS, .high = highest > 0 ? highest * 1.1 : 60},
              "Wait");
}
