// The plot of the GPUs over time, as stacked bands: one for those that were allocated, and one for
// each cause of idleness. Each row of timeline.csv gives numbers of GPUs that hold until the next
// row, and these are integrated over bins of equal width.
#include <math.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"
#include "cli/summary/causes.h"

enum {
    BINS = 200,
    MAX_CAUSE_LENGTH = 40,

    // A cause's band has its index in cause_names(). The allocated GPUs have the last band.
    MAX_BANDS = 16,
    BAND_ALLOCATED = MAX_BANDS - 1,

    // Indices into the array `fills` in bands.gp.
    FILL_ALLOCATED = 1,
    FILL_FIRST_CAUSE = 2,
};

enum { COLUMN_TIME, COLUMN_GPUS, COLUMN_IDLE };

struct gpu_bands {
    double span;     // in seconds
    double capacity; // the cluster's GPUs

    double time;            // of the last row read; the integrals are complete up to it
    double gpus[MAX_BANDS]; // from that time on

    // In GPU-seconds.
    double integrals[MAX_BANDS][BINS];
    double totals[MAX_BANDS];
};

static void integrate_until(struct gpu_bands *bands, double time)
{
    double bin_width = bands->span / BINS;
    for (size_t bin = (size_t)(bands->time / bin_width); bin < BINS && bands->time < time; bin++) {
        double end = fmin((double)(bin + 1) * bin_width, time);
        double duration = fmax(end - bands->time, 0);
        for (size_t band = 0; band < MAX_BANDS; band++) {
            bands->integrals[band][bin] += duration * bands->gpus[band];
            bands->totals[band] += duration * bands->gpus[band];
        }
        bands->time += duration;
    }
    bands->time = time;
}

// Moves on to the row's time and sets its allocated GPUs. The caller then sets the idle ones.
static void begin_row(struct gpu_bands *bands, const char *const *cells)
{
    double time = cell_number(cells[COLUMN_TIME], 0);
    integrate_until(bands, fmin(fmax(time, bands->time), bands->span));

    memset(bands->gpus, 0, sizeof bands->gpus);
    bands->gpus[BAND_ALLOCATED] = fmin(cell_number(cells[COLUMN_GPUS], 0), bands->capacity);
}

// The column `idle_gpus` lists the GPUs of each cause, as in "full:4 queue:0.5".
static void on_row_with_amounts(void *context, const char *const *cells)
{
    struct gpu_bands *bands = context;
    begin_row(bands, cells);

    const char *item = cells[COLUMN_IDLE];
    while (true) {
        const char *colon = strchr(item, ':');
        if (!colon)
            break;

        int name_length = (int)min_i64(colon - item, MAX_CAUSE_LENGTH);
        uint32_t cause = names_find(cause_names(), phrase_of("%.*s", name_length, item).text);
        if (cause != NO_INDEX)
            bands->gpus[cause] = fmin(cell_number(colon + 1, 0), bands->capacity);

        item = colon + strcspn(colon, " ");
        item += strspn(item, " ");
    }
}

// A stored result may have the column `idle_cause` instead, with one cause for all the idle GPUs.
static void on_row_with_one_cause(void *context, const char *const *cells)
{
    struct gpu_bands *bands = context;
    begin_row(bands, cells);

    uint32_t cause = names_find(cause_names(), cells[COLUMN_IDLE]);
    if (cause != NO_INDEX)
        bands->gpus[cause] = bands->capacity - bands->gpus[BAND_ALLOCATED];
}

// `tops` holds the height of the stack in each bin, and is raised by this band. The data is the
// band's outline, back along its bottom and then on along its top. A band in many pieces would take
// megabytes in a PDF, which stores the hatching anew for each.
static void stack_band(struct plot *plot, const struct gpu_bands *bands, size_t band,
                       const char *title, double *tops)
{
    plot_start_series(plot, title);
    size_t fill = band == BAND_ALLOCATED ? FILL_ALLOCATED : FILL_FIRST_CAUSE + band;
    plot_set_number(plot, phrase_of("shades[%zu]", plot->series_count).text, (double)fill);

    double bin_width = bands->span / BINS;
    for (size_t bin = BINS; bin-- > 0;) {
        fprintf(plot->data, "%.8g %.6g\n", (double)(bin + 1) * bin_width, tops[bin]);
        fprintf(plot->data, "%.8g %.6g\n", (double)bin * bin_width, tops[bin]);
    }

    for (size_t bin = 0; bin < BINS; bin++) {
        tops[bin] += bands->integrals[band][bin] / bin_width;
        fprintf(plot->data, "%.8g %.6g\n", (double)bin * bin_width, tops[bin]);
        fprintf(plot->data, "%.8g %.6g\n", (double)(bin + 1) * bin_width, tops[bin]);
    }
}

