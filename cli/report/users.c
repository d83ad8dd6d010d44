// What each user held, and how long their jobs waited, over time.
#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "base/util/numbers.h"
#include "cli/report/plot.h"
#include "cli/report/results.h"
#include "cli/report/scale.h"
#include "cli/summary/words.h"

enum { HELD, WAIT, PLOTS };

struct lines {
    struct gallery *gallery;
    struct plot *plots[PLOTS];
    const char *user;
    double capacity, end, highest[PLOTS];
};

static void take_stretch(void *context, const char *const *cells)
{
    struct lines *lines = context;
    if (!lines->user || strcmp(lines->user, csv_unguard(cells[0])) != 0) {
        if (lines->plots[HELD]->series == PALETTE_SIZE)
            return;
        lines->user = arena_text(&lines->gallery->arena, csv_unguard(cells[0]));
        for (size_t plot = 0; plot < PLOTS; plot++)
            plot_series_of(lines->plots[plot], lines->user);
    }
    lines->end = fmax(lines->end, cell_number(cells[2], 0));
    const double values[PLOTS] = {ratio(cell_number(cells[3], 0), lines->capacity),
                                  cell_number(cells[4], -1)};
    for (size_t plot = 0; plot < PLOTS; plot++) {
        lines->highest[plot] = fmax(lines->highest[plot], values[plot]);
        if (values[plot] >= 0)
            fprintf(lines->plots[plot]->data, "%.8g %.6g\n",
                    (cell_number(cells[1], 0) + cell_number(cells[2], 0)) / 2, values[plot]);
    }
}

bool plot_users(struct gallery *gallery, struct error *error)
{
    static const char *const COLUMNS[] = {"user", "from", "to", "held", "mean_wait"};
    bool by_gpus = strcmp(main_resource(gallery->summary), "gpu") == 0;
    struct lines lines = {
        gallery,
        {plot_add(gallery, "shares", "lines", "What each user held",
                  "seconds, share of the cluster"),
         plot_add(gallery, "user-waits", "lines", "How long each user waited",
                  "seconds, mean wait of the jobs submitted then")},
        .capacity =
            json_figure(gallery->summary, by_gpus ? "cluster.bookable_gpus" : "cluster.cpus")};
    if (!results_read(gallery->folder, "users.csv", NAMES(COLUMNS), take_stretch, &lines, error))
        return false;
    struct scale time = {FIGURE_SECONDS, .high = fmax(lines.end, 1)};
    scale_set(lines.plots[HELD], 'x', time, "Time");
    scale_set(lines.plots[HELD], 'y', (struct scale){FIGURE_SHARE, .high = 1.02},
              by_gpus ? "Of all GPUs" : "Of all CPUs");
    scale_set(lines.plots[WAIT], 'x', time, "Submitted at");
    scale_set(lines.plots[WAIT], 'y',
              (struct scale){FIGURE_SECONDS,
                             .high = lines.highest[WAIT] > 0 ? 1.1 * lines.highest[WAIT] : 60},
              "Mean wait");
    plot_number(lines.plots[WAIT], "dotted", 1);
    lines.plots[HELD]->caption = "Each point is the mean over a sixtieth of the run. The six "
                                 "heaviest users have lines of their own.";
    lines.plots[WAIT]->caption =
        json_figure(gallery->summary, "replications") > 1
            ? "A wait lasts until the job's first start. Both plots are of the first replication."
            : "A wait lasts until the job's first start.";
    return true;
}
