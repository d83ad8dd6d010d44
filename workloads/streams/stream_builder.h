// Turns the drafts of one stream into jobs of a workload: it draws what each lacks, and keeps one
// copy of every name and request.
#pragma once

#include "workloads/model/workload.h"
#include "workloads/requests/request_builder.h"
#include "workloads/streams/parsed_trace.h"
#include "workloads/streams/recent.h"
#include "workloads/streams/stream.h"

// September 2001 in Unix time. A trace that starts later than this counts from 1970.
#define UNIX_TIME_FROM (1000 * MILLION * SECOND)

struct stream_builder {
    struct workload *workload;
    const struct stream *stream;
    struct rng_streams rngs;
    struct sampler samplers[FIELD_COUNT];
    struct sampler *resource_samplers;
    struct resource *drawn_resources;
    struct arrival_clock clock;
    double extra_compression; // further compression, by which given jobs stand for a grown workload
    int64_t offset;           // the stream's own `submit`, where its arrivals start

    bool keeps_traces, is_timeless; // as in struct draw
    int64_t start;                  // as in struct mix
    struct trace_notes notes;
    struct parsed_trace *parsed_trace; // if set, it gets each draft as given

    uint16_t stream_index;
    uint32_t default_user;
    size_t first_job, first_id;
    ARRAY(size_t) id_lines;   // from `first_id` on
    int64_t earliest, latest; // submit times as given; the first is NEVER while there is no job
    bool has_cancels, has_recorded_waits;
    size_t specs, outside;      // all of them, and those that were not in the period
    bool reaches_gpus;          // of a trace that shows none: some job could have used one
    size_t filled[FIELD_COUNT]; // how many of the drafts took each field from the stream
    struct request_builder request_builder;
    struct recent_requests recent;
};

// `dice` passes to the builder. `growth` is as in struct draw.
void stream_builder_init(struct stream_builder *builder, struct workload *workload,
                         const struct stream *stream, struct rng_streams rngs, double growth);
void stream_builder_free(struct stream_builder *builder);

// For what a stream draws once, not for each job.
int64_t stream_builder_draw_once(struct stream_builder *builder,
                                 const struct distribution *distribution, const char *key);

// Makes room for about so many more jobs, which spares moving them later.
static inline void stream_builder_expect(struct stream_builder *builder, size_t jobs)
{
    array_reserve(&builder->workload->jobs, builder->workload->jobs.count + jobs);
}

// Adds as many jobs as the stream's `count` and `for` ask for.
bool stream_builder_generate(struct stream_builder *builder, struct error *error);

// Adds one job. The draft is completed in place.
bool stream_builder_add(struct stream_builder *builder, struct job_spec *spec, struct error *error);

// The parts of stream_builder_add and stream_builder_generate. `own` gets the fields that are the
// job's own, or stand in for those. The next arrival is NEVER when there are no more.
bool stream_builder_fill(struct stream_builder *builder, struct job_spec *spec, field_set *own,
                         struct error *error);
int64_t stream_builder_next_arrival(struct stream_builder *builder);

// Whether the stream has this field, to fill in rows that lack it.
static inline bool stream_builder_supplies(const struct stream_builder *builder, enum field field)
{
    return builder->stream->pattern.given & field_bit(field) ||
           (field == FIELD_RUNTIME && builder->is_timeless);
}

// Whether a submit time counts from 1970.
static inline bool stream_builder_is_date(const struct stream_builder *builder, int64_t submit)
{
    const struct stream *stream = builder->stream;
    return stream->trace && !(stream->pattern.overriding & field_bit(FIELD_SUBMIT)) &&
           (builder->notes.dated || submit >= UNIX_TIME_FROM);
}

static inline bool stream_builder_has_dates(const struct stream_builder *builder)
{
    return builder->earliest != NEVER && stream_builder_is_date(builder, builder->earliest);
}

// Whether the stream's place on the run's clock follows from its dates.
static inline bool stream_builder_follows_calendar(const struct stream_builder *builder)
{
    return stream_builder_has_dates(builder) && !builder->stream->delay.origin.source;
}

// Where a finished stream stands on the run's clock.
struct stream_span {
    size_t first_job, job_count;
    int64_t date; // that its time 0 stands for; 0 if it has no dates
    bool follows_calendar;
    int64_t compression;  // in millionths
    int64_t arrivals_end; // 0 if it has no jobs
    int64_t period_end;   // 0 if it covers no stated period
};

// Puts the stream on a clock that starts with its period. Then `compress` and `delay` apply.
bool stream_builder_finish(struct stream_builder *builder, struct stream_span *span,
                           struct warnings *warnings, struct error *error);

// Fails if the stream would give a wrong answer that its jobs alone do not show.
bool stream_builder_check(const struct stream_builder *builder, struct warnings *warnings,
                          struct error *error);

static inline int64_t time_compressed(int64_t time, int64_t factor)
{
    if (factor == MILLION)
        return time;
    wide_int scaled = ((wide_int)time * MILLION + factor / 2) / factor;
    return scaled > DURATION_MAX ? DURATION_MAX + 1 : (int64_t)scaled;
}

// The error for more than WORKLOAD_MAX_JOBS.
bool stream_builder_too_many(struct origin origin, struct error *error);
