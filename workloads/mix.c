#include "workloads/mix.h"

static bool add_jobs(struct builder *builder, struct shelf *shelf, struct warnings *warnings,
                     struct error *error)
{
    const struct stream *stream = builder->stream;
    if (stream->trace)
        return shelf_read_trace(shelf, builder, warnings, error);
    if (!stream->jobs)
        return builder_generate(builder, error);
    for (size_t index = 0; index < stream->job_count; index++) {
        struct draft draft = stream->jobs[index];
        if (!builder_add(builder, &draft, error))
            return false;
    }
    return true;
}

bool mix_build(const struct mix *mix, struct draw draw, struct shelf *shelf,
               struct workload *workload, struct warnings *warnings, struct error *error)
{
    for (const struct stream *stream = mix->streams; stream < mix->streams + mix->count; stream++) {
        if (intern_count(&workload->streams) >= WORKLOAD_MAX_STREAMS)
            return fail_at(error, stream->origin, "more than 10,000 streams; join some");
        struct builder builder;
        builder_init(&builder, workload, stream,
                     dice_of(draw.seed, draw.replication, stream->name));
        bool built =
            add_jobs(&builder, shelf, warnings, error) && builder_finish(&builder, warnings, error);
        builder_free(&builder);
        if (!built)
            return false;
    }
    workload_sort(workload);
    return true;
}
