// The plot of how many of a stress test's jobs had passed each stage by each time, where jobs run
// as pods. The part that gives way shows as a gap that widens between two lines.
#include <math.h>

#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"

enum { TIME_BINS = 400 };

enum { ACCEPTED, POD_CREATED, BOUND, RUNNING, COMPLETE, STAGES };
enum { COLUMN_STATE = STAGES, COLUMN_COUNT };

static const char *const COLUMNS[COLUMN_COUNT] = {
    [ACCEPTED] = "answered", [POD_CREATED] = "pod_created", [BOUND] = "bound", [RUNNING] = "start",
    [COMPLETE] = "end",      [COLUMN_STATE] = "state",
};

static const char *const TITLES[STAGES] = {
    [ACCEPTED] = "Accepted", [POD_CREATED] = "Pod created", [BOUND] = "Bound",
    [RUNNING] = "Running",   [COMPLETE] = "Complete",
};

struct stage_counts {
    double span; // in seconds
    double passed[STAGES][TIME_BINS];
    double accepted;
};

static void on_job(void *context, const char *const *cells)
{
    struct stage_counts *counts = context;
    if (strcmp(cells[COLUMN_STATE], "rejected") == 0)
        return;

    counts->accepted++;
    bool is_complete = strcmp(cells[COLUMN_STATE], "completed") == 0;
    for (size_t stage = 0; stage < STAGES; stage++) {
        double time = cell_number(cells[stage], NAN);
        if (isnan(time) || (stage == COMPLETE && !is_complete))
            continue;

        double bin = fmin(time / counts->span * TIME_BINS, TIME_BINS - 1);
        counts->passed[stage][(size_t)bin]++;
    }
}

static void add_stage(struct plot *plot, const struct stage_counts *counts, size_t stage)
{
    plot_start_series(plot, TITLES[stage]);
    fputs("0 0\n", plot->data);

    double total = 0;
    for (size_t bin = 0; bin < TIME_BINS; bin++) {
        total += counts->passed[stage][bin];
        fprintf(plot->data, "%.6g %.0f\n", counts->span * (double)(bin + 1) / TIME_BINS, total);
    }
}

bool plot_stages(struct gallery *gallery, struct error *error)
{
    struct stage_counts *counts = arena_zeroed(&gallery->arena, 1, sizeof *counts);
    counts->span = figure_get(gallery->summary, "duration");
    bool has_stages = json_object_get(gallery->summary, "stages") && counts->span > 0;
    if (!has_stages)
        return true;
    if (!result_csv_read(gallery->folder, "jobs.csv", NAMES(COLUMNS), on_job, counts, error))
        return false;

    struct plot *plot =
        plot_add(gallery, "stages", "lines", "Jobs that have passed each stage", "seconds, jobs");
    for (size_t stage = 0; stage < STAGES; stage++)
        add_stage(plot, counts, stage);

    scale_set(plot, 'x', scale_of_seconds(counts->span), "Time");
    scale_set(plot, 'y', scale_of_counts(counts->accepted * SHARE_AXIS_TOP), "Jobs");
    plot->caption = "The distance from one line to the next is the time that a stage takes. From "
                    "running to complete, it includes the job's own sleep.";
    return true;
}
