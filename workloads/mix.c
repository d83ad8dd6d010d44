#include "workloads/mix.h"

#include "base/util/memory.h"
#include "workloads/mix_variation.h"

// What building each stream of a mix needs.
struct mix_builder {
    const struct mix *mix;
    struct mix_options draw;
    struct file_cache *file_cache;
    struct workload *workload;
    struct job_names *job_names;
    struct warnings *warnings;
};

static bool any_is_random(const struct distribution *distributions, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (distribution_is_random(&distributions[index]))
            return true;
    return false;
}

static bool stream_is_random(const struct stream *stream)
{
    // A load that is no whole number takes a random part of the jobs that are given.
    if (stream->resamples || (!stream_is_generated(stream) && stream->load % MILLION != 0))
        return true;

    // The jobs of a burst that is spread `over` a time arrive at random within it.
    const struct arrivals *arrivals = &stream->arrivals;
    if (arrivals->kind == ARRIVE_POISSON || arrivals->over.constant.number > 0)
        return true;

    const struct distribution keys[] = {stream->count, stream->period,  stream->compress,
                                        stream->delay, arrivals->every, arrivals->size,
                                        arrivals->over};
    const struct stream_fields *fields = &stream->fields;
    return any_is_random(keys, LENGTH(keys)) || any_is_random(fields->distributions, FIELD_COUNT) ||
           any_is_random(fields->resources, fields->resource_count);
}

bool mix_is_random(const struct mix *mix)
{
    for (size_t index = 0; index < mix->count; index++)
        if (stream_is_random(&mix->streams[index]))
            return true;
    return false;
}

// Refuses too many jobs before any time is spent on drawing the first streams.
static bool check_counts(const struct mix *mix, struct error *error)
{
    int64_t total = 0;
    for (size_t index = 0; index < mix->count; index++) {
        const struct stream *stream = &mix->streams[index];
        if (stream->has_count && !stream->has_period)
            total += (int64_t)((double)stream->count.constant.number * stream_load(stream, 1));
        if (total > WORKLOAD_MAX_JOBS)
            return fail_too_many_jobs(stream->count.origin, error);
    }
    return true;
}

static void init_stream_builder(struct stream_builder *builder, const struct mix_builder *context,
                                const struct stream *stream)
{
    const struct mix *mix = context->mix;
    const struct mix_options *draw = &context->draw;
    struct rng_streams rngs = rng_streams_init(draw->seed, draw->replication, stream->name);
    stream_builder_init(builder, context->workload, stream, rngs, draw->growth);

    builder->job_names = context->job_names;
    builder->run_observer = draw->run_observer;
    builder->keeps_traces = draw->keeps_traces;
    builder->is_timeless = draw->is_timeless;
    builder->start = mix->start;
    if (mix->start != NEVER)
        builder->clock.time_of_day = (mix->start + time_zone_offset(mix->zone, mix->start)) % DAY;

    builder->request_builder = (struct request_builder){
        .submit_context = draw->submit_context,
        .parts = &context->workload->parts,
        .warnings = context->warnings,
        .name = stream->name,
        .makes_workload = true,
    };
}

static bool add_jobs(struct stream_builder *builder, struct file_cache *file_cache,
                     struct error *error)
{
    const struct stream *stream = builder->stream;
    if (stream->trace)
        return file_cache_read_trace(file_cache, builder, error);
    if (!stream->jobs)
        return stream_builder_generate(builder, error);

    for (size_t index = 0; index < stream->job_count; index++) {
        // The builder completes a spec in place, and other runs need the original.
        struct job_spec spec = stream->jobs[index];
        if (!stream_builder_add(builder, &spec, error))
            return false;
    }
    return true;
}

static bool run_stream_builder(struct stream_builder *builder, const struct mix_builder *context,
                               struct stream_span *span, struct error *error)
{
    if (!add_jobs(builder, context->file_cache, error))
        return false;
    if (!stream_builder_check(builder, context->warnings, error))
        return false;
    return stream_builder_finish(builder, span, context->warnings, error);
}

