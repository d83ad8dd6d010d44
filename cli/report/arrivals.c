// The plot of `show`: how many jobs arrive, over time.
#include <math.h>

#include "base/metrics/figure.h"
#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"

enum { BINS = 120 };

static const char *const COLUMNS[] = {"submit"};

struct arrival_bins {
    double span; // the time of the last submit, in seconds
    double counts[BINS];
};

static double last_submit_time(const json_t *summary)
{
    double last = 0;
    const char *name;
    const json_t *stream;
    json_object_foreach (json_object_get(summary, "streams"), name, stream)
        last = fmax(last, figure_in(stream, "streams.*", "last_submit"));
    return last;
}

static void on_job(void *context, const char *const *cells)
{
    struct arrival_bins *bins = context;
    double submit = cell_number(cells[0], 0);
    size_t bin = (size_t)fmin(submit / bins->span * BINS, BINS - 1);
    bins->counts[bin]++;
}

bool plot_arrivals(struct gallery *gallery, struct error *error)
{
    double span = last_submit_time(gallery->summary);
    if (span == 0)
        return true;
    struct arrival_bins bins = {.span = span};
    if (!result_csv_read(gallery->folder, "workload.csv", NAMES(COLUMNS), on_job, &bins, error))
        return false;

    struct plot *plot =
        plot_add(gallery, "arrivals", "lines", "Arrivals over time", "seconds, jobs");
    plot_start_series(plot, "");
    double max_count = 0;
    for (int bin = 0; bin < BINS; bin++) {
        plot_count_step(plot, span * bin / BINS, span * (bin + 1) / BINS, bins.counts[bin]);
        max_count = fmax(max_count, bins.counts[bin]);
    }

    struct phrase y_label = phrase_of("Jobs in %.40s", human_duration(span / BINS).text);
    scale_set_time(plot, gallery->summary, span);
    scale_set(plot, 'y', scale_of_counts(max_count), y_label.text);
    return true;
}
