// The job of `when --request`. It is the last job of the workload, but the run of the queue never
// submits it. A trial does, in a copy of the process, and with whichever options it tries.
#pragma once

#include "sim/when/resolution.h"
#include "sim/when/waits.h"
#include "sim/when/when.h"
#include "workloads/requests/request_builder.h"

struct new_job {
    struct replication *run;

    // The caller sets these two, once the run is open.
    struct engine *engine;
    struct resolution resolution;

    size_t index; // in the workload
    const char *user;
    const char *groups;            // as in the question
    const struct job_spec *fields; // in place of any options; or NULL
    struct request_builder builder;
    struct arena arena;
};

// Adds the job to the workload. It fails if sbatch would not understand the options. The caller
// frees the job, even after a failure.
bool new_job_add(struct new_job *job, const struct when_question *question,
                 struct warnings *warnings, struct error *error);
void new_job_free(struct new_job *job);

// What the site makes of some options, were they submitted at the snapshot's moment.
struct admitted_job {
    struct request request;
    struct submission submission;
    const char *refusal; // why the job could never run; or NULL
};

// Only the instant of the snapshot may have been played.
struct admitted_job new_job_admit(struct new_job *job, const char *options);

struct trial_result {
    int64_t start;   // NEVER if that is not by the deadline
    size_t instants; // that were simulated
};

// The next two change the run, and so are for a copy of the process.

// Submits the job, with the age that it would have by now, and plays until it has started.
struct trial_result new_job_play(struct new_job *job, const char *options, int64_t deadline);

// Submits the job, and says what it waits for at first.
void new_job_first_wait(struct new_job *job, const char *options, struct job_wait *wait);
