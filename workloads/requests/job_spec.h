// A job spec is one job as its source gave it: a value for some of the job fields. Every reader of
// a trace, a scenario or a submit makes one, and the request builder turns it into a request.
#pragma once

#include <string.h>

#include "workloads/requests/job_fields.h"

// It borrows its strings and lists.
struct job_spec {
    field_set given;    // the fields that have a value
    bool numeric_id;    // the value of the id is a number, not text
    bool never_started; // as the trace recorded it
    // It is a row of another program's trace. Such a row may give totals in place of tasks, repeat
    // an id, and name what the cluster lacks.
    bool is_foreign;
    // It serves the one node of its `recorded_nodes`, and is left out on a cluster without that.
    bool is_daemon;
    const char *stream; // NULL for the stream that is being read
    struct origin origin;
    union value values[FIELD_COUNT];
};

// Makes a spec without fields. It is quicker than zeroing all the values, which then mean nothing.
static inline void job_spec_init(struct job_spec *spec, struct origin origin)
{
    memset(spec, 0, offsetof(struct job_spec, values));
    spec->origin = origin;
}

static inline bool job_spec_has(const struct job_spec *spec, enum field field)
{
    return field_set_has(spec->given, field);
}

static inline void job_spec_set(struct job_spec *spec, enum field field, union value value)
{
    spec->given |= field_bit(field);
    spec->values[field] = value;
}

static inline void job_spec_set_number(struct job_spec *spec, enum field field, int64_t number)
{
    job_spec_set(spec, field, (union value){.number = number});
}

static inline void job_spec_set_text(struct job_spec *spec, enum field field, const char *text)
{
    job_spec_set(spec, field, (union value){.text = text});
}

static inline void job_spec_unset(struct job_spec *spec, enum field field)
{
    spec->given &= ~field_bit(field);
}

static inline int64_t job_spec_number(const struct job_spec *spec, enum field field,
                                      int64_t otherwise)
{
    return job_spec_has(spec, field) ? spec->values[field].number : otherwise;
}

// NULL if the field is not given.
static inline const char *job_spec_text(const struct job_spec *spec, enum field field)
{
    return job_spec_has(spec, field) ? spec->values[field].text : NULL;
}

// The text of a field that narrows where a job may run; NULL if it is not given, or is `any`.
const char *job_spec_wanted(const struct job_spec *spec, enum field field);

// Zeroed if the job takes no checkpoints.
struct checkpoint job_spec_checkpoint(const struct job_spec *spec);

// The job's limit as a duration, or NEVER. The spec must have its run time.
int64_t job_spec_limit(const struct job_spec *spec);

// Speeds up the durations that go into the job's request, for a scheduler whose clock is faster by
// this factor. The job's own times stay as they are.
void job_spec_scale_request_times(struct job_spec *spec, int64_t speed);

// Reads a map of fields into a new spec. Distributions are refused. What the spec points to lives
// in `arena` or is borrowed from the tree.
bool job_spec_read(struct job_spec *spec, const struct doc *map, struct arena *arena,
                   struct error *error);

// Reads one field from a cell of a table that holds a map or a list. The spec must have its origin.
bool job_spec_read_yaml(struct job_spec *spec, enum field field, const char *yaml,
                        struct arena *arena, struct error *error);

// Whether the field's value is a map or a list of its own, such as `licences`, and so cannot be
// drawn from a distribution.
bool field_is_compound(enum field field, const struct doc *doc);

// Reads such a value, which lives in `arena`.
bool field_read_compound(enum field field, const struct doc *doc, struct arena *arena,
                         union value *value, struct error *error);

// Two fields may be written as maps, in a stream as in a single job.

// The type of the N in `limit: {factor: N}`.
extern const struct value_type LIMIT_FACTOR;

// Sets `factor` to that N, or to NULL if the limit is written in another form.
bool limit_find_factor(const struct doc *limit, const struct doc **factor, struct error *error);

// Finds the parts of `checkpoint: {every: ..., cost: ...}`. `cost` may come out as NULL.
bool checkpoint_find_parts(const struct doc *map, const struct doc **every, const struct doc **cost,
                           struct error *error);
