// Simulates a run again and again, each time with one job changed.
//
// Until that job is submitted, all those runs are the same. So that part is played once, and each
// trial goes on from there in a copy of the process. A trial thus costs only the time after the
// submit, and no part of the engine or the scheduler has to know how to save itself.
#pragma once

#include "sim/engine/replication.h"

// A job as it might have been submitted.
struct changed_job {
    struct request request;
    int64_t limit;
};

// The caller sets the first three members, and zeroes the rest.
struct trials {
    struct replication *run;
    size_t job;
    struct error *error;
    bool has_failed; // no copy of the process could be made; the error says why

    struct sim_config config;
    struct schedule schedule;
    struct engine *paused; // just before the job's submit; NULL until the first trial
};

struct trial_result {
    enum job_state state;
    bool fails_by_itself; // it failed after its run time, as it was meant to
    int64_t start;        // NEVER if it did not start
};

// What has become of the job by `until`, which must not be before its submit. After a failure, that
// is always that it has not started.
struct trial_result trials_run(struct trials *trials, const struct changed_job *job, int64_t until);

void trials_free(struct trials *trials);
