#include "workloads/streams/period.h"

#include "base/util/format.h"
#include "base/util/memory.h"

// As far as it is known before the last job. An end that is open is INT64_MIN, or NEVER.
static struct period stated_period(const struct stream_builder *builder, bool has_dates)
{
    const struct stream *stream = builder->stream;
    struct period period = {.from = INT64_MIN, .to = NEVER};
    if (builder->notes.has_period && has_dates && !builder->is_timeless)
        period = builder->notes.period;
    if (stream->from.origin.source)
        period.from = stream->from.time;
    if (stream->to.origin.source)
        period.to = stream->to.time;
    if (has_dates && !stream->delay.origin.source && builder->start != NEVER)
        period.from = max_i64(period.from, builder->start);
    return period;
}

enum period_standing period_standing(const struct stream_builder *builder,
                                     const struct job_spec *spec, field_set own)
{
    int64_t submit = spec->values[FIELD_SUBMIT].number;
    struct period period = stated_period(builder, stream_builder_is_date(builder, submit));
    if (submit >= period.from)
        return submit < period.to || period.to == NEVER ? STANDING_WITHIN : STANDING_OUTSIDE;
    if (own & field_bit(FIELD_CANCEL) && spec->values[FIELD_CANCEL].number <= period.from)
        return STANDING_OUTSIDE;

    int64_t start = submit + job_spec_number(spec, FIELD_RECORDED_WAIT, 0);
    if (spec->never_started || start >= period.from)
        return STANDING_WAITING;
    int64_t duration = min_i64(spec->values[FIELD_RUNTIME].number, job_spec_limit(spec));
    return start + duration > period.from ? STANDING_RUNNING : STANDING_OUTSIDE;
}

void period_carry_over(const struct stream_builder *builder, struct job *job)
{
    int64_t from = stated_period(builder, stream_builder_is_date(builder, job->submit)).from;
    int64_t start = job->submit + (job->recorded_wait == NEVER ? 0 : job->recorded_wait);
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

static bool check_bound(const struct stream_builder *builder, const struct bound *bound,
                        const char *key, struct error *error)
{
    if (!bound->origin.source || bound->is_date == stream_builder_has_dates(builder))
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
    if (!check_bound(builder, &stream->from, "from", error) ||
        !check_bound(builder, &stream->to, "to", error))
        return false;
    *period = stated_period(builder, stream_builder_has_dates(builder));
    if (period->from == INT64_MIN)
        period->from = stream_builder_has_dates(builder) ? builder->earliest : 0;
    if (period->from < period->to)
        return true;
    return fail_at(error, stream->origin,
                   "stream '%s': its period would end before it begins; check `from`, `to` and "
                   "`start` against the trace's own times",
                   stream->name);
}

struct carried_job {
    struct job job;
    bool needs_certain_nodes;
    struct request_totals size; // zeroed for one that waits
    size_t row;
};

// Those that ran go first. So that all find room again, those with the least choice of nodes lead,
// and then the largest. The jobs that waited keep their order in the queue.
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

void period_begin(struct stream_builder *builder, int64_t from)
{
    if (builder->earliest >= from)
        return;
    struct workload *workload = builder->workload;
    struct job *jobs = workload->jobs.items + builder->first_job;
    size_t count = workload->jobs.count - builder->first_job;
    ARRAY(struct carried_job) carried = {0};
    size_t within = 0;
    for (size_t row = 0; row < count; row++) {
        if (jobs[row].submit >= from) {
            jobs[within++] = jobs[row];
            continue;
        }
        struct carried_job early = {.job = jobs[row], .row = row};
        if (early.job.already_running) {
            const struct request *request = workload_request(workload, early.job.request);
            early.needs_certain_nodes = request->gpu_model || request_source(request)->constraint;
            early.size = request_total(request);
        }
        array_push(&carried, early);
    }

    if (carried.count > 0)
        qsort(carried.items, carried.count, sizeof *carried.items, compare_carried);
    memmove(jobs + carried.count, jobs, within * sizeof *jobs);
    for (size_t index = 0; index < carried.count; index++) {
        jobs[index] = carried.items[index].job;
        jobs[index].submit = from;
    }
    builder->latest = max_i64(builder->latest, from);
    array_free(&carried);
}
