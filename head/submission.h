// Reads the body of a submit, in Ray's form.
#pragma once

#include "base/error.h"
#include "head/job.h"
#include "workloads/fields.h"
#include "workloads/maker.h"

struct pace {
    struct venue venue;
    int64_t speed;           // in millionths; it divides every duration
    int64_t default_runtime; // before that
};

// Returns a job with its id, echo and durations, its `cancel` counted from its submit; or NULL with
// an error. `request` gets the JSON of the fields that say what it needs, which the caller frees.
struct live_job *submission_read(const char *body, size_t size, struct pace pace, char **request,
                                 struct error *error);

// Reads that JSON. The request borrows from the maker's parts.
bool submission_request(const char *json, struct maker *maker, struct request *request,
                        struct error *error);
