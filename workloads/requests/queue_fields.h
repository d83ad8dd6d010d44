// The terms on which a job waits and runs: what it depends on, its reservation and licences,
// whether it may be requeued, and how it must lie on switches and sockets. Each follows from a
// field or an option of sbatch, and from what the site does by default.
#pragma once

#include "workloads/requests/request_parts.h"
#include "workloads/sbatch/sbatch.h"

// Gives the spec the fields that sbatch's options stand for, except those in `kept`.
void job_terms_from_sbatch(const struct request_builder *builder, const struct sbatch *job,
                           field_set kept, struct job_spec *spec);

// Completes the first part, into which the spec's fields were copied. `job` is NULL for a job
// without sbatch options.
bool job_terms_apply(struct request_builder *builder, const struct job_spec *spec,
                     const struct sbatch *job, struct request_part *part, struct error *error);
