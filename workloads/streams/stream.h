// A stream is a named source of jobs: a trace, a list, or a number of jobs to generate. In each
// case the stream's own job fields and its arrivals supply whatever a job lacks.
#pragma once

#include "base/io/cells.h"
#include "workloads/streams/columns.h"
#include "workloads/streams/stream_fields.h"
#include "workloads/synthetic/arrivals.h"

// The `from` or the `to` of the period that a trace covers.
struct period_bound {
    bool is_given; // if not, the other members mean nothing
    bool is_date;
    int64_t time;
    struct origin origin;
};

struct stream {
    const char *name;
    struct origin origin;
    const struct doc *keys; // as written

    // For a trace.
    const char *trace; // its path; or NULL
    struct origin trace_origin;
    uint32_t format;      // a row of trace_formats, or NO_INDEX to recognise it
    const char *encoding; // as iconv names it; NULL for UTF-8
    struct notation notation;
    const struct column_map *columns; // or NULL
    struct period_bound from;
    struct period_bound to;

    // For a list.
    const struct job_spec *jobs; // or NULL
    size_t job_count;

    // For generated jobs.
    bool has_count;
    bool has_period;
    struct distribution count;
    struct distribution period; // the key `for`

    struct stream_fields fields;
    struct arrivals arrivals;
    struct distribution compress;
    struct distribution delay;
    int64_t load;   // in millionths
    bool resamples; // only for a trace or a list
};

// Reads the stream that is one item of a scenario's `workload`. What it points to lives in `arena`
// or is borrowed from the tree. No trace is opened yet.
bool stream_read(struct stream *stream, const struct doc_item *item, struct arena *arena,
                 struct error *error);

// Whether `key` is one that a stream takes.
bool stream_has_key(const char *key);

static inline bool stream_is_generated(const struct stream *stream)
{
    return !stream->trace && !stream->jobs;
}

// The factor on the stream's work, if the whole workload has grown by the factor `growth`.
static inline double stream_load(const struct stream *stream, double growth)
{
    return (double)stream->load / MILLION * growth;
}

static inline bool stream_has_delay(const struct stream *stream)
{
    return stream->delay.origin.source != NULL;
}
