// Makes a live job, and its request to the scheduler, from the body of a submit.
#pragma once

#include "base/util/error.h"
#include "head/state/job.h"
#include "workloads/requests/job_spec.h"
#include "workloads/requests/request_builder.h"

// What the meaning of a submit depends on.
struct submit_config {
    struct submit_context submit_context;
    int64_t speed;           // in millionths; it divides every duration
    int64_t default_runtime; // of a job that states none, before it is divided by the speed
};

// What a job asks of the head.
struct job_request {
    struct request request;
    const char *user;
    struct intern parts;  // what those two point to
    char *json;           // the job fields that `request` was built from, for the store
    int64_t cancel_after; // how long after its submit the job is cancelled; or NEVER
};

// Returns a job that has its id, its echo, its durations and its terms, and that the caller owns;
// or NULL with an error. The caller frees the request either way.
struct live_job *submission_read(const char *body, size_t size, const struct submit_config *config,
                                 struct job_request *request, struct error *error);

// Builds `request->request` again from its JSON. The caller frees the request, even after a
// failure.
bool job_request_read(struct job_request *request, const char *json,
                      const struct submit_config *config, struct error *error);
void job_request_free(struct job_request *request);
