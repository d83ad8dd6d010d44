// Draws the run time of a job that has not ended, from the like jobs that have.
#pragma once

#include <gsl/gsl_rng.h>

#include "sim/prediction/past.h"

// Returns how much longer the job runs, given that it has run for `elapsed`. That is at least a
// microsecond, and within its limit. Where no like job ran so long, it is all that the limit
// leaves; or without a limit, as long again as the job has run.
int64_t run_time_draw(const struct past *past, int64_t moment, const struct job_traits *traits,
                      int64_t elapsed, gsl_rng *rng);
