// How many nodes were down, over time.
#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "cli/report/plot.h"
#include "cli/report/results.h"
#include "cli/report/scale.h"

enum { BINS = 300 };

struct downtime_bins {
    double span, down;
    size_t filled;
    double peaks[BINS];
};

static void fill_to(struct downtime_bins *bins, size_t count)
{
    while (bins->filled < count)
        bins->peaks[bins->filled++] = bins->down;
}

static void take_change(void *context, const char *const *cells)
{
    struct downtime_bins *bins = context;
    double place = fmax(cell_number(cells[0], 0), 0) / bins->span * BINS;
    if (place >= BINS)
        return;
    fill_to(bins, (size_t)place + 1);
    bins->down += strcmp(cells[1], "down") == 0 ? 1 : -1;
    bins->peaks[(size_t)place] = fmax(bins->peaks[(size_t)place], bins->down);
}

bool plot_outages(struct gallery *gallery, double span, struct error *error)
{
    static const char *const COLUMNS[] = {"time", "state"};
    struct downtime_bins bins = {.span = span};
    if (!(json_figure(gallery->summary, "interruptions.nodes_down") > 0))
        return true;
    if (!results_read(gallery->folder, "outages.csv", NAMES(COLUMNS), take_change, &bins, error))
        return false;
    fill_to(&bins, BINS);
    struct plot *plot =
        plot_add(gallery, "down", "lines", "Nodes that were down", "seconds, nodes");
    plot_series(plot, "");
    double highest = 1;
    for (int bin = 0; bin < BINS; bin++) {
        for (int edge = bin; edge <= bin + 1; edge++)
            fprintf(plot->data, "%.8g %.0f\n", span * edge / BINS, bins.peaks[bin]);
        highest = fmax(highest, bins.peaks[bin]);
    }
    scale_set(plot, 'x', (struct scale){FIGURE_SECONDS, .high = span}, "Time");
    scale_set(plot, 'y', (struct scale){.high = highest + 1, .is_whole = true, .rounds_up = true},
              "Nodes");
    plot->caption = arena_format(&gallery->arena, "The most at once in each %s.",
                                 human_duration(span / BINS).text);
    return true;
}
