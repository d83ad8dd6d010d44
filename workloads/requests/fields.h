// The job fields, which are the same in a stream, in an inline job and as CSV columns.
#pragma once

#include <string.h>

#include "workloads/synthetic/distribution.h"

enum field {
    FIELD_ID,
    FIELD_USER,
    FIELD_SUBMIT,
    FIELD_RUNTIME,
    FIELD_LIMIT, // a negative number is a factor on the run time
    FIELD_CANCEL,
    FIELD_RECORDED_WAIT,
    FIELD_ALREADY_RUNNING,
    FIELD_TASKS,
    FIELD_CPUS,
    FIELD_MEMORY,
    FIELD_GPUS,
    FIELD_NODES,
    FIELD_MAX_PER_NODE,
    FIELD_GPU_BUSY,
    FIELD_PRIORITY,
    FIELD_CHECKPOINT, // its `every`
    FIELD_CHECKPOINT_COST,
    FIELD_SHARDS,
    FIELD_MPS,
    FIELD_GPU_MEMORY,
    FIELD_GPU_MODEL,
    FIELD_RESOURCES,
    FIELD_LABELS,
    FIELD_PARTITION,
    FIELD_CONSTRAINT,
    FIELD_RECORDED_NODES,
    FIELD_THROTTLE,
    FIELD_SBATCH,
    FIELD_BUNDLES, // as YAML
    FIELD_STRATEGY,
    FIELD_COUNT,
};

// A bit for each field; see field_bit.
typedef uint32_t field_set;
_Static_assert(FIELD_COUNT <= 8 * sizeof(field_set), "field_set needs a bit for each field");

extern const struct value_type FIELDS[FIELD_COUNT];

// One job as its source gave it. It borrows its strings and lists.
struct job_spec {
    field_set given; // a bit for each field
    bool numeric_id; // the id is a number, not text
    bool is_foreign; // a row of another's trace: it may give totals, repeat ids, and name what the
                     // cluster lacks
    bool never_started; // as recorded
    const char *stream; // NULL for the stream being read
    struct origin origin;
    union value values[FIELD_COUNT];
};

static inline field_set field_bit(enum field field)
{
    return (field_set)1 << field;
}

static inline bool job_spec_has(const struct job_spec *spec, enum field field)
{
    return spec->given & field_bit(field);
}

static inline void job_spec_set(struct job_spec *spec, enum field field, union value value)
{
    spec->given |= field_bit(field);
    spec->values[field] = value;
}

static inline void job_spec_set_number(struct job_spec *spec, enum field field, int64_t number)
{
    job_spec_set(spec, field, (union value){number});
}

static inline int64_t job_spec_number(const struct job_spec *spec, enum field field,
                                      int64_t otherwise)
{
    return spec->given & field_bit(field) ? spec->values[field].number : otherwise;
}

static inline const char *job_spec_text(const struct job_spec *spec, enum field field)
{
    return spec->given & field_bit(field) ? spec->values[field].text : NULL;
}

// The text of a field that narrows where a job may run; NULL if it is not given, or is `any`.
static inline const char *job_spec_wanted(const struct job_spec *spec, enum field field)
{
    const char *text = job_spec_text(spec, field);
    return text && strcmp(text, "any") != 0 ? text : NULL;
}

static inline void job_spec_set_text(struct job_spec *spec, enum field field, const char *text)
{
    job_spec_set(spec, field, (union value){.text = text});
}

// Those that `sbatch` and `bundles` stand in place of.
#define SIZE_FIELDS                                                                                \
    (field_bit(FIELD_TASKS) | field_bit(FIELD_CPUS) | field_bit(FIELD_MEMORY) |                    \
     field_bit(FIELD_GPUS) | field_bit(FIELD_NODES) | field_bit(FIELD_MAX_PER_NODE))

// Those that cannot stand beside any of the `given` ones.
field_set fields_clashing(field_set given);

// Fails if fields that are written together say the same thing twice.
bool fields_agree(field_set given, struct origin origin, struct error *error);

// Of the plain fields, with the defaults filled in. It borrows from the draft's source.
struct request job_spec_request(const struct job_spec *spec);

// Sets `gpu_busy` and `gpu_memory`, which follow from the request's GPUs.
static inline void job_spec_fill_devices(const struct job_spec *spec, struct request *request)
{
    request->gpu_busy =
        request->gpus ? job_spec_number(spec, FIELD_GPU_BUSY, request_piece(request)) : 0;
    request->gpu_memory = request->gpus ? job_spec_number(spec, FIELD_GPU_MEMORY, 0) : 0;
}

static inline struct checkpoint job_spec_checkpoint(const struct job_spec *spec)
{
    int64_t every = job_spec_number(spec, FIELD_CHECKPOINT, 0);
    return (struct checkpoint){every, every ? job_spec_number(spec, FIELD_CHECKPOINT_COST, 0) : 0};
}

// As a duration, or NEVER. The draft must have its run time.
int64_t job_spec_limit(const struct job_spec *spec);

// Reads one field, or a map of them, into the draft. Distributions are refused.
bool job_spec_read_field(struct job_spec *spec, enum field field, const struct doc *doc,
                         struct arena *arena, struct error *error);
bool job_spec_read(struct job_spec *spec, const struct doc *map, struct arena *arena,
                   struct error *error);

// The fields of a stream, from which each of its jobs is drawn.
struct pattern {
    field_set given;
    field_set overriding; // those of the given ones that replace a job's own
    bool limit_is_factor;
    struct distribution fields[FIELD_COUNT]; // that of `resources` is unused
    struct distribution *resources;          // each type has the resource's name
    size_t resource_count;
};

// Reads the job fields in `map` and in its `override`, and passes over its other keys.
bool pattern_read(struct pattern *pattern, const struct doc *map, struct arena *arena,
                  struct error *error);
