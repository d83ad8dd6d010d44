// One step of a ramp: bring the head to a level, hold it there while probing it, judge it, and
// remove the probes. What makes up the level of `live` or `stored`, the ballast, stays for the
// next.
#pragma once

#include "loadgen/run/ramp.h"

struct stepper {
    const struct ramp *ramp;
    struct campaign *campaign;
    struct error *error;
    int64_t reserve;  // jobs under the cap that are kept back, for the last step
    size_t drawn;     // jobs of the workload so far; they are used over again
    int64_t batch;    // of stored jobs, that the head has shown it can take
    const char *halt; // why the last step was not done: max_jobs, max_time, interrupted or cleanup
    bool has_failed;  // `error` says how
};

// The most jobs that a step sends, other than ballast.
int64_t step_max_jobs(const struct ramp *ramp, const struct conduct *conduct, double level);

// Its figures; NULL if it was not done to the end.
json_t *step_perform(struct stepper *stepper, double level);

// Whether what could not be removed would falsify another step.
static inline bool remains_block_ramp(const struct ramp *ramp, struct remains remains)
{
    return remains.live > 0 || (ramp->axis == RAMP_STORED && remains.ended > 0);
}
