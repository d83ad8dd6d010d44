// The plot of `pack`: the free GPUs, and those among them that are fragmented, as the cluster
// fills.
#include <math.h>

#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"
#include "cli/summary/words.h"

// Each is a share of the cluster's GPUs.
enum { COLUMN_OFFERED, COLUMN_ALLOCATED, COLUMN_FRAGMENTED };

// ranking.csv has this further column.
enum { COLUMN_RANK = COLUMN_FRAGMENTED + 1 };

static const char *const COLUMNS[] = {
    [COLUMN_OFFERED] = "offered",
    [COLUMN_ALLOCATED] = "allocated",
    [COLUMN_FRAGMENTED] = "fragmented",
    [COLUMN_RANK] = "rank",
};

struct packing_plot {
    struct plot *plot;
    double max_offered;
    double max_share;
    size_t rank; // of the value whose line is being drawn, from 1
};

static void add_point(struct packing_plot *packing, const char *const *cells, double share)
{
    double offered = cell_number(cells[COLUMN_OFFERED], 0);
    fprintf(packing->plot->data, "%.6g %.6g\n", offered, share);
    packing->max_offered = fmax(packing->max_offered, offered);
    packing->max_share = fmax(packing->max_share, share);
}

static void add_free_point(void *context, const char *const *cells)
{
    add_point(context, cells, 1 - cell_number(cells[COLUMN_ALLOCATED], 0));
}

static void add_fragmented_point(void *context, const char *const *cells)
{
    add_point(context, cells, cell_number(cells[COLUMN_FRAGMENTED], 0));
}

static void add_ranked_point(void *context, const char *const *cells)
{
    struct packing_plot *packing = context;
    if (cell_number(cells[COLUMN_RANK], 0) != (double)packing->rank)
        return;

    double offered = fmin(cell_number(cells[COLUMN_OFFERED], 0), 1);
    add_point(packing, cells, fmax(offered - cell_number(cells[COLUMN_ALLOCATED], 0), 0));
}

static bool plot_ranking(struct gallery *gallery, const json_t *values, struct error *error)
{
    struct plot *plot = plot_add(gallery, "ranking", "lines", "GPUs that are wanted but stay free",
                                 "share asked for, share of the GPUs");
    struct packing_plot packing = {.plot = plot};

    size_t count = json_array_size(values) < PALETTE_SIZE ? json_array_size(values) : PALETTE_SIZE;
    for (packing.rank = 1; packing.rank <= count; packing.rank++) {
        const json_t *value = json_object_get(json_array_get(values, packing.rank - 1), "value");
        plot_start_series(plot, plain_value_words(&gallery->arena, value));
        if (!result_csv_read(gallery->folder, "ranking.csv", NAMES(COLUMNS), add_ranked_point,
                             &packing, error))
            return false;
    }

    struct scale offered = {.unit = FIGURE_RATIO, .high = packing.max_offered};
    struct scale unused = {.unit = FIGURE_RATIO, .high = packing.max_share};
    scale_set(plot, 'x', offered, "GPUs asked for so far");
    scale_set(plot, 'y', unused, "Of all GPUs");
    plot->caption = "Lower is better. A line leaves zero where the first job is turned away. "
                    "This is the first replication.";
    return true;
}

bool plot_packing(struct gallery *gallery, struct error *error)
{
    const json_t *values = json_find(gallery->summary, "ranking.values");
    if (json_array_size(values) > 1)
        return plot_ranking(gallery, values, error);

    struct plot *plot = plot_add(gallery, "packing", "lines", "Free GPUs as the cluster fills",
                                 "share asked for, share of the GPUs");
    struct packing_plot packing = {.plot = plot};

    plot_start_series(plot, "Free");
    if (!result_csv_read(gallery->folder, "packing.csv", NAMES_OF(COLUMNS, COLUMN_RANK),
                         add_free_point, &packing, error))
        return false;

    plot_start_series(plot, "Of no use to a typical job");
    if (!result_csv_read(gallery->folder, "packing.csv", NAMES_OF(COLUMNS, COLUMN_RANK),
                         add_fragmented_point, &packing, error))
        return false;

    struct scale offered = {.unit = FIGURE_RATIO, .high = packing.max_offered};
    scale_set(plot, 'x', offered, "GPUs asked for so far");
    scale_set(plot, 'y', scale_of_shares(), "Of all GPUs");
    plot->caption = "Where the lines meet, the cluster is as full as this placement gets it. "
                    "This is the first replication.";
    return true;
}
