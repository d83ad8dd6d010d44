// The plots of what each user held, and of how long each user's jobs waited, over time.
#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "base/metrics/figure.h"
#include "base/util/numbers.h"
#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"
#include "cli/summary/facts.h"
#include "cli/summary/words.h"

// users.csv has a row for each user and interval of time. One user's rows follow one another.
enum { COLUMN_USER, COLUMN_FROM, COLUMN_TO, COLUMN_HELD, COLUMN_MEAN_WAIT };

static const char *const COLUMNS[] = {
    [COLUMN_USER] = "user", [COLUMN_FROM] = "from",           [COLUMN_TO] = "to",
    [COLUMN_HELD] = "held", [COLUMN_MEAN_WAIT] = "mean_wait",
};

struct user_plots {
    struct arena *arena;
    double capacity; // the cluster's GPUs, or its CPUs
    struct plot *held;
    struct plot *waits;
    const char *user; // whose series is being written; NULL before the first
    double end_time;
    double max_held;
    double max_wait;
};

static void on_interval(void *context, const char *const *cells)
{
    struct user_plots *plots = context;
    const char *user = csv_unguard(cells[COLUMN_USER]);
    if (!plots->user || strcmp(plots->user, user) != 0) {
        if (plots->held->series_count == PALETTE_SIZE)
            return;
        plots->user = arena_text(plots->arena, user);
        plot_start_owned_series(plots->held, plots->user);
        plot_start_owned_series(plots->waits, plots->user);
    }

    double from = cell_number(cells[COLUMN_FROM], 0);
    double to = cell_number(cells[COLUMN_TO], 0);
    double middle = (from + to) / 2;
    plots->end_time = fmax(plots->end_time, to);

    double held = ratio(cell_number(cells[COLUMN_HELD], 0), plots->capacity);
    fprintf(plots->held->data, "%.8g %.6g\n", middle, held);
    plots->max_held = fmax(plots->max_held, held);

    // There is no mean wait for an interval in which the user submitted nothing.
    double wait = cell_number(cells[COLUMN_MEAN_WAIT], NAN);
    if (!isnan(wait)) {
        fprintf(plots->waits->data, "%.8g %.6g\n", middle, wait);
        plots->max_wait = fmax(plots->max_wait, wait);
    }
}

// A share of a cluster that scales would be of a size that it may never have had.
static void set_held_axis(const struct user_plots *plots, const json_t *summary, bool counts_gpus)
{
    if (summary_scales(summary))
        scale_set(plots->held, 'y', scale_of_counts(fmax(plots->max_held, 1)),
                  counts_gpus ? "GPUs" : "CPUs");
    else
        scale_set(plots->held, 'y', scale_of_shares(), counts_gpus ? "Of all GPUs" : "Of all CPUs");
}

bool plot_users(struct gallery *gallery, struct error *error)
{
    bool counts_gpus = strcmp(main_resource(gallery->summary), "gpu") == 0;
    const char *capacity_figure = counts_gpus ? "cluster.bookable_gpus" : "cluster.cpus";
    struct user_plots plots = {
        .arena = &gallery->arena,
        .capacity = figure_get(gallery->summary, capacity_figure),
    };
    const char *columns = "seconds, share of the cluster";
    if (summary_scales(gallery->summary)) {
        plots.capacity = 1;
        columns = "seconds, amount";
    }
    plots.held = plot_add(gallery, "shares", "lines", "What each user held", columns);
    plots.waits = plot_add(gallery, "user-waits", "lines", "How long each user waited",
                           "seconds, mean wait of the jobs submitted then");
    if (!result_csv_read(gallery->folder, "users.csv", NAMES(COLUMNS), on_interval, &plots, error))
        return false;

    double span = fmax(plots.end_time, 1);
    scale_set_time(plots.held, gallery->summary, span);
    set_held_axis(&plots, gallery->summary, counts_gpus);
    plots.held->caption = "Each point is the mean over a sixtieth of the run. "
                          "The six heaviest users have lines of their own.";

    scale_set_time(plots.waits, gallery->summary, span);
    scale_set(plots.waits, 'y', scale_of_waits(plots.max_wait), "Mean wait, by time of submit");
    plot_set_number(plots.waits, "dotted", 1);
    plots.waits->caption = "A wait lasts until the job's first start.";
    if (gallery_has_replications(gallery))
        plots.waits->caption = arena_format(
            &gallery->arena, "%s Both plots are of the first replication.", plots.waits->caption);
    return true;
}
