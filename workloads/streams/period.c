#include "workloads/streams/period.h"

#include "base/util/sort.h"

// The `from` of a period whose beginning is still open. An open `to` is NEVER.
#define OPEN_START INT64_MIN

// The period as far as it is known before the last job has been read.
static struct period known_period(const struct stream_builder *builder, bool has_dates)
{
    const struct stream *stream = builder->stream;
    struct period period = {.from = OPEN_START, .to = NEVER};
    if (builder->notes.has_period && has_dates && !builder->is_timeless)
        period = builder->notes.period;
    if (stream->from.is_given)
        period.from = stream->from.time;
    if (stream->to.is_given)
        period.to = stream->to.time;

    // A trace that follows the calendar cannot begin before the scenario does.
    if (has_dates && !stream_has_delay(stream) && builder->start != NEVER)
        period.from = max_i64(period.from, builder->start);
    return period;
}

enum period_relation period_relation_of(const struct stream_builder *builder,
                                        const struct job_spec *spec, field_set recorded)
{
    int64_t submit = spec->values[FIELD_SUBMIT].number;
    struct period period = known_period(builder, stream_builder_is_date(builder, submit));
    if (submit >= period.from) {
        bool is_too_late = period.to != NEVER && submit >= period.to;
        return is_too_late ? JOB_OUTSIDE_PERIOD : JOB_WITHIN_PERIOD;
    }

    if (field_set_has(recorded, FIELD_CANCEL) && spec->values[FIELD_CANCEL].number <= period.from)
        return JOB_OUTSIDE_PERIOD;

    int64_t start = submit + job_spec_number(spec, FIELD_RECORDED_WAIT, 0);
    if (spec->never_started || start >= period.from)
        return JOB_WAITED_AT_START;

    int64_t duration = min_i64(spec->values[FIELD_RUNTIME].number, job_spec_limit(spec));
    if (start + duration > period.from)
        return JOB_RAN_AT_START;
    return JOB_OUTSIDE_PERIOD;
}

void period_carry_over(const struct stream_builder *builder, struct job *job)
{
    int64_t from = known_period(builder, stream_builder_is_date(builder, job->submit)).from;
    int64_t start = job->submit;
    if (job->recorded_wait != NEVER)
        start += job->recorded_wait;

    if (!job->already_running) {
        if (job->recorded_wait != NEVER)
            job->recorded_wait = start - from;
        return;
    }

    int64_t done = max_i64(from - start, 0);
    job->runtime = max_i64(job->runtime - done, 0);
    if (job->limit != NEVER)
        job->limit = max_i64(job->limit - done, 1);
    job->recorded_wait = NEVER;
}

// A bound must be a date if the trace has dates, and only then.
static bool check_bound(const struct stream_builder *builder, const struct period_bound *bound,
                        const char *key, struct error *error)
{
    if (!bound->is_given || bound->is_date == stream_builder_has_dates(builder))
        return true;
    if (bound->is_date)
        return fail_at(error, bound->origin, "%s: this trace has no dates; write a time like 7d",
                       key);
    return fail_at(error, bound->origin, "%s: this trace has dates; write one like 2026-03-01",
                   key);
}

bool period_choose(const struct stream_builder *builder, struct period *period, struct error *error)
{
    const struct stream *stream = builder->stream;
    if (!check_bound(builder, &stream->from, "from", error))
        return false;
    if (!check_bound(builder, &stream->to, "to", error))
        return false;

    bool has_dates = stream_builder_has_dates(builder);
    *period = known_period(builder, has_dates);
    if (period->from == OPEN_START)
        period->from = has_dates ? builder->earliest : 0;

    if (period->from >= period->to)
        return fail_at(error, stream->origin,
                       "stream '%s': its period would end before it begins; check `from`, `to` and "
                       "`start` against the trace's own times",
                       stream->name);
    return true;
}

struct carried_job {
    struct job job;
    size_t row;

    // Both are zeroed for a job that waited.
    bool needs_certain_nodes;
    struct request_totals size;
};

static struct carried_job carried_job_of(const struct workload *workload, const struct job *job,
                                         size_t row)
{
    struct carried_job carried = {.job = *job, .row = row};
    if (job->already_running) {
        const struct request *request = workload_request(workload, job->request);
        carried.needs_certain_nodes = request->gpu_model || request_source(request)->constraint;
        carried.size = request_total(request);
    }
    return carried;
}

// The jobs that ran go first. So that they all fit again, those with the least choice of nodes
// lead, and then the largest. The jobs that waited keep their order in the queue.
static int compare_carried(const void *first, const void *second)
{
    const struct carried_job *a = first;
    const struct carried_job *b = second;
    if (a->needs_certain_nodes != b->needs_certain_nodes)
        return a->needs_certain_nodes ? -1 : 1;
    if (a->size.gpus != b->size.gpus)
        return a->size.gpus > b->size.gpus ? -1 : 1;
    if (a->size.cpus != b->size.cpus)
        return a->size.cpus > b->size.cpus ? -1 : 1;
    if (a->job.submit != b->job.submit)
        return compare_i64(a->job.submit, b->job.submit);
    return compare_i64((int64_t)a->row, (int64_t)b->row);
}

void period_submit_carried_jobs(struct stream_builder *builder, int64_t from)
{
    if (builder->earliest >= from)
        return;
    struct workload *workload = builder->workload;
    struct job *jobs = workload->jobs.items + builder->first_job;
    size_t count = stream_builder_job_count(builder);

    // Take the carried jobs out, and close up the rest.
    ARRAY(struct carried_job) carried = {0};
    size_t others = 0;
    for (size_t row = 0; row < count; row++) {
        if (jobs[row].submit < from) {
            array_push(&carried, carried_job_of(workload, &jobs[row], row));
        } else {
            jobs[others] = jobs[row];
            others++;
        }
    }

    array_sort(&carried, compare_carried);
    memmove(jobs + carried.count, jobs, others * sizeof *jobs);
    for (size_t index = 0; index < carried.count; index++) {
        jobs[index] = carried.items[index].job;
        jobs[index].submit = from;
    }

    builder->carried_count = carried.count;
    builder->latest = max_i64(builder->latest, from);
    array_free(&carried);
}
