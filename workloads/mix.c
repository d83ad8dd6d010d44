#include "workloads/mix.h"

static bool add_jobs(struct builder *builder, struct shelf *shelf, struct error *error)
{
    const struct stream *stream = builder->stream;
    if (stream->trace)
        return shelf_read_trace(shelf, builder, error);
    if (!stream->jobs)
        return builder_generate(builder, error);
    for (size_t index = 0; index < stream->job_count; index++) {
        struct draft draft = stream->jobs[index];
        if (!builder_add(builder, &draft, error))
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

bool mix_build(const struct mix *mix, struct draw draw, struct shelf *shelf,
               struct workload *workload, struct warnings *warnings, struct error *error)
{
    // So that too many are refused before the first streams are drawn.
    int64_t counted = 0;
    for (const struct stream *stream = mix->streams; stream < mix->streams + mix->count; stream++)
        if (stream->has_count && !stream->has_period &&
            (counted += stream->count.constant.number) > WORKLOAD_MAX_JOBS)
            return builder_too_many(stream->count.origin, error);
    for (const struct stream *stream = mix->streams; stream < mix->streams + mix->count; stream++) {
        if (intern_count(&workload->streams) >= WORKLOAD_MAX_STREAMS)
            return fail_at(error, stream->origin, "more than 10,000 streams; join some");
        struct builder builder;
        builder_init(&builder, workload, stream, dice_of(draw.seed, draw.replication, stream->name),
                     draw.growth);
        builder.is_timeless = draw.is_timeless;
        builder.maker =
            (struct maker){draw.venue, &workload->parts, warnings, .name = stream->name};
        bool built = add_jobs(&builder, shelf, error) && builder_finish(&builder, warnings, error);
        builder_free(&builder);
        if (!built)
            return false;
    }
    workload_sort(workload);
    return true;
}
