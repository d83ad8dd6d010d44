// Whether a job that has not been submitted would be too far back in the queue to matter.
//
// Slurm's backfill looks only at the first bf_max_job_test jobs, and its main pass leaves a
// partition at the first job there that does not fit. A job that is behind both changes no
// decision. So runs with and without it are the same until it comes near the front.
#pragma once

#include "scheduler/scheduler.h"

// Whether the job would be at least `margin` places behind what any pass looks at, in the order of
// the last pass. The job's time is when it began to age. It is false under a policy whose passes
// may look at every job. It costs at most a look at each class, and at that many jobs.
bool query_is_beyond_depth(struct scheduler *scheduler, const struct submission *job,
                           int64_t margin);
