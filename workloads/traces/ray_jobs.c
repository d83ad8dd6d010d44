// Reads the answer to GET /api/jobs/ of Ray's Jobs API: a JSON list with a record for each job.
//
// Ray's `start_time` is the submit. Ray records neither when a job began to run nor what it asked
// for. `headroom serve` adds the start and the allocation, and a job that `stress` sent to either
// has its fields in its metadata.
#include <stdlib.h>

#include "base/io/doc_read.h"
#include "base/io/doc_visit.h"
#include "base/util/format.h"
#include "base/util/quantity.h"
#include "workloads/traces/trace.h"

#define JOB_KEY "headroom.job"
#define MILLISECOND (SECOND / 1000)

// A time of ten digits is in seconds, which some script has made of Ray's milliseconds.
#define UNIX_SECONDS_FROM 1e9

// A list is recognised by its keys within so many bytes of its start.
enum { MAX_SEARCHED_BYTES = 64 * 1024 };

// A job that failed in one of these ways held nothing, however long it was in the list.
static const char *const ERRORS_BEFORE_START[] = {
    "JOB_SUPERVISOR_ACTOR_START_FAILURE", "JOB_SUPERVISOR_ACTOR_START_TIMEOUT",
    "JOB_SUPERVISOR_ACTOR_UNSCHEDULABLE", "JOB_ENTRYPOINT_COMMAND_START_ERROR",
    "RUNTIME_ENV_SETUP_FAILURE",
};

struct ray_reader {
    struct trace *trace;
    size_t without_start; // jobs whose wait is a part of their run time
    size_t without_size;
    size_t with_only_gpus;
};

// Each is NEVER if the record lacks it.
struct ray_times {
    int64_t submit;
    int64_t start;
    int64_t end;
};

static bool has_key(const struct text *text, const char *quoted)
{
    size_t size = (size_t)min_i64((int64_t)text->size, MAX_SEARCHED_BYTES);
    return memmem(text->bytes, size, quoted, strlen(quoted)) != NULL;
}

bool ray_jobs_recognise(const struct text *text)
{
    const char *start = text->bytes + strspn(text->bytes, " \t\n");
    if (*start != '[')
        return false;

    // It is what a head without jobs answers.
    bool is_empty = start[1 + strspn(start + 1, " \t\n")] == ']';
    return is_empty || (has_key(text, "\"entrypoint\"") && has_key(text, "\"status\""));
}

// Ray gives 0 as the end of a driver that still runs.
static bool read_time(const struct doc *record, const char *key, int64_t *time, struct error *error)
{
    const struct doc *value = doc_get(record, key);
    *time = NEVER;
    if (!value)
        return true;

    const char *text = doc_text_at(record, key);
    char *rest;
    double milliseconds = strtod(text, &rest);
    double microseconds = milliseconds * (double)MILLISECOND;
    bool is_in_range = microseconds >= 0 && microseconds <= (double)DURATION_MAX;
    bool is_in_seconds = milliseconds >= UNIX_SECONDS_FROM && milliseconds < 10 * UNIX_SECONDS_FROM;
    if (rest == text || *rest || !is_in_range || is_in_seconds)
        return fail_at(error, value->origin,
                       "%s must be milliseconds since 1970; save the answer to GET /api/jobs/ as "
                       "it is",
                       key);

    if (milliseconds > 0)
        *time = (int64_t)microseconds;
    return true;
}

static bool read_times(const struct doc *record, struct ray_times *times, struct error *error)
{
    return read_time(record, "start_time", &times->submit, error) &&
           read_time(record, "run_start_time", &times->start, error) &&
           read_time(record, "end_time", &times->end, error);
}

// Starts the spec from the job's own fields, if it has any.
static bool read_own_fields(const struct doc *record, struct job_spec *spec, struct arena *arena,
                            struct error *error)
{
    const struct doc *text = doc_get(doc_get(record, "metadata"), JOB_KEY);
    job_spec_init(spec, record->origin);
    if (!text)
        return true;

    const struct doc *fields;
    if (!doc_expect(text, DOC_TEXT, JOB_KEY, "\"{\\\"gpus\\\": 1}\"", error) ||
        !doc_read(text->text, text->origin, arena, &fields, error))
        return false;
    if (fields && !job_spec_read(spec, fields, arena, error))
        return false;

    // It is on the submitter's clock, and the record says what came of it.
    job_spec_unset(spec, FIELD_CANCEL);
    job_spec_unset(spec, FIELD_RECORDED_WAIT);
    spec->origin = record->origin;
    return true;
}

// Adds a number of the record to a sum.
static bool add_quantity(const struct doc *number, struct origin origin, enum quantity quantity,
                         int64_t *sum, struct error *error)
{
    int64_t amount;
    if (!quantity_parse(quantity, doc_text_at(number, ""), &amount, error))
        return failed_in(error, origin, "allocation");

    *sum = min_i64(*sum + amount, quantity_max(quantity));
    return true;
}

