// A named source of jobs: a trace, a list, or a number to generate. In each case the stream's
// pattern and arrivals supply whatever a job lacks.
#pragma once

#include "base/io/cells.h"
#include "workloads/requests/fields.h"
#include "workloads/streams/columns.h"
#include "workloads/synthetic/arrivals.h"

// One end of the period that a trace covers. It has no origin if it was left out.
struct bound {
    struct origin origin;
    int64_t time;
    bool is_date;
};

struct stream {
    const char *name;
    struct origin origin;
    const struct doc *keys; // as written

    const char *trace; // a path; or NULL
    struct origin trace_origin;
    uint32_t format; // a row of trace_formats, or NO_INDEX to recognise it
    struct notation notation;
    const struct column_map *columns; // or NULL
    struct bound from, to;

    const struct job_spec *jobs; // or NULL
    size_t job_count;

    struct distribution count, period;
    bool has_count, has_period;

    struct pattern pattern;
    struct arrivals arrivals;
    struct distribution compress, delay;
};

// The stream lives in `arena` and borrows from the tree. No trace is opened yet.
bool stream_read(struct stream *stream, const struct doc_item *item, struct arena *arena,
                 struct error *error);

// Whether `key` is one that a stream takes.
bool stream_has_key(const char *key);
