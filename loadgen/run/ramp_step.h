// One step of a ramp. It has four parts:
//
//  1. Fill. For a ramp of live or stored jobs, submit ballast until the head has that many. Ballast
//     is jobs that are there only to be counted, and it stays for the next step.
//  2. Hold. Submit probes, which are the jobs that are measured, at an even rate. For a ramp of the
//     rate they come from the workload, and their rate is the level. Otherwise they are empty jobs.
//  3. Wait for probes that have not started, if the verdict depends on them.
//  4. Remove the probes, and judge the figures.
#pragma once

#include "loadgen/run/ramp.h"

// Why a step was not done.
enum ramp_halt {
    HALT_NONE,
    HALT_INTERRUPTED,
    HALT_CLEANUP, // jobs of an earlier step could not be removed
    HALT_MAX_TIME,
    HALT_MAX_JOBS,
    RAMP_HALTS,
};

// As results spell them. That of HALT_NONE is NULL.
extern const char *const RAMP_HALT_NAMES[RAMP_HALTS];

// What carries over from one step to the next.
struct step_runner {
    // Set by the caller, who zeroes the rest.
    const struct ramp *ramp;
    struct load_test *test;
    struct error *error;
    int64_t reserved_jobs; // so many of the cap on jobs are set aside for a later step

    size_t jobs_drawn;    // from the workload, whose jobs are used over and over
    int64_t stored_batch; // a batch of stored ballast that the head is known to cope with; or 0
    enum ramp_halt halt;  // of the latest step
    bool has_failed;      // the journal could not be written, as `error` says
};

// The largest number of jobs, other than ballast, that a step at this level sends.
int64_t ramp_step_max_probes(const struct ramp *ramp, const struct load_config *config,
                             double level);

// Returns the step's figures, which the caller owns; or NULL, with `halt` set, if it was not done.
json_t *ramp_step_run(struct step_runner *runner, double level);

// Whether the jobs that a clean-up could not remove would falsify another step.
bool ramp_is_blocked_by_leftovers(const struct ramp *ramp, const struct cleanup_report *cleanup);
