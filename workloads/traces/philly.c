// Reads the job log of Microsoft's Philly trace: a JSON list of jobs, each with its attempts.
// A job's run time is that of all its finished attempts, and its size that of the first with GPUs.
#include <string.h>

#include "base/io/json.h"
#include "base/util/date.h"
#include "workloads/traces/trace.h"

// A log is recognised by a key within so many bytes of its start.
enum { MAX_SEARCHED_BYTES = 64 * 1024 };

// The parsed JSON keeps no line numbers.
enum { NO_LINE = 0 };

// What a job's finished attempts add up to.
struct attempt_totals {
    int64_t first_start;
    int64_t runtime;
    int64_t gpus; // 0 if no attempt has finished
    int64_t nodes;
};

bool philly_recognise(const struct text *text)
{
    static const char KEY[] = "\"attempts\"";

    if (text->bytes[strspn(text->bytes, " \t\n")] != '[')
        return false;
    size_t size = (size_t)min_i64((int64_t)text->size, MAX_SEARCHED_BYTES);
    return memmem(text->bytes, size, KEY, strlen(KEY)) != NULL;
}

static bool read_time(const json_t *object, const char *key, int64_t *time)
{
    return date_parse(json_text(object, key), DATE_ORDER_UNKNOWN, time) == DATE_READ;
}

static void add_attempt(struct attempt_totals *totals, const json_t *attempt)
{
    int64_t start;
    int64_t end;
    if (!read_time(attempt, "start_time", &start) || !read_time(attempt, "end_time", &end))
        return;
    if (end < start)
        return;

    totals->first_start = min_i64(totals->first_start, start);
    totals->runtime = min_i64(totals->runtime + end - start, DURATION_MAX);
    if (totals->gpus > 0)
        return;

    // The detail has an item for each node, with the names of the GPUs that the job had there.
    const json_t *nodes = json_object_get(attempt, "detail");
    totals->nodes = (int64_t)json_array_size(nodes);
    for (size_t index = 0; index < json_array_size(nodes); index++) {
        const json_t *gpus = json_object_get(json_array_get(nodes, index), "gpus");
        totals->gpus += (int64_t)json_array_size(gpus);
    }
}

static struct attempt_totals sum_attempts(const json_t *job)
{
    struct attempt_totals totals = {.first_start = NEVER};
    const json_t *attempts = json_object_get(job, "attempts");
    for (size_t index = 0; index < json_array_size(attempts); index++)
        add_attempt(&totals, json_array_get(attempts, index));
    return totals;
}

static bool read_job(struct trace *trace, const json_t *job, struct error *error)
{
    int64_t submit;
    if (!read_time(job, "submitted_time", &submit)) {
        trace_skip(trace, NO_LINE, "without a submit time");
        return true;
    }

    struct attempt_totals totals = sum_attempts(job);
    if (totals.gpus == 0) {
        trace_skip(trace, NO_LINE, "for jobs without a finished attempt");
        return true;
    }

    struct job_spec spec = {
        .is_foreign = true,
        .origin = {.source = trace->text->path, .line = NO_LINE},
    };
    const char *id = json_text(job, "jobid");
    if (*id)
        job_spec_set_text(&spec, FIELD_ID, id);
    const char *user = json_text(job, "user");
    if (*user)
        job_spec_set_text(&spec, FIELD_USER, user);

    job_spec_set_number(&spec, FIELD_SUBMIT, submit);
    job_spec_set_number(&spec, FIELD_RUNTIME, totals.runtime);
    job_spec_set_number(&spec, FIELD_RECORDED_WAIT, max_i64(totals.first_start - submit, 0));
    job_spec_set_number(&spec, FIELD_GPUS, min_i64(totals.gpus * WHOLE, AMOUNT_MAX));
    job_spec_set_number(&spec, FIELD_NODES, totals.nodes);
    return stream_builder_add(trace->builder, &spec, error);
}

static bool read_jobs(struct trace *trace, const json_t *jobs, struct error *error)
{
    if (!json_is_array(jobs))
        return fail(error, "%s: Philly's log is a JSON list of jobs", trace->text->path);

    trace->builder->notes.dated = true;
    for (size_t index = 0; index < json_array_size(jobs); index++)
        if (!read_job(trace, json_array_get(jobs, index), error))
            return false;
    return true;
}

bool philly_read(struct trace *trace, struct error *error)
{
    const struct text *text = trace->text;
    json_error_t problem;
    json_t *jobs = json_loadb(text->bytes, text->size, JSON_DECODE_INT_AS_REAL, &problem);
    if (!jobs) {
        struct origin origin = {.source = text->path, .line = (size_t)max_i64(problem.line, 1)};
        return fail_at(error, origin, "the JSON is broken: %s; is the file whole?", problem.text);
    }

    bool is_read = read_jobs(trace, jobs, error);
    json_decref(jobs);
    return is_read;
}
