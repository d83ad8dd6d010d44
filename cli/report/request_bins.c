// The file is read twice: once to find where each axis ends, and once to fill the bins.
#include "cli/report/request_bins.h"

#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "base/metrics/figure.h"
#include "cli/report/result_csv.h"

// A test with no more submits than this gets half as many bins, so that each has enough requests.
enum { FEW_SUBMITS = 1000 };

const char *const PLOTTED_KIND_NAMES[PLOTTED_KIND_COUNT] = {
    [PLOTTED_SUBMIT] = "submit", [PLOTTED_STATUS] = "status", [PLOTTED_LIST] = "list",
    [PLOTTED_STOP] = "stop",     [PLOTTED_LOGS] = "logs",
};

// The first columns are the positions on the axes.
enum {
    COLUMN_LATENCY = REQUEST_AXIS_COUNT,
    COLUMN_KIND,
    COLUMN_PURPOSE,
    COLUMN_RESULT,
    COLUMN_CAUSE
};

static const char *const COLUMNS[] = {
    [BY_TIME] = "planned",        [BY_LIVE_JOBS] = "live",  [BY_STORED_JOBS] = "stored",
    [COLUMN_LATENCY] = "latency", [COLUMN_KIND] = "kind",   [COLUMN_PURPOSE] = "purpose",
    [COLUMN_RESULT] = "result",   [COLUMN_CAUSE] = "cause",
};

// No axis may be empty.
static const double MIN_AXIS_ENDS[REQUEST_AXIS_COUNT] = {
    [BY_TIME] = 1e-3,
    [BY_LIVE_JOBS] = 1,
    [BY_STORED_JOBS] = 1,
};

static bool has_purpose(const char *const *cells, const char *purpose)
{
    return strcmp(cells[COLUMN_PURPOSE], purpose) == 0;
}

static uint32_t find_cause(const struct request_bins *bins, const char *cause)
{
    return names_find(NAMES_OF(bins->causes, bins->cause_count), cause);
}

// The first causes of failed requests that the summary lists get a line each.
static void choose_causes(struct request_bins *bins, const json_t *summary)
{
    size_t index;
    const json_t *trouble;
    json_array_foreach (json_object_get(summary, "troubles"), index, trouble) {
        if (bins->cause_count == LENGTH(bins->causes))
            break;

        const char *topic = json_text(trouble, "topic");
        const char *cause = json_text(trouble, "cause");
        bool is_about_requests = names_find(NAMES(PLOTTED_KIND_NAMES), topic) != NO_INDEX;
        if (is_about_requests && find_cause(bins, cause) == NO_INDEX) {
            bins->causes[bins->cause_count] = cause;
            bins->cause_count++;
        }
    }
}

static void extend_axes(void *context, const char *const *cells)
{
    struct request_bins *bins = context;
    if (has_purpose(cells, "cleanup"))
        return;

    for (enum request_axis axis = 0; axis < REQUEST_AXIS_COUNT; axis++) {
        double position = fmax(cell_number(cells[axis], 0), MIN_AXIS_ENDS[axis]);
        bins->axis_ends[axis] = fmax(bins->axis_ends[axis], position);
    }
}

static size_t bin_of(const struct request_bins *bins, enum request_axis axis, double position)
{
    double bin_count = (double)bins->bin_count;
    return (size_t)fmin(position / bins->axis_ends[axis] * bin_count, bin_count - 1);
}

static void count_error(struct request_bins *bins, const char *cause_name, size_t time_bin)
{
    uint32_t cause = find_cause(bins, cause_name);
    if (cause == NO_INDEX)
        cause = OTHER_CAUSES;
    bins->errors[cause][time_bin]++;
}

static void raise_peak(struct job_peak *peak, double time, double jobs)
{
    if (jobs >= peak->jobs)
        *peak = (struct job_peak){.was_polled = true, .time = time, .jobs = jobs};
}

static void add_latency(struct request_bins *bins, uint32_t kind, const char *const *cells)
{
    int64_t latency = cell_duration(cells[COLUMN_LATENCY]);
    histogram_add(&bins->overall_latencies[kind], latency);

    for (enum request_axis axis = 0; axis < REQUEST_AXIS_COUNT; axis++) {
        double position = cell_number(cells[axis], 0);
        struct latency_bin *bin = &bins->latencies[axis][kind][bin_of(bins, axis, position)];
        histogram_add(&bin->latency, latency);
        bin->position_sum += position;
    }
}

static void add_request(void *context, const char *const *cells)
{
    struct request_bins *bins = context;
    uint32_t kind = names_find(NAMES(PLOTTED_KIND_NAMES), cells[COLUMN_KIND]);
    bool was_abandoned = strcmp(cells[COLUMN_RESULT], "abandoned") == 0;
    if (kind == NO_INDEX || was_abandoned || has_purpose(cells, "cleanup"))
        return;

    double time = cell_number(cells[BY_TIME], 0);
    size_t time_bin = bin_of(bins, BY_TIME, time);
    bool failed = cells[COLUMN_CAUSE][0] != '\0';
    if (failed)
        count_error(bins, csv_unguard(cells[COLUMN_CAUSE]), time_bin);

    if (!failed && kind == PLOTTED_LIST && has_purpose(cells, "poll")) {
        raise_peak(&bins->live_peaks[time_bin], time, cell_number(cells[BY_LIVE_JOBS], 0));
        raise_peak(&bins->stored_peaks[time_bin], time, cell_number(cells[BY_STORED_JOBS], 0));
    }

    // The submits that only fill the head up to a ramp's next level are not measured.
    if (!has_purpose(cells, "fill"))
        add_latency(bins, kind, cells);
}

const struct request_bins *request_bins_read(struct gallery *gallery, struct error *error)
{
    struct request_bins *bins = arena_zeroed(&gallery->arena, 1, sizeof *bins);
    double submits = figure_get(gallery->summary, "requests.submit.count");
    bins->bin_count = submits > FEW_SUBMITS ? MAX_REQUEST_BINS : MAX_REQUEST_BINS / 2;
    choose_causes(bins, gallery->summary);

    if (!result_csv_read(gallery->folder, "requests.csv", NAMES(COLUMNS), extend_axes, bins, error))
        return NULL;
    if (!result_csv_read(gallery->folder, "requests.csv", NAMES(COLUMNS), add_request, bins, error))
        return NULL;
    return bins;
}
