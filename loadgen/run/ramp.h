// A ramp searches for the highest level of load at which the head holds. It doubles the level until
// a step fails, and then bisects between the last level that held and the first that failed. At the
// end it tries the lowest level again, to see whether the head has recovered. ramp_step.h describes
// one step, and docs/reference/output.md the results.
#pragma once

#include "loadgen/run/load_test.h"

// What the level is.
enum ramp_axis {
    RAMP_RATE,   // submits a second
    RAMP_LIVE,   // jobs that are pending or running
    RAMP_STORED, // finished jobs that the head keeps
    RAMP_AXES,
};

extern const char *const RAMP_AXIS_NAMES[RAMP_AXES];

struct ramp {
    enum ramp_axis axis;
    double from;  // the first level
    double to;    // the highest level to try; it may be infinite
    int64_t hold; // for how long each level is held

    // It is called after each step, with the summary's `ramp` so far. It may be NULL.
    void (*on_step)(const json_t *result, const json_t *step);
};

// The goals of a ramp that is given none. They live in `arena`.
struct goals ramp_default_goals(enum ramp_axis axis, struct arena *arena);

// Returns the summary's `ramp` as it is before the first step. The caller owns it.
json_t *ramp_describe(const struct ramp *ramp, struct goals goals);

// Fails unless the first step can be taken within the caps, and would send a job.
bool ramp_check(const struct ramp *ramp, const struct load_config *config, struct error *error);

// The time that the holds take if every level up to `to` holds. Without `to`, that of one hold.
int64_t ramp_min_duration(const struct ramp *ramp);

// Runs the ramp, and adds its steps and its answer to `result`, which is from ramp_describe.
bool ramp_run(const struct ramp *ramp, struct load_test *test, json_t *result, struct error *error);
