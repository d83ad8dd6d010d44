// The plot of the GPUs over time, as stacked bands: one for those that were allocated, and one for
// each cause of idleness. Each row of timeline.csv gives numbers of GPUs that hold until the next
// row, and these are integrated over bins of equal width.
#include <math.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "cli/report/bands.h"
#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"
#include "cli/summary/causes.h"

enum {
    MAX_CAUSE_LENGTH = 40,

    // A cause's band has its index in cause_names(). The last is not stacked, but drawn as a line.
    BAND_ALLOCATED = MAX_BANDS - 2,
    BAND_CAPACITY = MAX_BANDS - 1,

    // Indices into the array `fills` in bands.gp.
    FILL_ALLOCATED = 1,
    FILL_FIRST_CAUSE = 2,
};

enum { COLUMN_TIME, COLUMN_GPUS, COLUMN_IDLE, COLUMN_CAPACITY };

struct gpu_bands {
    struct bands bands;
    double capacity; // the cluster's GPUs, with each pool at its largest
    bool scales;     // the timeline then has the GPUs that were paid for
};

// Moves on to the row's time and sets its allocated GPUs. The caller then sets the idle ones.
static void begin_row(struct gpu_bands *gpus, const char *const *cells)
{
    struct bands *bands = &gpus->bands;
    bands_advance(bands, cell_number(cells[COLUMN_TIME], 0));

    memset(bands->amounts, 0, sizeof bands->amounts);
    bands->amounts[BAND_ALLOCATED] = fmin(cell_number(cells[COLUMN_GPUS], 0), gpus->capacity);
    if (gpus->scales)
        bands->amounts[BAND_CAPACITY] = cell_number(cells[COLUMN_CAPACITY], 0);
}

// The column `idle_gpus` lists the GPUs of each cause, as in "full:4 queue:0.5".
static void on_row_with_amounts(void *context, const char *const *cells)
{
    struct gpu_bands *gpus = context;
    begin_row(gpus, cells);

    const char *item = cells[COLUMN_IDLE];
    while (true) {
        const char *colon = strchr(item, ':');
        if (!colon)
            break;

        int name_length = (int)min_i64(colon - item, MAX_CAUSE_LENGTH);
        uint32_t cause = names_find(cause_names(), phrase_of("%.*s", name_length, item).text);
        if (cause != NO_INDEX)
            gpus->bands.amounts[cause] = fmin(cell_number(colon + 1, 0), gpus->capacity);

        item = colon + strcspn(colon, " ");
        item += strspn(item, " ");
    }
}

// A stored result may have the column `idle_cause` instead, with one cause for all the idle GPUs.
static void on_row_with_one_cause(void *context, const char *const *cells)
{
    struct gpu_bands *gpus = context;
    begin_row(gpus, cells);

    uint32_t cause = names_find(cause_names(), cells[COLUMN_IDLE]);
    if (cause != NO_INDEX)
        gpus->bands.amounts[cause] = gpus->capacity - gpus->bands.amounts[BAND_ALLOCATED];
}

// A plot has room for only so many bands. If there are more causes, the smallest are moved together
// into the band of `no_demand`, which is not drawn otherwise.
static void merge_smallest_causes(struct bands *bands, size_t merged)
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

        for (size_t bin = 0; bin < BAND_BINS; bin++)
            bands->integrals[merged][bin] += bands->integrals[smallest][bin];
        bands->totals[merged] += bands->totals[smallest];
        bands->totals[smallest] = 0;
    }
}

// Draws the GPUs that were paid for as a line, and fits the axis to it.
static void show_changing_capacity(struct plot *plot, const struct bands *bands)
{
    double means[BAND_BINS];
    double highest = 1;
    for (size_t bin = 0; bin < BAND_BINS; bin++) {
        means[bin] = bands->integrals[BAND_CAPACITY][bin] / (bands->span / BAND_BINS);
        highest = fmax(highest, means[bin]);
    }
    bands_add_line(plot, bands, means, "Paid for");
    scale_set(plot, 'y', scale_of_counts(highest), "GPUs");
}

static void show_fixed_capacity(struct plot *plot, double capacity)
{
    struct scale gpus = {.unit = FIGURE_NUMBER, .high = capacity, .is_whole = true};
    scale_set(plot, 'y', gpus, "GPUs");
    plot_set_number(plot, "top", capacity);
}

static void add_plot(struct gallery *gallery, struct gpu_bands *gpus, bool has_amounts)
{
    struct bands *bands = &gpus->bands;
    struct plot *plot = plot_add(gallery, "idle", "bands", "Why GPUs were idle",
                                 "seconds, GPUs; around the outline of each band");
    bands_stack(plot, bands, BAND_ALLOCATED, "Allocated", FILL_ALLOCATED);

    // The last cause, no demand, gets no band. It is what stays white.
    size_t no_demand = cause_names().count - 1;
    merge_smallest_causes(bands, no_demand);
    for (size_t cause = 0; cause < no_demand; cause++)
        if (bands->totals[cause] > 0)
            bands_stack(plot, bands, cause, cause_words_at(cause)->label, FILL_FIRST_CAUSE + cause);
    if (bands->totals[no_demand] > 0)
        bands_stack(plot, bands, no_demand, "Other causes", FILL_FIRST_CAUSE + no_demand);

    scale_set_time(plot, gallery->summary, bands->span);
    if (gpus->scales)
        show_changing_capacity(plot, bands);
    else
        show_fixed_capacity(plot, gpus->capacity);

    const char *rule =
        "Each waiting job accounts for as many idle GPUs as it could use, under its "
        "own cause. Where it is white below the line, no waiting job could use them.";
    if (!has_amounts)
        rule = "Idle GPUs take the cause of the first waiting job that wants GPUs. Where the plot "
               "is white, none waited.";
    plot->caption = arena_format(&gallery->arena, "%s Each step is the mean over %s.", rule,
                                 human_duration(bands->span / BAND_BINS).text);
}

bool plot_idleness(struct gallery *gallery, double span, struct error *error)
{
    INVARIANT(cause_names().count <= BAND_ALLOCATED);
    double capacity = figure_get(gallery->summary, "cluster.gpus");
    bool has_gpus = capacity > 0;
    if (!has_gpus)
        return true;

    struct gpu_bands *gpus = arena_zeroed(&gallery->arena, 1, sizeof *gpus);
    gpus->bands.span = span;
    gpus->capacity = capacity;
    gpus->scales = result_csv_has_column(gallery->folder, "timeline.csv", "capacity_gpus");

    bool has_amounts = result_csv_has_column(gallery->folder, "timeline.csv", "idle_gpus");
    const char *const columns[] = {
        [COLUMN_TIME] = "time",
        [COLUMN_GPUS] = "gpus",
        [COLUMN_IDLE] = has_amounts ? "idle_gpus" : "idle_cause",
        [COLUMN_CAPACITY] = "capacity_gpus",
    };
    size_t column_count = gpus->scales ? LENGTH(columns) : COLUMN_CAPACITY;
    row_function *on_row = has_amounts ? on_row_with_amounts : on_row_with_one_cause;
    if (!result_csv_read(gallery->folder, "timeline.csv", NAMES_OF(columns, column_count), on_row,
                         gpus, error))
        return false;

    add_plot(gallery, gpus, has_amounts);
    return true;
}
