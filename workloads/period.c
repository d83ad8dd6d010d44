#include "workloads/period.h"

#include "base/format.h"
#include "base/memory.h"

static bool take_bound(const struct builder *builder, const struct bound *bound, const char *key,
                       int64_t *time, struct error *error)
{
    if (!bound->origin.source)
        return true;
    if (bound->is_date != builder_has_dates(builder))
        return fail_at(error, bound->origin,
                       bound->is_date ? "%s: this trace has no dates; write a time like 7d"
                                      : "%s: this trace has dates; write one like 2026-03-01",
                       key);
    *time = bound->time;
    return true;
}

bool period_choose(const struct builder *builder, struct period *period, struct error *error)
{
    const struct stream *stream = builder->stream;
    *period = (struct period){.from = 0, .to = NEVER};
    if (builder->notes.has_period && builder_has_dates(builder) && !builder->is_timeless)
        *period = builder->notes.period;
    else if (builder_has_dates(builder))
        period->from = builder->earliest;
    if (!take_bound(builder, &stream->from, "from", &period->from, error) ||
        !take_bound(builder, &stream->to, "to", &period->to, error))
        return false;
    if (builder_follows_calendar(builder) && builder->start != NEVER)
        period->from = most(period->from, builder->start);
    if (period->from < period->to)
        return true;
    return fail_at(error, stream->origin,
                   "stream '%s': its period would end before it begins; check `from`, `to` and "
                   "`start` against the trace's own times",
                   stream->name);
}

// NEVER for a job that did not start.
static int64_t recorded_start(const struct builder *builder, const struct job *job)
{
    if (job->recorded_wait != NEVER)
        return job->submit + job->recorded_wait;
    return builder->has_recorded_waits ? NEVER : job->submit;
}

// For a job that was submitted before `from`. False if it was over by then.
static bool carry_over(const struct builder *builder, struct job *job, int64_t from)
{
    int64_t start = recorded_start(builder, job);
    if (job->own_cancel && job->cancel <= from)
        return false;
    if (start < from) {
        int64_t done = from - start;
        if (done >= job_duration(job))
            return false;
        job->runtime -= done;
        if (job->limit != NEVER)
            job->limit -= done;
        job->recorded_wait = NEVER;
        job->already_running = true;
    } else if (job->recorded_wait != NEVER) {
        job->recorded_wait = start - from;
    }
    job->submit = from;
    return true;
}

struct carried_job {
    struct job job;
    struct total size; // zeroed for one that waits
    int64_t submit;    // as recorded
    size_t row;
};

// Those that ran go first, the largest first so that all find room again. The rest keep their
// order in the queue.
static int compare_carried(const void *first, const void *second)
{
    const struct carried_job *a = first;
    const struct carried_job *b = second;
    if (a->size.gpus != b->size.gpus)
        return a->size.gpus > b->size.gpus ? -1 : 1;
    if (a->size.cpus != b->size.cpus)
        return a->size.cpus > b->size.cpus ? -1 : 1;
    if (a->submit != b->submit)
        return a->submit < b->submit ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

size_t period_cut(struct builder *builder, struct period period)
{
    if (builder->earliest >= period.from && builder->latest < period.to)
        return 0;
    struct workload *workload = builder->workload;
    struct job *jobs = workload->jobs.items + builder->first_job;
    size_t count = workload->jobs.count - builder->first_job;
    ARRAY(struct carried_job) carried = {0};
    size_t within = 0;
    builder->latest = period.from;
    for (size_t row = 0; row < count; row++) {
        struct carried_job early = {.job = jobs[row], .submit = jobs[row].submit, .row = row};
        if (early.submit >= period.to)
            continue;
        if (early.submit >= period.from) {
            builder->latest = most(builder->latest, early.submit);
            jobs[within++] = early.job;
        } else if (carry_over(builder, &early.job, period.from)) {
            if (early.job.already_running)
                early.size = request_total(workload_request(workload, early.job.request));
            array_push(&carried, early);
        }
    }

    if (carried.count > 0)
        qsort(carried.items, carried.count, sizeof *carried.items, compare_carried);
    memmove(jobs + carried.count, jobs, within * sizeof *jobs);
    for (size_t index = 0; index < carried.count; index++)
        jobs[index] = carried.items[index].job;
    size_t kept = carried.count + within;
    workload->jobs.count = builder->first_job + kept;
    array_free(&carried);
    return count - kept;
}
