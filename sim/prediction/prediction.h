// Predicts when the waiting jobs of a snapshot are likely to start, from the site's history.
//
// The queue is played forward several times, with run times and later arrivals drawn from the
// history. The same is done from past moments of the history, where the real starts are known. The
// errors made there, for jobs like this one, correct the simulated start and set its range.
//
// The work is bounded by counts, never by the clock, and uses one thread. So the same inputs always
// give the same answer. docs/site/when.md has the method and its measured error.
#pragma once

#include "sim/engine/engine.h"

enum {
    PREDICTION_COVERAGE = 80,     // the percentage of real starts that a range is meant to hold
    PREDICTION_MIN_JOBS = 20,     // a history in which fewer have ended gives no prediction
    PREDICTION_REPLICATIONS = 20, // unless the queue is too long for so many
};

// The share of real starts that may fall before a range, and also after it.
#define PREDICTION_TAIL ((100 - PREDICTION_COVERAGE) / 200.0)

// A range that no past errors correct is the simulations' own, which holds few real starts, and
// none if there is one simulation. So it begins this many times as soon, and ends as many as late.
enum { PREDICTION_WIDENING = 3 };

// It borrows what it points to.
struct prediction_input {
    // The run that starts from the snapshot, at its time 0, with each job running to its limit.
    const struct sim_config *snapshot;

    // On the same cluster; or NULL. The two workloads' epochs say where in it the snapshot's moment
    // is. Nothing later than that is used.
    const struct workload *history;
    int64_t since; // how much of the history's end to use; 0 for all that the bounds allow

    bool is_kubernetes; // decides the advice on how to get more history
};

// Times from the snapshot's moment. All three are NEVER for a job that has no likely start: one
// that runs already, that cannot start, or that is further back than the simulations reached.
struct likely_start {
    int64_t early;
    int64_t median;
    int64_t late;
    bool is_corrected; // by the site's past errors; if not, the range holds fewer starts
};

#define NO_LIKELY_START ((struct likely_start){.early = NEVER, .median = NEVER, .late = NEVER})

struct prediction {
    // By job of the snapshot's workload; NULL if the history is too short.
    struct likely_start *starts;

    size_t history_jobs; // that ended before the snapshot
    int64_t history_span;
    int64_t history_age; // from its last event to the snapshot
    bool has_later_arrivals;
    size_t replications;
    size_t past_moments; // whose recorded waits correct the simulated ones
    bool simulates_past; // those waits were compared with simulations from those moments

    // Waiting jobs.
    size_t predicted;
    size_t uncorrected; // of those: with too few like past cases to correct their range
    size_t unreached;   // without a likely start, because the work was bounded

    // Whole sentences for the user: what the ranges rest on and what was bounded, or why there are
    // no ranges.
    struct error basis;
};

// The caller frees the prediction.
struct prediction prediction_make(const struct prediction_input *input);
void prediction_free(struct prediction *prediction);
