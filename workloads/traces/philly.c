// The job log of Microsoft's Philly trace: a JSON list of jobs, each with its attempts.
#include <string.h>

#include "base/io/json.h"
#include "base/util/date.h"
#include "workloads/traces/trace.h"

bool philly_recognise(const struct text *text)
{
    return text->bytes[strspn(text->bytes, " \t\n")] == '[' &&
           memmem(text->bytes, (size_t)min_i64((int64_t)text->size, 1 << 16), "\"attempts\"",
                  strlen("\"attempts\""));
}

static bool read_time(const json_t *object, const char *key, int64_t *time)
{
    return date_parse(json_text(object, key), DATE_ORDER_UNKNOWN, time) == DATE_READ;
}

// Its run time is that of all its attempts, and its size that of the first that has one.
static bool read_job(struct trace *trace, const json_t *job, struct error *error)
{
    struct job_spec spec = {.is_foreign = true, .origin = {trace->text->path, 0}};
    int64_t submit, first_start = NEVER, runtime = 0, gpus = 0, nodes = 0;
    size_t index;
    const json_t *attempt;
    json_array_foreach (json_object_get(job, "attempts"), index, attempt) {
        int64_t start, end;
        if (!read_time(attempt, "start_time", &start) || !read_time(attempt, "end_time", &end) ||
            end < start)
            continue;
        first_start = min_i64(first_start, start);
        runtime = min_i64(runtime + end - start, DURATION_MAX);
        const json_t *detail = gpus ? NULL : json_object_get(attempt, "detail");
        for (size_t node = 0; node < json_array_size(detail); node++) {
            gpus += (int64_t)json_array_size(json_object_get(json_array_get(detail, node), "gpus"));
            nodes = (int64_t)node + 1;
        }
    }
    bool is_dated = read_time(job, "submitted_time", &submit);
    if (!is_dated || gpus == 0) {
        trace_skip(trace, 0,
                   is_dated ? "for jobs without a finished attempt" : "without a submit time");
        return true;
    }
    if (*json_text(job, "jobid"))
        job_spec_set_text(&spec, FIELD_ID, json_text(job, "jobid"));
    if (*json_text(job, "user"))
        job_spec_set_text(&spec, FIELD_USER, json_text(job, "user"));
    job_spec_set_number(&spec, FIELD_SUBMIT, submit);
    job_spec_set_number(&spec, FIELD_RUNTIME, runtime);
    job_spec_set_number(&spec, FIELD_RECORDED_WAIT, max_i64(first_start - submit, 0));
    job_spec_set_number(&spec, FIELD_GPUS, min_i64(gpus * WHOLE, AMOUNT_MAX));
    job_spec_set_number(&spec, FIELD_NODES, nodes);
    return stream_builder_add(trace->builder, &spec, error);
}

bool philly_read(struct trace *trace, struct error *error)
{
    json_t *jobs = trace_json(trace, error);
    bool read = jobs && (json_is_array(jobs) ||
                         fail(error, "%s: Philly's log is a JSON list of jobs", trace->text->path));
    trace->builder->notes.dated = true;
    for (size_t index = 0; read && index < json_array_size(jobs); index++)
        read = read_job(trace, json_array_get(jobs, index), error);
    json_decref(jobs);
    return read;
}
