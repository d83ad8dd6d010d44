// A stress test's requests.csv, reduced to histograms and counts of a fixed size for its plots.
#pragma once

#include "base/metrics/histogram.h"
#include "cli/report/plot.h"

enum { MAX_REQUEST_BINS = 60, OTHER_CAUSES = PALETTE_SIZE - 1 };

// What a request's latency can be plotted against: its planned time of sending, and the numbers of
// live and of stored jobs on the head at that time.
enum request_axis { BY_TIME, BY_LIVE_JOBS, BY_STORED_JOBS, REQUEST_AXIS_COUNT };

enum plotted_kind {
    PLOTTED_SUBMIT,
    PLOTTED_STATUS,
    PLOTTED_LIST,
    PLOTTED_STOP,
    PLOTTED_LOGS,
    PLOTTED_KIND_COUNT
};

// As the column `kind` spells them.
extern const char *const PLOTTED_KIND_NAMES[PLOTTED_KIND_COUNT];

// The requests of one kind within one interval of an axis.
struct latency_bin {
    struct histogram latency;
    double position_sum; // of their positions on the axis, for the mean
};

// The most jobs that any poll of the job list saw within one interval of time.
struct job_peak {
    bool was_polled;
    double time;
    double jobs;
};

struct request_bins {
    // Each axis runs from 0 to its end, and is divided into `bin_count` equal intervals.
    size_t bin_count;
    double axis_ends[REQUEST_AXIS_COUNT];

    struct latency_bin latencies[REQUEST_AXIS_COUNT][PLOTTED_KIND_COUNT][MAX_REQUEST_BINS];
    struct histogram overall_latencies[PLOTTED_KIND_COUNT];

    struct job_peak live_peaks[MAX_REQUEST_BINS];
    struct job_peak stored_peaks[MAX_REQUEST_BINS];

    // Failed requests by cause and time. The causes without a name here count as OTHER_CAUSES.
    const char *causes[OTHER_CAUSES];
    size_t cause_count;
    double errors[OTHER_CAUSES + 1][MAX_REQUEST_BINS];
};

// The gallery owns the bins. Returns NULL with an error if the file cannot be read.
const struct request_bins *request_bins_read(struct gallery *gallery, struct error *error);
