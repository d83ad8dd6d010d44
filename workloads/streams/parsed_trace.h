// The drafts of a trace, packed, so that many runs can build their jobs from one reading.
// A zeroed recording is empty.
#pragma once

#include "base/util/intern.h"
#include "workloads/requests/fields.h"

// On a trace's own clock. `to` is the first moment that is not in it, or NEVER.
struct period {
    int64_t from, to;
};

// What a reader learns of a trace beside its jobs.
struct trace_notes {
    bool dated; // its times are dates, counted from 1970
    size_t skipped;
    bool has_period;
    struct period period;
    struct period gap;     // the longest time between joined outputs in which none has a job
    bool shows_no_gpus;    // it is Slurm's accounting, and none of its jobs has a GPU
    bool has_tres_columns; // in which it would show them, if the site accounted for them
};

struct parsed_trace {
    ARRAY(union value) words; // for each draft: flags and line, its stream if any, its fields
    size_t count;
    struct intern texts;
    struct arena lists;
    struct trace_notes notes;
};

void parsed_trace_add(struct parsed_trace *parsed_trace, const struct job_spec *spec);

// Unpacks the draft at `cursor`, which starts at 0. It leaves `origin.source` alone.
void parsed_trace_next(const struct parsed_trace *parsed_trace, size_t *cursor,
                       struct job_spec *spec);
void parsed_trace_free(struct parsed_trace *parsed_trace);
