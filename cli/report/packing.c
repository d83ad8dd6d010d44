// The plot of `pack`: the free GPUs, and those among them that are fragmented, as the cluster
// fills.
#include <math.h>

#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"

// Each is a share of the cluster's GPUs.
enum { COLUMN_OFFERED, COLUMN_ALLOCATED, COLUMN_FRAGMENTED };

static const char *const COLUMNS[] = {
    [COLUMN_OFFERED] = "offered",
    [COLUMN_ALLOCATED] = "allocated",
    [COLUMN_FRAGMENTED] = "fragmented",
};

struct packing_plot {
    struct plot *plot;
    double max_offered;
};

static void add_point(struct packing_plot *packing, const char *const *cells, double share)
{
    double offered = cell_number(cells[COLUMN_OFFERED], 0);
    fprintf(packing->plot->data, "%.6g %.6g\n", offered, share);
    packing->max_offered = fmax(packing->max_offered, offered);
}

static void add_free_point(void *context, const char *const *cells)
{
    add_point(context, cells, 1 - cell_number(cells[COLUMN_ALLOCATED], 0));
}

static void add_fragmented_point(void *context, const char *const *cells)
{
    add_point(context, cells, cell_number(cells[COLUMN_FRAGMENTED], 0));
}

bool plot_packing(struct gallery *gallery, struct error *error)
{
    struct plot *plot = plot_add(gallery, "packing", "lines", "Free GPUs as the cluster fills",
                                 "share asked for, share of the GPUs");
    struct packing_plot packing = {.plot = plot};

    plot_start_series(plot, "Free");
    if (!result_csv_read(gallery->folder, "packing.csv", NAMES(COLUMNS), add_free_point, &packing,
                         error))
        return false;

    plot_start_series(plot, "Of no use to a typical job");
    if (!result_csv_read(gallery->folder, "packing.csv", NAMES(COLUMNS), add_fragmented_point,
                         &packing, error))
        return false;

    struct scale offered = {.unit = FIGURE_RATIO, .high = packing.max_offered};
    scale_set(plot, 'x', offered, "GPUs asked for so far");
    scale_set(plot, 'y', scale_of_shares(), "Of all GPUs");
    plot->caption = "Where the lines meet, the cluster is as full as this placement gets it. "
                    "This is the first replication.";
    return true;
}
