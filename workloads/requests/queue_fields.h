// The fields that say how a job waits and where it may lie, as far as they are more than copies:
// its dependency, reservation and licences, whether it may be requeued, and its switches and
// sockets. An option of sbatch can stand for each, and the site has a default for some.
#pragma once

#include "workloads/requests/request_parts.h"
#include "workloads/sbatch/sbatch.h"

// Gives the spec the fields that sbatch's options stand for, except those in `kept`.
void queue_fields_from_sbatch(const struct request_builder *builder, const struct sbatch *job,
                              field_set kept, struct job_spec *spec);

// Completes the first part, into which the spec's fields were copied. `job` is NULL for a job
// without sbatch options.
bool queue_fields_apply(struct request_builder *builder, const struct job_spec *spec,
                        const struct sbatch *job, struct request_part *part, struct error *error);
