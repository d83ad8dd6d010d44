// The plot of how long a stress test's jobs took to start, beside the simulation of the same jobs.
#include "cli/report/plot.h"

#include <math.h>

#include "base/metrics/histogram.h"
#include "base/util/units.h"
#include "cli/report/results.h"
#include "cli/report/scale.h"

enum { POINTS = 200 };

static const char *const COLUMNS[] = {"wait", "simulated_wait"};

static void take_job(void *context, const char *const *cells)
{
    struct histogram *waits = context;
    for (size_t column = 0; column < LENGTH(COLUMNS); column++)
        if (*cells[column])
            histogram_add(&waits[column],
                          llround(fmin(cell_number(cells[column], 0), 1e9) * SECOND));
}

bool plot_starts(struct gallery *gallery, struct error *error)
{
    struct histogram *waits = arena_zeroed(&gallery->arena, LENGTH(COLUMNS), sizeof *waits);
    if (!results_read(gallery->folder, "jobs.csv", NAMES(COLUMNS), take_job, waits, error))
        return false;
    if (waits[0].count == 0)
        return true;
    struct plot *plot = plot_add(gallery, "starts", "lines", "Time to running",
                                 "seconds, share of jobs that took no longer");
    struct scale scale =
        scale_of_durations(histogram_quantile(&waits[0], 0.25),
                           in_seconds(max_i64(waits[0].greatest, waits[1].greatest)));
    for (size_t column = 0; column < LENGTH(COLUMNS) && waits[column].count > 0; column++) {
        plot_series(plot, column ? "Simulated" : waits[1].count > 0 ? "Observed" : "");
        for (int point = 0; point <= POINTS; point++)
            fprintf(plot->data, "%.6g %.4f\n",
                    histogram_quantile(&waits[column], (double)point / POINTS),
                    (double)point / POINTS);
        fprintf(plot->data, "%.6g 1\n", scale.high);
    }
    scale_set(plot, 'x', scale,
              scale.knee > 0 ? "From the planned submit (logarithmic)" : "From the planned submit");
    scale_set(plot, 'y', (struct scale){FIGURE_SHARE, .high = 1.02}, "Jobs that took no longer");
    plot->caption = waits[1].count > 0
                        ? "The simulation has the scenario's cluster, policy and head. A job that "
                          "never started counts with its wait so far."
                        : "A job that never started counts with its wait so far.";
    return true;
}
