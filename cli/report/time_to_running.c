// The plot of the cumulative distribution of how long a stress test's jobs took to start, beside
// that of a simulation of the same jobs.
#include "base/metrics/histogram.h"
#include "base/util/units.h"
#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"

enum { QUANTILE_STEPS = 200 };

enum { COLUMN_OBSERVED, COLUMN_SIMULATED };

static const char *const COLUMNS[] = {
    [COLUMN_OBSERVED] = "wait",
    [COLUMN_SIMULATED] = "simulated_wait",
};

struct start_waits {
    struct histogram observed;
    struct histogram simulated; // empty if the test had no simulation
};

static void add_wait(struct histogram *waits, const char *cell)
{
    if (cell[0] != '\0')
        histogram_add(waits, cell_duration(cell));
}

static void on_job(void *context, const char *const *cells)
{
    struct start_waits *waits = context;
    add_wait(&waits->observed, cells[COLUMN_OBSERVED]);
    add_wait(&waits->simulated, cells[COLUMN_SIMULATED]);
}

static void add_distribution(struct plot *plot, const char *title, const struct histogram *waits,
                             double axis_end)
{
    plot_start_series(plot, title);
    for (int step = 0; step <= QUANTILE_STEPS; step++) {
        double share = (double)step / QUANTILE_STEPS;
        fprintf(plot->data, "%.6g %.4f\n", histogram_quantile(waits, share), share);
    }
    fprintf(plot->data, "%.6g 1\n", axis_end);
}

static void add_plot(struct gallery *gallery, const struct start_waits *waits)
{
    struct plot *plot = plot_add(gallery, "starts", "lines", "Time to running",
                                 "seconds, share of jobs that took no longer");
    double first_quartile = histogram_quantile(&waits->observed, 0.25);
    double longest = in_seconds(max_i64(waits->observed.max, waits->simulated.max));
    struct scale scale = scale_of_durations(first_quartile, longest);

    plot->caption = "A job that never started counts with its wait so far.";
    if (waits->simulated.count > 0) {
        add_distribution(plot, "Observed", &waits->observed, scale.high);
        add_distribution(plot, "Simulated", &waits->simulated, scale.high);
        plot->caption = arena_format(
            &gallery->arena, "The simulation has the scenario's cluster, policy and head. %s",
            plot->caption);
    } else {
        add_distribution(plot, "", &waits->observed, scale.high);
    }

    const char *label = "From the planned submit";
    if (scale_is_logarithmic(scale))
        label = "From the planned submit (logarithmic)";
    scale_set(plot, 'x', scale, label);
    scale_set(plot, 'y', scale_of_shares(), "Jobs that took no longer");
}

bool plot_time_to_running(struct gallery *gallery, struct error *error)
{
    struct start_waits *waits = arena_zeroed(&gallery->arena, 1, sizeof *waits);
    if (!result_csv_read(gallery->folder, "jobs.csv", NAMES(COLUMNS), on_job, waits, error))
        return false;

    if (waits->observed.count > 0)
        add_plot(gallery, waits);
    return true;
}
