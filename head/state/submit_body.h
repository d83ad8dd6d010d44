// The body of a submit in Ray's form, as a JSON tree: checks it, and gathers the job fields that it
// gives. Those come from Ray's own keys, and from a JSON object in metadata["headroom.job"].
#pragma once

#include "base/io/json.h"
#include "base/util/error.h"
#include "workloads/requests/job_spec.h"

// Parses a body, and checks its keys and their types. As in Ray, a key whose value is null counts
// as missing, and is dropped. The caller owns the tree. NULL with an error.
json_t *submit_body_parse(const char *text, size_t size, struct error *error);

// Puts the body's job fields into the empty object `fields`, and reads them into `spec`, whose
// texts and lists live in `arena`.
bool submit_body_read_fields(const json_t *body, json_t *fields, struct job_spec *spec,
                             struct arena *arena, struct error *error);

// Reads an object of job fields into `spec`. An error names `source` as its place.
bool job_spec_read_json(struct job_spec *spec, json_t *fields, const char *source,
                        struct arena *arena, struct error *error);
