// The plot of how many nodes were down, over time. It shows the peak in each bin of time, because a
// mean would hide short outages.
#include <math.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "base/util/format.h"
#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"
#include "cli/summary/facts.h"

enum { BINS = 300 };

// outages.csv has a row for each time that a node goes down or comes up, in order of time.
enum { COLUMN_TIME, COLUMN_STATE };

static const char *const COLUMNS[] = {[COLUMN_TIME] = "time", [COLUMN_STATE] = "state"};

struct outage_bins {
    double span;       // in seconds
    double nodes_down; // after the last row read
    size_t started;    // the number of bins that have a peak so far
    double peaks[BINS];
};

// A bin's peak starts at the number of nodes that are down as it begins.
static void start_bins(struct outage_bins *bins, size_t count)
{
    for (; bins->started < count; bins->started++)
        bins->peaks[bins->started] = bins->nodes_down;
}

static void on_state_change(void *context, const char *const *cells)
{
    struct outage_bins *bins = context;
    double position = cell_number(cells[COLUMN_TIME], 0) / bins->span * BINS;
    if (position >= BINS)
        return;
    size_t bin = (size_t)position;
    start_bins(bins, bin + 1);

    if (strcmp(cells[COLUMN_STATE], "down") == 0)
        bins->nodes_down++;
    else
        bins->nodes_down--;
    bins->peaks[bin] = fmax(bins->peaks[bin], bins->nodes_down);
}

bool plot_outages(struct gallery *gallery, double span, struct error *error)
{
    bool had_outages = figure_get(gallery->summary, "interruptions.nodes_down") > 0;
    if (!had_outages)
        return true;

    struct outage_bins bins = {.span = span};
    if (!result_csv_read(gallery->folder, "outages.csv", NAMES(COLUMNS), on_state_change, &bins,
                         error))
        return false;

    // A node that fails in a pool that scales is removed, and so is never down.
    if (bins.started == 0 && summary_scales(gallery->summary))
        return true;
    start_bins(&bins, BINS);

    struct plot *plot =
        plot_add(gallery, "down", "lines", "Nodes that were down", "seconds, nodes");
    plot_start_series(plot, "");
    double max_down = 1;
    for (int bin = 0; bin < BINS; bin++) {
        plot_count_step(plot, span * bin / BINS, span * (bin + 1) / BINS, bins.peaks[bin]);
        max_down = fmax(max_down, bins.peaks[bin]);
    }

    scale_set_time(plot, gallery->summary, span);
    scale_set(plot, 'y', scale_of_counts(max_down + 1), "Nodes");
    plot->caption = arena_format(&gallery->arena, "The most at once in each %s.",
                                 human_duration(span / BINS).text);
    return true;
}