// An allocation is [{tasks, devices: {GPU: SHARE}}], with an item for each node.
static bool read_allocation(const struct doc *allocation, struct job_spec *spec,
                            struct error *error)
{
    int64_t tasks = 0;
    int64_t gpus = 0;
    for (size_t node = 0; node < doc_count(allocation, DOC_LIST); node++) {
        const struct doc *part = allocation->items[node].value;
        if (!add_quantity(doc_get(part, "tasks"), part->origin, QUANTITY_COUNT, &tasks, error))
            return false;

        const struct doc *devices = doc_get(part, "devices");
        for (size_t device = 0; device < doc_count(devices, DOC_MAP); device++)
            if (!add_quantity(devices->items[device].value, part->origin, QUANTITY_AMOUNT, &gpus,
                              error))
                return false;
    }

    field_set of_gpus = field_bit(FIELD_GPUS) | field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES) |
                        field_bit(FIELD_SHARDS) | field_bit(FIELD_MPS) |
                        field_bit(FIELD_GPU_MEMORY);
    if (tasks > 0 && !(spec->given & of_gpus))
        job_spec_set_number(spec, FIELD_GPUS, gpus / tasks);
    return true;
}

// Under `serve --speed`, the job's own durations are on another clock than the record's times.
static void scale_limit(struct job_spec *spec, int64_t stated, int64_t observed)
{
    int64_t limit = job_spec_number(spec, FIELD_LIMIT, NEVER);
    if (limit == NEVER || limit < 0 || stated == 0)
        return;

    wide_int scaled = (wide_int)limit * observed / stated + 1;
    job_spec_set_number(spec, FIELD_LIMIT, scaled < DURATION_MAX ? (int64_t)scaled : DURATION_MAX);
}

// For a job that Headroom's head saw start.
static void set_observed_run(struct job_spec *spec, const char *state, struct ray_times times)
{
    int64_t observed = times.end - times.start;
    int64_t stated = job_spec_number(spec, FIELD_RUNTIME, NEVER);
    job_spec_set_number(spec, FIELD_RECORDED_WAIT, times.start - times.submit);

    // The record's times are rounded, so a stated run time that agrees with them is more exact.
    bool has_run_out = strcmp(state, "completed") == 0 || strcmp(state, "failed") == 0;
    if (has_run_out && stated != NEVER && llabs(observed - stated) <= MILLISECOND)
        return;

    // What was observed includes the time that checkpoints took.
    bool has_checkpoint_cost = job_spec_number(spec, FIELD_CHECKPOINT_COST, 0) > 0;
    job_spec_unset(spec, FIELD_CHECKPOINT_COST);
    if (has_run_out && stated != NEVER && !has_checkpoint_cost)
        scale_limit(spec, stated, observed);

    job_spec_set_number(spec, FIELD_RUNTIME, observed);
    if (strcmp(state, "timeout") == 0) {
        job_spec_set_number(spec, FIELD_LIMIT, max_i64(observed, 1));
        job_spec_set_number(spec, FIELD_RUNTIME, observed + SECOND);
    }
}

// For a job of real Ray, whose record has only the time from its submit to its end.
static void set_unobserved_run(struct ray_reader *reader, struct job_spec *spec, const char *status,
                               struct ray_times times)
{
    int64_t span = times.end - times.submit;
    bool ran_as_stated =
        strcmp(status, "SUCCEEDED") == 0 && job_spec_number(spec, FIELD_RUNTIME, NEVER) <= span;

    // Ray enforces no limit.
    job_spec_unset(spec, FIELD_LIMIT);
    if (ran_as_stated)
        return;

    job_spec_set_number(spec, FIELD_RUNTIME, span);
    reader->without_start++;
}

static bool is_of_own_head(const struct doc *record)
{
    return doc_get(record, "state") && doc_get(record, "sequence");
}

// NULL if the job can be replayed.
static const char *reason_to_skip(const struct doc *record, const struct job_spec *spec,
                                  struct ray_times times)
{
    if (times.submit == NEVER)
        return "without a start_time";
    if (times.end == NEVER)
        return "for jobs that had not ended";

    bool has_start = times.start != NEVER;
    if (times.end < times.submit || (has_start && times.start < times.submit) ||
        (has_start && times.start > times.end))
        return "whose times are out of order";

    // One that was stopped as it waited did take a place in the queue, if it says for how long.
    bool was_withdrawn =
        strcmp(doc_text_at(record, "state"), "cancelled") == 0 && job_spec_has(spec, FIELD_RUNTIME);
    const char *error_type = doc_text_at(record, "error_type");
    if (names_find(NAMES(ERRORS_BEFORE_START), error_type) != NO_INDEX ||
        (is_of_own_head(record) && !has_start && !was_withdrawn))
        return "for jobs that never started";
    return NULL;
}

