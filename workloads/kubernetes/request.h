// Reads the manifest of one Pod or one Job as a request.
#pragma once

#include "workloads/kubernetes/dump.h"

// The pods that a Job runs at once become the request's tasks. The spec has no id and no times but
// its limit, and a user only if the manifest names a namespace other than `default`. It borrows
// from the dump, which must be zeroed, and which the caller frees even after a failure.
bool kube_request_read(struct kube_dump *dump, const struct text *text, struct job_spec *spec,
                       struct warnings *warnings, struct error *error);
