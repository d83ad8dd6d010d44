// Reads the body of a submit, in Ray's form.
#pragma once

#include "base/util/error.h"
#include "head/state/job.h"
#include "workloads/requests/fields.h"
#include "workloads/requests/request_builder.h"

struct pace {
    struct submit_context submit_context;
    int64_t speed;           // in millionths; it divides every duration
    int64_t default_runtime; // before that
};

// What a job asks of the scheduler.
struct job_request {
    char *json; // the job fields that say so, for the store
    struct request request;
    struct intern parts; // what `request` points to
};

// Returns a job with its id, echo and durations, its `cancel` counted from its submit; or NULL with
// an error. The caller frees the request either way.
struct live_job *submission_read(const char *body, size_t size, struct pace pace,
                                 struct job_request *request, struct error *error);

// Makes the same request again from its JSON, which is not copied. The caller frees it either way.
bool job_request_read(struct job_request *request, const char *json, struct pace pace,
                      struct error *error);
void job_request_free(struct job_request *request);
