// The GPUs over time: allocated, or idle for some cause.
#include "report/plot.h"

#include <math.h>

#include "report/results.h"
#include "report/scale.h"
#include "views/causes.h"

enum { BINS = 200, MOST_BANDS = 16, ALLOCATED = MOST_BANDS - 1 };

struct bands {
    double span, capacity;
    double time, allocated; // since when, and as things stand
    size_t cause;
    double areas[MOST_BANDS][BINS], totals[MOST_BANDS];
};

static void take_moment(void *context, const char *const *cells)
{
    struct bands *bands = context;
    double time = fmin(fmax(cell_number(cells[0], 0), bands->time), bands->span);
    double width = bands->span / BINS;
    for (size_t bin = (size_t)(bands->time / width); bin < BINS && bands->time < time; bin++) {
        double span = fmax(fmin((double)(bin + 1) * width, time) - bands->time, 0);
        bands->areas[ALLOCATED][bin] += span * bands->allocated;
        bands->areas[bands->cause][bin] += span * (bands->capacity - bands->allocated);
        bands->totals[bands->cause] += span * (bands->capacity - bands->allocated);
        bands->time += span;
    }
    uint32_t cause = names_find(cause_names(), cells[2]);
    bands->time = time;
    bands->allocated = fmin(cell_number(cells[1], 0), bands->capacity);
    bands->cause = cause == NO_INDEX ? cause_names().count - 1 : cause;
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
    static const char *const COLUMNS[] = {"time", "gpus", "idle_cause"};
    struct bands *bands = arena_zeroed(&gallery->arena, 1, sizeof *bands);
    bands->span = span;
    bands->capacity = json_figure(gallery->summary, "cluster.gpus");
    if (!(bands->capacity > 0))
        return true;
    if (!results_read(gallery->folder, "timeline.csv", NAMES(COLUMNS), take_moment, bands, error))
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
    plot->caption =
        arena_format(&gallery->arena,
                     "Idle GPUs take the cause of the first waiting job that wants GPUs. Where the "
                     "plot is white, none waited. Each step is the mean over %s.",
                     human_duration(span / BINS).text);
    return true;
}
