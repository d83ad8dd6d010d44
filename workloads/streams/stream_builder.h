// Turns the job specs of one stream into jobs of a workload.
//
// A trace's reader, a list of jobs or the generator calls stream_builder_add for each job. That
// fills in what the spec lacks from the stream (stream_fill.c), builds its request, and appends the
// job with its times as they were given. After the last job, stream_builder_check looks for what
// would mislead (stream_check.c), and stream_builder_finish moves the jobs to the clock of the run
// (stream_finish.c).
#pragma once

#include "workloads/model/workload.h"
#include "workloads/requests/request_builder.h"
#include "workloads/streams/job_names.h"
#include "workloads/streams/parsed_trace.h"
#include "workloads/streams/recent.h"
#include "workloads/streams/stream.h"

// September 2001 in Unix time. A trace that starts later than this counts from 1970.
#define UNIX_TIME_FROM (1000 * MILLION * SECOND)

// Is told where and when each job of a dated log really ran. The times are on the run's clock, and
// a start before time 0 is given as 0. Zeroed, it is told nothing.
struct run_observer {
    void (*note)(void *context, const char *node_list, struct window run);
    void *context;
};

struct stream_builder {
    struct workload *workload;
    const struct stream *stream;

    // The caller sets these after stream_builder_init.
    struct request_builder request_builder;
    struct job_names *job_names; // of the whole workload
    struct run_observer run_observer;
    bool keeps_traces; // the file cache keeps the parsed trace, even for a single run
    bool is_timeless;  // only the requests matter, so jobs need no run time
    int64_t start;     // the date of the run's time 0; NEVER if the traces are to decide it

    // For a trace.
    struct trace_notes notes;          // its reader fills them in
    struct parsed_trace *parsed_trace; // if set, it gets a copy of each spec as it was given

    // For drawing what the jobs lack.
    struct rng_streams rngs;
    struct sampler samplers[FIELD_COUNT];
    struct sampler *resource_samplers; // one for each of the stream's resources
    struct resource *drawn_resources;  // of the job at hand
    struct arrival_clock clock;
    int64_t arrivals_start; // the stream's own `submit`, from which its arrivals count

    // Where the stream is in the workload.
    uint16_t stream_index;
    uint32_t default_user;
    size_t first_job;
    size_t first_id;
    ARRAY(size_t) id_lines; // for each id from `first_id` on, the line that first gave it
    struct recent_requests recent;

    // What the jobs so far have shown.
    size_t specs;               // how many were added, in the period or not
    size_t outside_period;      // how many of those were left out
    size_t carried_count;       // how many jobs reached into the period from before it
    size_t filled[FIELD_COUNT]; // how many took each field from the stream
    int64_t earliest;           // the first submit time, as given; NEVER while there is no job
    int64_t latest;             // the last submit time, as given
    bool has_cancels;
    bool has_recorded_waits;
    bool reaches_gpus; // in a trace that shows no GPUs, some job could have used one
};

// The builder takes over `rngs`. `growth` multiplies the load of a generated stream.
void stream_builder_init(struct stream_builder *builder, struct workload *workload,
                         const struct stream *stream, struct rng_streams rngs, double growth);
void stream_builder_free(struct stream_builder *builder);

// Allocates for about so many more jobs, which spares moving them later.
static inline void stream_builder_expect(struct stream_builder *builder, size_t jobs)
{
    array_reserve(&builder->workload->jobs, builder->workload->jobs.count + jobs);
}

// Adds one job, or all those of a job array. The spec is completed in place.
bool stream_builder_add(struct stream_builder *builder, struct job_spec *spec, struct error *error);

// Adds as many jobs as the stream's `count` and `for` ask for.
bool stream_builder_generate(struct stream_builder *builder, struct error *error);

// Fails if the stream would give a wrong answer that its jobs alone do not show.
bool stream_builder_check(const struct stream_builder *builder, struct warnings *warnings,
                          struct error *error);

// Where a finished stream stands on the run's clock.
struct stream_span {
    size_t first_job;
    size_t job_count;
    size_t carried_count;  // so many of its first jobs reached into its period from before
    int64_t start;         // of its period
    int64_t date;          // that its time 0 stands for; 0 if it has no dates
    int64_t header_date;   // the same, if only its header gives one
    bool follows_calendar; // its place on the run's clock is to follow from that date
    int64_t compression;   // in millionths
    int64_t arrivals_end;  // 0 if it has no jobs
    int64_t period_end;    // 0 if it covers no stated period
};

// Puts the stream on a clock that starts with its period, and then applies `compress` and `delay`.
bool stream_builder_finish(struct stream_builder *builder, struct stream_span *span,
                           struct warnings *warnings, struct error *error);

// Sets the error for more than WORKLOAD_MAX_JOBS. Always false.
bool fail_too_many_jobs(struct origin origin, struct error *error);

// How many jobs the stream has added to the workload.
static inline size_t stream_builder_job_count(const struct stream_builder *builder)
{
    return builder->workload->jobs.count - builder->first_job;
}

// Whether the stream has this field, to fill in rows that lack it.
static inline bool stream_builder_supplies(const struct stream_builder *builder, enum field field)
{
    if (field == FIELD_RUNTIME && builder->is_timeless)
        return true;
    return field_set_has(builder->stream->fields.given, field);
}

// Whether a submit time counts from 1970.
static inline bool stream_builder_is_date(const struct stream_builder *builder, int64_t submit)
{
    const struct stream *stream = builder->stream;
    if (!stream->trace || stream_fields_override(&stream->fields, FIELD_SUBMIT))
        return false;
    return builder->notes.dated || submit >= UNIX_TIME_FROM;
}

static inline bool stream_builder_has_dates(const struct stream_builder *builder)
{
    return builder->earliest != NEVER && stream_builder_is_date(builder, builder->earliest);
}

// The time divided by a factor in millionths. Anything beyond DURATION_MAX comes out just above it.
static inline int64_t time_compressed(int64_t time, int64_t factor)
{
    if (factor == MILLION)
        return time;

    wide_int scaled = ((wide_int)time * MILLION + factor / 2) / factor;
    if (scaled > DURATION_MAX)
        return DURATION_MAX + 1;
    return (int64_t)scaled;
}
