// The GPUs over time: allocated, or idle for some cause.
#include "cli/report/plot.h"

#include <math.h>
#include <string.h>

#include "base/util/numbers.h"
#include "cli/report/results.h"
#include "cli/report/scale.h"
#include "cli/summary/causes.h"

enum { BINS = 200, MAX_BANDS = 16, ALLOCATED = MAX_BANDS - 1, LONGEST_CAUSE = 40 };

struct bands {
    double span, capacity;
    double time;            // since when things have stood as in `gpus`
    double gpus[MAX_BANDS]; // by cause, and allocated
    double areas[MAX_BANDS][BINS], totals[MAX_BANDS];
};

enum { TIME, GPUS, IDLE };

// Adds the bands as they stand up to the row's time, and takes in its allocated GPUs.
static void begin_row(struct bands *bands, const char *const *cells)
{
    double time = fmin(fmax(cell_number(cells[TIME], 0), bands->time), bands->span);
    double width = bands->span / BINS;
    for (size_t bin = (size_t)(bands->time / width); bin < BINS && bands->time < time; bin++) {
        double span = fmax(fmin((double)(bin + 1) * width, time) - bands->time, 0);
        for (size_t band = 0; band < MAX_BANDS; band++) {
            bands->areas[band][bin] += span * bands->gpus[band];
            bands->totals[band] += span * bands->gpus[band];
        }
        bands->time += span;
    }
    bands->time = time;
    memset(bands->gpus, 0, sizeof bands->gpus);
    bands->gpus[ALLOCATED] = fmin(cell_number(cells[GPUS], 0), bands->capacity);
}

// The last cell is as in "full:4 queue:0.5".
static void take_idle_gpus(void *context, const char *const *cells)
{
    struct bands *bands = context;
    begin_row(bands, cells);
    for (const char *item = cells[IDLE], *colon; (colon = strchr(item, ':'));) {
        int length = (int)min_i64(colon - item, LONGEST_CAUSE);
        uint32_t cause = names_find(cause_names(), phrase_of("%.*s", length, item).text);
        if (cause != NO_INDEX)
            bands->gpus[cause] = fmin(cell_number(colon + 1, 0), bands->capacity);
        item = colon + strcspn(colon, " ");
        item += strspn(item, " ");
    }
}

// A stored result without the column `idle_gpus` has one cause for all that is idle.
static void take_idle_cause(void *context, const char *const *cells)
{
    struct bands *bands = context;
    begin_row(bands, cells);
    uint32_t cause = names_find(cause_names(), cells[IDLE]);
    if (cause != NO_INDEX)
        bands->gpus[cause] = bands->capacity - bands->gpus[ALLOCATED];
}

static void add_band(struct plot *plot, const struct bands *bands, size_t band, const char *title,
                     double *tops)
{
    plot_series(plot, title);
    plot_number(plot, phrase_of("shades[%zu]", plot->series).text,
                band == ALLOCATED ? 1 : (double)band + 2);
    double width = bands->span / BINS;
    for (size_t bin = 0; bin < BINS; bin++) {
        double bottom = tops[bin];
        tops[bin] += bands->areas[band][bin] / width;
        for (size_t edge = bin; edge <= bin + 1; edge++)
            fprintf(plot->data, "%.8g %.6g %.6g\n", (double)edge * width, bottom, tops[bin]);
    }
}

bool plot_idleness(struct gallery *gallery, double span, struct error *error)
{
    bool has_amounts = results_have_column(gallery->folder, "timeline.csv", "idle_gpus");
    const char *const columns[] = {
        [TIME] = "time", [GPUS] = "gpus", [IDLE] = has_amounts ? "idle_gpus" : "idle_cause"};
    struct bands *bands = arena_zeroed(&gallery->arena, 1, sizeof *bands);
    bands->span = span;
    bands->capacity = json_figure(gallery->summary, "cluster.gpus");
    if (!(bands->capacity > 0))
        return true;
    if (!results_read(gallery->folder, "timeline.csv", NAMES(columns),
                      has_amounts ? take_idle_gpus : take_idle_cause, bands, error))
        return false;
    struct plot *plot = plot_add(gallery, "idle", "bands", "Why GPUs were idle",
                                 "seconds, GPUs below the band, and with it");
    double tops[BINS] = {0};
    add_band(plot, bands, ALLOCATED, "Allocated", tops);
    // What stays white is idle for want of demand.
    for (size_t cause = 0; cause + 1 < cause_names().count && plot->series < PALETTE_SIZE; cause++)
        if (bands->totals[cause] > 0)
            add_band(plot, bands, cause, cause_words_at(cause)->label, tops);
    scale_set(plot, 'x', (struct scale){FIGURE_SECONDS, .high = span}, "Time");
    scale_set(plot, 'y', (struct scale){.high = bands->capacity, .is_whole = true}, "GPUs");
    plot_number(plot, "top", bands->capacity);
    const char *rule = "Each waiting job accounts for as many idle GPUs as it could use, under its "
                       "own cause. Where the plot is white, no waiting job could use them.";
    if (!has_amounts)
        rule = "Idle GPUs take the cause of the first waiting job that wants GPUs. Where the plot "
               "is white, none waited.";
    plot->caption = arena_format(&gallery->arena, "%s Each step is the mean over %s.", rule,
                                 human_duration(span / BINS).text);
    return true;
}