// A plot has room for only so many bands. If there are more causes, the smallest are moved together
// into the band of `no_demand`, which is not drawn otherwise.
static void merge_smallest_causes(struct gpu_bands *bands, size_t merged)
{
    memset(bands->integrals[merged], 0, sizeof bands->integrals[merged]);
    bands->totals[merged] = 0;

    while (true) {
        size_t band_count = bands->totals[merged] > 0 ? 2 : 1;
        size_t smallest = merged;
        for (size_t cause = 0; cause < merged; cause++) {
            if (bands->totals[cause] <= 0)
                continue;
            band_count++;
            if (smallest == merged || bands->totals[cause] < bands->totals[smallest])
                smallest = cause;
        }
        if (band_count <= PALETTE_SIZE)
            return;

        for (size_t bin = 0; bin < BINS; bin++)
            bands->integrals[merged][bin] += bands->integrals[smallest][bin];
        bands->totals[merged] += bands->totals[smallest];
        bands->totals[smallest] = 0;
    }
}

static void add_plot(struct gallery *gallery, struct gpu_bands *bands, bool has_amounts)
{
    struct plot *plot = plot_add(gallery, "idle", "bands", "Why GPUs were idle",
                                 "seconds, GPUs; around the outline of each band");
    double tops[BINS] = {0};
    stack_band(plot, bands, BAND_ALLOCATED, "Allocated", tops);

    // The last cause, no demand, gets no band. It is what stays white.
    size_t no_demand = cause_names().count - 1;
    merge_smallest_causes(bands, no_demand);
    for (size_t cause = 0; cause < no_demand; cause++)
        if (bands->totals[cause] > 0)
            stack_band(plot, bands, cause, cause_words_at(cause)->label, tops);
    if (bands->totals[no_demand] > 0)
        stack_band(plot, bands, no_demand, "Other causes", tops);

    struct scale gpus = {.unit = FIGURE_NUMBER, .high = bands->capacity, .is_whole = true};
    scale_set_time(plot, gallery->summary, bands->span);
    scale_set(plot, 'y', gpus, "GPUs");
    plot_set_number(plot, "top", bands->capacity);

    const char *rule = "Each waiting job accounts for as many idle GPUs as it could use, under its "
                       "own cause. Where the plot is white, no waiting job could use them.";
    if (!has_amounts)
        rule = "Idle GPUs take the cause of the first waiting job that wants GPUs. Where the plot "
               "is white, none waited.";
    plot->caption = arena_format(&gallery->arena, "%s Each step is the mean over %s.", rule,
                                 human_duration(bands->span / BINS).text);
}

bool plot_idleness(struct gallery *gallery, double span, struct error *error)
{
    INVARIANT(cause_names().count <= BAND_ALLOCATED);
    double capacity = figure_get(gallery->summary, "cluster.gpus");
    bool has_gpus = capacity > 0;
    if (!has_gpus)
        return true;

    struct gpu_bands *bands = arena_zeroed(&gallery->arena, 1, sizeof *bands);
    bands->span = span;
    bands->capacity = capacity;

    bool has_amounts = result_csv_has_column(gallery->folder, "timeline.csv", "idle_gpus");
    const char *const columns[] = {
        [COLUMN_TIME] = "time",
        [COLUMN_GPUS] = "gpus",
        [COLUMN_IDLE] = has_amounts ? "idle_gpus" : "idle_cause",
    };
    row_function *on_row = has_amounts ? on_row_with_amounts : on_row_with_one_cause;
    if (!result_csv_read(gallery->folder, "timeline.csv", NAMES(columns), on_row, bands, error))
        return false;

    add_plot(gallery, bands, has_amounts);
    return true;
}