static void set_run(struct ray_reader *reader, const struct doc *record, struct job_spec *spec,
                    struct ray_times times)
{
    const char *status = doc_text_at(record, "status");
    const char *state = doc_text_at(record, "state");
    job_spec_set_number(spec, FIELD_SUBMIT, times.submit);
    if (strcmp(status, "FAILED") == 0 && strcmp(state, "timeout") != 0)
        job_spec_set_number(spec, FIELD_FAILS, true);

    if (times.start != NEVER) {
        set_observed_run(spec, state, times);
    } else if (is_of_own_head(record)) {
        spec->never_started = true;
        job_spec_set_number(spec, FIELD_CANCEL, times.end);
    } else {
        set_unobserved_run(reader, spec, status, times);
    }
}

static void set_names(const struct doc *record, struct job_spec *spec)
{
    // A driver that was started outside the API has only a job_id.
    const char *id = doc_text_at(record, "submission_id");
    if (!*id)
        id = doc_text_at(record, "job_id");
    if (*id)
        job_spec_set_text(spec, FIELD_ID, id);

    const char *user = doc_text_at(record, "metadata.user");
    if (*user && !job_spec_has(spec, FIELD_USER))
        job_spec_set_text(spec, FIELD_USER, user);
}

static bool read_size(struct ray_reader *reader, const struct doc *record, struct job_spec *spec,
                      struct error *error)
{
    bool has_size = field_set_with_flags(spec->given, FIELD_IS_SIZE) != 0;
    if (!read_allocation(doc_get(record, "allocation"), spec, error))
        return false;

    // A size that a job states is for each task, and no total to be divided.
    bool is_whole = job_spec_has(spec, FIELD_SBATCH) || job_spec_has(spec, FIELD_BUNDLES);
    if (has_size && !is_whole && !job_spec_has(spec, FIELD_TASKS))
        job_spec_set_number(spec, FIELD_TASKS, 1);

    if (!has_size && job_spec_has(spec, FIELD_GPUS))
        reader->with_only_gpus++;
    else if (!has_size)
        reader->without_size++;
    return true;
}

static bool add_job(struct ray_reader *reader, const struct doc *record, struct arena *arena,
                    struct error *error)
{
    if (!doc_get(record, "status"))
        return fail_at(error, record->origin,
                       "this is not a job's record, which has a status; save the answer to GET "
                       "/api/jobs/ as it is");

    struct ray_times times;
    struct job_spec spec;
    if (!read_times(record, &times, error) || !read_own_fields(record, &spec, arena, error))
        return false;

    const char *reason = reason_to_skip(record, &spec, times);
    if (reason) {
        trace_skip(reader->trace, record->origin.line, reason);
        return true;
    }

    if (!read_size(reader, record, &spec, error))
        return false;

    spec.is_foreign = true;
    set_names(record, &spec);
    set_run(reader, record, &spec, times);
    return stream_builder_add(reader->trace->builder, &spec, error);
}

static bool visit_record(void *context, const struct doc *record, struct error *error)
{
    struct arena arena = {0};
    bool is_read = add_job(context, record, &arena, error);
    arena_free(&arena);
    return is_read;
}

static void warn_of_unknowns(const struct ray_reader *reader)
{
    const struct trace *trace = reader->trace;
    const struct stream_builder *builder = trace->builder;
    const char *path = trace->text->path;
    const char *stream = builder->stream->name;

    if (reader->without_start > 0)
        warn(trace->warnings,
             "%s: Ray does not record when a job began to run, so the run time of %s is from "
             "submit to end. That includes any wait, which makes the load too high",
             path, human_count((double)reader->without_start, "job").text);

    bool gives_size = stream_builder_supplies(builder, FIELD_CPUS) ||
                      stream_builder_supplies(builder, FIELD_GPUS) ||
                      stream_fields_replace_size(&builder->stream->fields);
    if (reader->without_size > 0 && !gives_size)
        warn(trace->warnings,
             "%s: Ray does not record what a job or its tasks took, so one CPU and no GPU is "
             "assumed for %s; say what they take, as in --set workload.%s.gpus=1",
             path, human_count((double)reader->without_size, "job").text, stream);
    if (reader->with_only_gpus > 0 && !stream_builder_supplies(builder, FIELD_CPUS))
        warn(trace->warnings,
             "%s: the list has the GPUs of %s, but not their CPUs or memory, so one CPU is "
             "assumed; say what they take, as in --set workload.%s.cpus=4",
             path, human_count((double)reader->with_only_gpus, "job").text, stream);
}

bool ray_jobs_read(struct trace *trace, struct error *error)
{
    static const char *const UNWANTED[] = {"runtime_env", "driver_info"};

    struct ray_reader reader = {.trace = trace};
    struct doc_visitor visitor = {
        .visit = visit_record, .context = &reader, .list_key = "", .unwanted = NAMES(UNWANTED)};
    trace->builder->notes.dated = true;

    struct origin start = {.source = trace->text->path, .line = 1};
    if (!doc_visit_json(trace->text->bytes, start, &visitor, error))
        return false;

    warn_of_unknowns(&reader);
    return true;
}
