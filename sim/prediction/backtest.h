// Measures predictions on a history with recorded waits. The history is cut at a moment, the queue
// of then is rebuilt as a snapshot, and prediction_make is asked about it. Its answer, and some
// simpler ones, are compared with the recorded starts.
#pragma once

#include "base/io/json.h"
#include "sim/engine/engine.h"

enum backtest_group {
    BACKTEST_SUBMITTED, // the job that has just been submitted
    BACKTEST_WAITING,   // the jobs that were waiting already
    BACKTEST_GROUPS
};

enum backtest_method {
    BACKTEST_LIKELY,        // the median of the prediction
    BACKTEST_LIMITS,        // every job runs to its limit
    BACKTEST_RECENT_MEDIAN, // a job waits as long as the latest to start did, at the median
    BACKTEST_NO_WAIT,       // every job starts at once
    BACKTEST_METHODS
};

// Sums over the jobs of one group at one moment. Times are in seconds.
struct backtest_score {
    double jobs;
    double unpredicted; // further jobs, which had no likely start and count in no other sum
    double errors[BACKTEST_METHODS];
    double too_early; // jobs that started before their range
    double too_late;
    double widths; // of the ranges
};

struct backtest {
    const struct sim_config *run; // whose workload is the history
    int64_t since;                // how much history each prediction has
    size_t moments;

    size_t first_job;                                 // whose submit may be a moment
    int64_t longest_limit;                            // 0 if most jobs have none
    struct backtest_score (*scores)[BACKTEST_GROUPS]; // by moment
};

// Fails unless the history has recorded waits and is long enough. It takes fewer moments than are
// asked for if there are fewer jobs. The caller frees the backtest, even after a failure.
bool backtest_init(struct backtest *backtest, const struct sim_config *run, int64_t since,
                   size_t moments, struct error *error);
void backtest_free(struct backtest *backtest);

// Several threads may do different moments at once.
void backtest_moment(struct backtest *backtest, size_t moment);

// Once all moments are done. docs/reference/output.md defines the figures.
json_t *backtest_figures(const struct backtest *backtest);
