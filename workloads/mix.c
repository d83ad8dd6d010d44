#include "workloads/mix.h"

#include "base/util/memory.h"

static bool add_jobs(struct stream_builder *builder, struct file_cache *file_cache,
                     struct error *error)
{
    const struct stream *stream = builder->stream;
    if (stream->trace)
        return file_cache_read_trace(file_cache, builder, error);
    if (!stream->jobs)
        return stream_builder_generate(builder, error);
    for (size_t index = 0; index < stream->job_count; index++) {
        struct job_spec spec = stream->jobs[index];
        if (!stream_builder_add(builder, &spec, error))
            return false;
    }
    return true;
}

static bool any_random(const struct distribution *distributions, size_t count)
{
    while (count > 0)
        if (distribution_is_random(&distributions[--count]))
            return true;
    return false;
}

static bool stream_is_random(const struct stream *stream)
{
    const struct arrivals *arrivals = &stream->arrivals;
    const struct distribution others[] = {stream->count, stream->period,  stream->compress,
                                          stream->delay, arrivals->every, arrivals->size,
                                          arrivals->over};
    return arrivals->kind == ARRIVE_POISSON || arrivals->over.constant.number > 0 ||
           any_random(others, LENGTH(others)) || any_random(stream->pattern.fields, FIELD_COUNT) ||
           any_random(stream->pattern.resources, stream->pattern.resource_count);
}

bool mix_is_given(const struct mix *mix)
{
    for (size_t index = 0; index < mix->count; index++)
        if (!mix->streams[index].trace && !mix->streams[index].jobs)
            return false;
    return true;
}

bool mix_is_random(const struct mix *mix)
{
    for (size_t index = 0; index < mix->count; index++)
        if (stream_is_random(&mix->streams[index]))
            return true;
    return false;
}

static int64_t first_date(const struct mix *mix, const struct stream_span *spans)
{
    int64_t first = NEVER;
    for (size_t index = 0; index < mix->count; index++)
        if (spans[index].follows_calendar)
            first = min_i64(first, spans[index].date);
    for (size_t index = 0; first == NEVER && index < mix->count; index++)
        if (spans[index].date)
            first = spans[index].date;
    return first == NEVER ? 0 : first;
}

static void postpone(struct workload *workload, struct stream_span *span, int64_t by)
{
    struct job *jobs = workload->jobs.items + span->first_job;
    for (size_t index = 0; index < span->job_count; index++) {
        jobs[index].submit += by;
        if (jobs[index].cancel != NEVER && jobs[index].own_cancel)
            jobs[index].cancel += by;
        jobs[index].cancel = max_i64(jobs[index].cancel, jobs[index].submit);
    }
    span->arrivals_end += by;
    if (span->period_end)
        span->period_end += by;
}

// Puts dated traces where their dates say, and sets what follows for the whole workload.
static void align_streams(const struct mix *mix, struct stream_span *spans,
                          struct workload *workload)
{
    workload->epoch = mix->start != NEVER ? mix->start : first_date(mix, spans);
    workload->zone = mix->zone;
    for (size_t index = 0; index < mix->count; index++) {
        struct stream_span *span = &spans[index];
        if (span->follows_calendar && span->date > workload->epoch)
            postpone(workload, span,
                     time_compressed(span->date - workload->epoch, span->compression));
        workload->arrivals_end = max_i64(workload->arrivals_end, span->arrivals_end);
        workload->period_end = max_i64(workload->period_end, span->period_end);
    }
    // Jobs of another stream that come later would else be left out of use and cost.
    if (workload->period_end && workload->arrivals_end > workload->period_end)
        workload->period_end = 0;
}

static bool check_counts(const struct mix *mix, struct error *error)
{
    int64_t counted = 0;
    for (const struct stream *stream = mix->streams; stream < mix->streams + mix->count; stream++) {
        if (stream->has_count && !stream->has_period)
            counted += stream->count.constant.number;
        if (counted > WORKLOAD_MAX_JOBS)
            return stream_builder_too_many(stream->count.origin, error);
    }
    return true;
}

bool mix_build(const struct mix *mix, struct draw draw, struct file_cache *file_cache,
               struct workload *workload, struct warnings *warnings, struct error *error)
{
    // So that too many are refused before the first streams are drawn.
    bool built = check_counts(mix, error);
    struct stream_span *spans = memory_zeroed(mix->count + 1, sizeof *spans);
    for (size_t index = 0; built && index < mix->count; index++) {
        const struct stream *stream = &mix->streams[index];
        if (intern_count(&workload->streams) >= WORKLOAD_MAX_STREAMS) {
            built = fail_at(error, stream->origin, "more than 10,000 streams; join some");
            break;
        }
        struct stream_builder builder;
        stream_builder_init(&builder, workload, stream,
                            rng_streams_init(draw.seed, draw.replication, stream->name),
                            draw.growth);
        builder.keeps_traces = draw.keeps_traces;
        builder.is_timeless = draw.is_timeless;
        builder.start = mix->start;
        if (mix->start != NEVER)
            builder.clock.time_of_day =
                (mix->start + time_zone_offset(mix->zone, mix->start)) % DAY;
        builder.request_builder =
            (struct request_builder){draw.submit_context, &workload->parts, warnings,
                                     .name = stream->name, .makes_workload = true};
        built = add_jobs(&builder, file_cache, error) &&
                stream_builder_check(&builder, warnings, error) &&
                stream_builder_finish(&builder, &spans[index], warnings, error);
        stream_builder_free(&builder);
    }
    if (built) {
        align_streams(mix, spans, workload);
        workload_sort(workload);
    }
    free(spans);
    return built;
}