// Adds the jobs of every stream, and gives each stream's span.
static bool add_streams(const struct mix_builder *context, struct stream_span *spans,
                        struct error *error)
{
    for (size_t index = 0; index < context->mix->count; index++) {
        const struct stream *stream = &context->mix->streams[index];
        if (intern_count(&context->workload->streams) >= WORKLOAD_MAX_STREAMS)
            return fail_at(error, stream->origin, "more than 10,000 streams; join some");

        struct stream_builder builder;
        init_stream_builder(&builder, context, stream);
        bool is_added = run_stream_builder(&builder, context, &spans[index], error);
        stream_builder_free(&builder);
        if (!is_added)
            return false;
    }
    return true;
}

// The date that time 0 stands for; 0 if there is none.
static int64_t find_epoch(const struct mix *mix, const struct stream_span *spans)
{
    if (mix->start != NEVER)
        return mix->start;

    int64_t earliest = NEVER;
    for (size_t index = 0; index < mix->count; index++)
        if (spans[index].follows_calendar)
            earliest = min_i64(earliest, spans[index].date);
    if (earliest != NEVER)
        return earliest;

    // Any dated stream has a `delay`, so their dates need not agree. The first one's are taken.
    for (size_t index = 0; index < mix->count; index++)
        if (spans[index].date)
            return spans[index].date;
    return 0;
}

static void postpone_stream(struct workload *workload, struct stream_span *span, int64_t delay)
{
    for (size_t index = 0; index < span->job_count; index++) {
        struct job *job = &workload->jobs.items[span->first_job + index];
        job->submit += delay;
        if (job->cancel != NEVER && job->own_cancel)
            job->cancel += delay;
        job->cancel = max_i64(job->cancel, job->submit);
    }

    span->start += delay;
    span->arrivals_end += delay;
    if (span->period_end)
        span->period_end += delay;
}

// Puts dated traces where their dates say, and sets what follows for the whole workload.
static void align_streams(const struct mix *mix, struct stream_span *spans,
                          struct workload *workload)
{
    workload->epoch = find_epoch(mix, spans);
    workload->zone = mix->zone;

    for (size_t index = 0; index < mix->count; index++) {
        struct stream_span *span = &spans[index];
        if (span->follows_calendar && span->date > workload->epoch) {
            int64_t delay = time_compressed(span->date - workload->epoch, span->compression);
            postpone_stream(workload, span, delay);
        }
        workload->arrivals_end = max_i64(workload->arrivals_end, span->arrivals_end);
        workload->period_end = max_i64(workload->period_end, span->period_end);
    }

    // If jobs arrive after the period, it would leave them out of use and cost, so it is dropped.
    if (workload->arrivals_end > workload->period_end)
        workload->period_end = 0;
}

static void take_header_date(const struct mix *mix, const struct stream_span *spans,
                             struct workload *workload)
{
    for (size_t index = 0; index < mix->count && workload->epoch == 0; index++)
        workload->epoch = spans[index].header_date;
}

bool mix_build(const struct mix *mix, struct mix_options draw, struct file_cache *file_cache,
               struct workload *workload, struct warnings *warnings, struct error *error)
{
    if (!check_counts(mix, error))
        return false;

    struct job_names job_names = {0};
    struct mix_builder context = {
        .mix = mix,
        .draw = draw,
        .file_cache = file_cache,
        .workload = workload,
        .job_names = &job_names,
        .warnings = warnings,
    };
    struct stream_span *spans = memory_zeroed(mix->count + 1, sizeof *spans);
    bool is_built = add_streams(&context, spans, error);
    if (is_built) {
        job_names_apply(&job_names, workload);
        align_streams(mix, spans, workload);
        if (draw.takes_header_date)
            take_header_date(mix, spans, workload);
        if (mix->holds)
            job_holds_apply(mix->holds, workload);
        is_built = mix_vary_given_jobs(mix, draw, spans, workload, warnings, error);
    }
    if (is_built)
        workload_sort(workload);
    job_names_free(&job_names);
    free(spans);
    return is_built;
}
