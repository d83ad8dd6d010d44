#include "workloads/mix_variation.h"

#include "base/util/format.h"
#include "workloads/streams/stream_load.h"
#include "workloads/streams/stream_resample.h"

static bool is_varied(const struct stream *stream, struct mix_options draw)
{
    if (stream_is_generated(stream))
        return false;
    return stream->resamples || stream_load(stream, draw.growth) != 1;
}

static bool resample(const struct stream *stream, struct stream_jobs *jobs, struct mix_options draw,
                     struct warnings *warnings, struct error *error)
{
    int64_t block = stream_resample_block(jobs);
    if (block == 0)
        return fail_at(error, doc_get(stream->keys, "resample")->origin,
                       "stream '%s' cannot be resampled, as all its jobs arrive at once; give them "
                       "submit times, or remove `resample`",
                       stream->name);

    warn(warnings,
         "stream '%s' is resampled in blocks of %s, out of %s. The intervals show how much such a "
         "period varies by chance. They cannot show new users or new kinds of work, a busy spell "
         "that outlasts a block, or how far the simulation is from the real site",
         stream->name, human_duration(in_seconds(block)).text,
         human_duration(in_seconds(jobs->to - jobs->from)).text);

    // The seed is not the stream's own, so that traces of one period stay in step.
    stream_resample_apply(jobs, rng_streams_init(draw.seed, draw.replication, "").seed);
    return true;
}

// `other_jobs` is how many the rest of the workload has.
static bool vary_stream(const struct stream *stream, struct stream_jobs *jobs, size_t other_jobs,
                        struct mix_options draw, struct warnings *warnings, struct error *error)
{
    if (stream->resamples && !resample(stream, jobs, draw, warnings, error))
        return false;

    double load = stream_load(stream, draw.growth);
    if (load * (double)jobs->jobs.count + (double)other_jobs > WORKLOAD_MAX_JOBS)
        return fail_too_many_jobs(stream->origin, error);
    if (load != 1)
        stream_load_apply(jobs, load,
                          rng_streams_init(draw.seed, draw.replication, stream->name).seed);
    return true;
}

static void append_jobs(job_list *list, const struct job *jobs, size_t count)
{
    array_reserve(list, list->count + count);
    for (size_t index = 0; index < count; index++)
        array_push(list, jobs[index]);
}

// A stream that states no period has one from its first job to the end of its arrivals.
static struct stream_jobs jobs_of_span(struct workload *workload, const struct stream_span *span)
{
    struct stream_jobs jobs = {
        .workload = workload,
        .carried_count = span->carried_count,
        .from = span->period_end ? span->start : NEVER,
        .to = span->period_end ? span->period_end : span->arrivals_end + 1,
        .compression = span->compression,
    };
    append_jobs(&jobs.jobs, workload->jobs.items + span->first_job, span->job_count);

    // Rounding under `compress` can put a job at the very end of a stated period.
    for (size_t index = 0; index < jobs.jobs.count; index++) {
        jobs.from = min_i64(jobs.from, jobs.jobs.items[index].submit);
        jobs.to = max_i64(jobs.to, jobs.jobs.items[index].submit + 1);
    }
    return jobs;
}

bool mix_vary_given_jobs(const struct mix *mix, struct mix_options draw,
                         const struct stream_span *spans, struct workload *workload,
                         struct warnings *warnings, struct error *error)
{
    bool any_is_varied = false;
    for (size_t index = 0; index < mix->count; index++)
        any_is_varied |= is_varied(&mix->streams[index], draw);
    if (!any_is_varied)
        return true;

    job_list all = {0};
    bool succeeded = true;
    for (size_t index = 0; succeeded && index < mix->count; index++) {
        const struct stream *stream = &mix->streams[index];
        struct stream_jobs jobs = jobs_of_span(workload, &spans[index]);
        size_t later_jobs = workload->jobs.count - spans[index].first_job - jobs.jobs.count;
        if (is_varied(stream, draw) && jobs.jobs.count > 0)
            succeeded = vary_stream(stream, &jobs, all.count + later_jobs, draw, warnings, error);
        append_jobs(&all, jobs.jobs.items, jobs.jobs.count);
        array_free(&jobs.jobs);
    }

    array_free(&workload->jobs);
    workload->jobs.items = all.items;
    workload->jobs.count = all.count;
    workload->jobs.capacity = all.capacity;

    // The dependency of a job that was left out must not count as one on an unknown id.
    workload_drop_unused_requests(workload);
    return succeeded;
}
