// The table of job fields. A field is the same in a stream, in an inline job, as a CSV column and
// in a submit to the head. Reading it, putting it into a request, caching it, writing it to
// workload.csv and sending it all follow from its row.
//
// CONTRIBUTING.md has the steps to add one.
// tests/unit/test_job_fields.c walks the table, and fails if a field is lost on any of those ways.
#pragma once

#include "workloads/model/value.h"

enum field {
    FIELD_ID,
    FIELD_USER,
    FIELD_SUBMIT,
    FIELD_RUNTIME,
    FIELD_LIMIT, // a negative number is a factor on the run time; see job_spec_limit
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
    FIELD_CHECKPOINT, // the work between two checkpoints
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
    FIELD_BUNDLES, // a list, kept as YAML text
    FIELD_STRATEGY,
    FIELD_ACCOUNT,
    FIELD_QOS,
    FIELD_RESERVATION,
    FIELD_LICENCES,
    FIELD_AFTER,
    FIELD_NAME,
    FIELD_HOLD,
    FIELD_BEGIN_AFTER,
    FIELD_REQUEUE,
    FIELD_FAILS,
    FIELD_SWITCHES,
    FIELD_SWITCH_WAIT,
    FIELD_ACROSS_RACKS,
    FIELD_SPEED,
    FIELD_RECORDED_SPEED,
    FIELD_RECORDED_GPU_MODEL,
    FIELD_PRIOR_WAIT,
    FIELD_PRIOR_AGE,
    FIELD_PRIOR_RUNTIME,
    FIELD_RUNNING_ON,
    FIELD_RECORDED_REASON,
    FIELD_RECORDED_PRIORITY,
    FIELD_TOLERATIONS,
    FIELD_AFFINITY,
    FIELD_PREFERRED_AFFINITY,
    FIELD_PRIORITY_CLASS,
    FIELD_PREEMPTS,
    FIELD_POD, // a map, whose keys pod_fields.c reads
    FIELD_PEERS,
    FIELD_COUNT,
};

// Which member of `union value` holds a field's value.
enum field_kind { FIELD_KIND_NUMBER, FIELD_KIND_TEXT, FIELD_KIND_RESOURCES, FIELD_KIND_LABELS };

// Where a workload keeps a field.
enum field_home {
    FIELD_HOME_NONE,    // nowhere: the field only guides how the request is built
    FIELD_HOME_JOB,     // struct job; stream_builder_add and job_spec_of_job name each of these
    FIELD_HOME_REQUEST, // struct request
    FIELD_HOME_QUEUE,   // struct queue_attrs, in the request's extension
    FIELD_HOME_SOURCE,  // struct request_source, which the scheduler never reads
};

enum field_flag {
    // It says how large the tasks are, or how many. `sbatch` and `bundles` stand in its place.
    FIELD_IS_SIZE = 1 << 0,
    // It is no size, yet `sbatch` stands in its place.
    FIELD_IS_IN_SBATCH = 1 << 1,
    // It is no size, yet `bundles` stands in its place.
    FIELD_IS_IN_BUNDLES = 1 << 2,
    // The request needs an extension for it, although its home is elsewhere.
    FIELD_NEEDS_EXT = 1 << 3,
    // It is not copied to its home as given. The step of the request builder that applies the field
    // stores it, and only if it took effect.
    FIELD_IS_STORED_IF_APPLIED = 1 << 4,
    // A `columns` map may name a column for it.
    FIELD_IS_MAPPABLE = 1 << 5,
    // In a CSV it may be a date.
    FIELD_MAY_BE_DATE = 1 << 6,
    // In a CSV only an empty cell lacks it, for somebody may be called NA.
    FIELD_IS_ANY_WORD = 1 << 7,
    // It is written and sent even if it is 0.
    FIELD_SHOWS_ZERO = 1 << 8,
    // No head is sent it. It is about the job's own work, or about other jobs of the workload.
    FIELD_IS_NOT_SENT = 1 << 9,
    // It only qualifies another field, so by itself it needs no extension, wherever its home is.
    FIELD_ONLY_QUALIFIES = 1 << 10,
};

struct field_info {
    const char *name;
    const char *example; // for messages
    enum field_kind kind;
    enum field_home home;
    size_t offset;  // of its member in a request, in queue attributes or in a request's source
    unsigned flags; // of enum field_flag

    // For a number; as in struct value_type.
    enum quantity quantity;
    bool positive;
    bool is_signed;
    const struct keyword *keywords;
};

extern const struct field_info FIELDS[FIELD_COUNT];

// How the field's values are parsed.
struct value_type field_type(enum field field);

static inline bool field_has_flag(enum field field, enum field_flag flag)
{
    return FIELDS[field].flags & flag;
}

static inline bool field_is_duration(enum field field)
{
    return FIELDS[field].kind == FIELD_KIND_NUMBER && FIELDS[field].quantity == QUANTITY_DURATION;
}

// Each takes a pointer to the struct that is the field's home, which must not be the job.
void field_store(enum field field, void *home, union value value);
union value field_load(enum field field, const void *home);

// A bit for each field. To visit those of a set:
//     for (field_set rest = set; rest; rest = field_set_rest(rest))
//         visit(field_set_first(rest));
typedef uint64_t field_set;
_Static_assert(FIELD_COUNT <= 8 * sizeof(field_set), "field_set needs a bit for each field");

static inline field_set field_bit(enum field field)
{
    return (field_set)1 << field;
}

static inline bool field_set_has(field_set set, enum field field)
{
    return set & field_bit(field);
}

// The set must not be empty.
static inline enum field field_set_first(field_set set)
{
    return (enum field)__builtin_ctzll(set);
}

// The set without its first field.
static inline field_set field_set_rest(field_set set)
{
    return set & (set - 1);
}

// Those of the set that have any of these flags.
field_set field_set_with_flags(field_set set, unsigned flags);

// All the fields that have this home.
field_set fields_with_home(enum field_home home);

// Whether a request needs an extension for any of these fields.
bool fields_need_ext(field_set set);

// The fields that cannot stand beside the `given` ones, as those stand in their place.
field_set fields_replaced_by(field_set given);

// Fails if fields that are written together say the same thing twice.
bool fields_agree(field_set given, struct origin origin, struct error *error);
