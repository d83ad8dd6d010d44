// The plot of `pack`.
#include "cli/report/plot.h"

#include <math.h>

#include "cli/report/results.h"
#include "cli/report/scale.h"

static const char *const COLUMNS[] = {"offered", "allocated", "fragmented"};

struct line {
    struct plot *plot;
    bool is_of_fragments;
    double highest;
};

static void take_point(void *context, const char *const *cells)
{
    struct line *line = context;
    double offered = cell_number(cells[0], 0);
    double share = line->is_of_fragments ? cell_number(cells[2], 0) : 1 - cell_number(cells[1], 0);
    fprintf(line->plot->data, "%.6g %.6g\n", offered, share);
    line->highest = fmax(line->highest, offered);
}

bool plots_of_pack(struct gallery *gallery, struct error *error)
{
    struct line line = {plot_add(gallery, "packing", "lines", "Free GPUs as the cluster fills",
                                 "share asked for, share of the GPUs"),
                        .highest = 0};
    for (int series = 0; series < 2; series++) {
        line.is_of_fragments = series;
        plot_series(line.plot, series ? "Of no use to a typical job" : "Free");
        if (!results_read(gallery->folder, "packing.csv", NAMES(COLUMNS), take_point, &line, error))
            return false;
    }
    scale_set(line.plot, 'x', (struct scale){FIGURE_SHARE, .high = line.highest},
              "GPUs asked for so far");
    scale_set(line.plot, 'y', (struct scale){FIGURE_SHARE, .high = 1.02}, "Of all GPUs");
    line.plot->caption = "Where the lines meet, the cluster is as full as this placement gets it. "
                         "This is the first replication.";
    return true;
}
