// A --request that is not for sbatch: job fields, as in '{gpus: 8}', or the path of a Kubernetes
// manifest.
#pragma once

#include "workloads/file_cache.h"
#include "workloads/kubernetes/request.h"

// A zeroed one has no fields.
struct request_fields {
    struct job_spec spec; // it borrows from the rest
    struct arena arena;
    struct kube_dump manifest;
};

// Whether the value of --request is one of the two.
bool request_fields_are_in(const char *value, struct file_cache *files);

// Only the job's size, limit, user and terms count. The caller frees the fields, even after a
// failure.
bool request_fields_read(struct request_fields *fields, const char *value, struct file_cache *files,
                         struct warnings *warnings, struct error *error);
void request_fields_free(struct request_fields *fields);
