// The way back from a workload to job fields, for writing a job to a file or sending it to a head.
// Whatever is written here reads back as the same job.
#pragma once

#include "base/util/bytes.h"
#include "workloads/model/workload.h"
#include "workloads/requests/job_spec.h"

// Each makes a spec of the fields that ask for this request, or this job. A field that has its
// default is left out, unless its row has FIELD_SHOWS_ZERO. The spec borrows from the request, or
// the workload. A job's id is left out too: see workloads/model/job_ids.h.
void job_spec_of_request(struct job_spec *spec, const struct request *request);
void job_spec_of_job(struct job_spec *spec, const struct workload *workload, const struct job *job);

// As job_spec_of_request, without the fields that no head is sent.
void job_spec_to_send(struct job_spec *spec, const struct request *request);

// Appends a field's value as a user would write it in a CSV cell. A limit must be a duration.
void job_spec_append_text(byte_array *text, const struct job_spec *spec, enum field field);

// Appends a JSON object of all the given fields.
void job_spec_append_json(byte_array *json, const struct job_spec *spec);

// Appends the labels as a JSON object.
void json_append_labels(byte_array *json, const struct label *labels);
