// The job specs of a trace as its reader gave them, kept so that many runs can build their jobs
// from one reading of the file. A zeroed parsed trace is empty.
//
// A job spec has a place for every field, and a row gives only a few. So only the given values are
// stored, in one array: row after row, and within a row in the order of `enum field`.
#pragma once

#include "base/util/intern.h"
#include "workloads/requests/job_spec.h"

// A stretch of time on a trace's own clock.
struct period {
    int64_t from;
    int64_t to; // the first moment that is not in it; or NEVER
};

// What a reader learns of a trace beside its jobs.
struct trace_notes {
    bool is_log;         // another program wrote it, of jobs that it had admitted
    bool dated;          // its times are dates, counted from 1970
    int64_t header_date; // of its time 0, if its times are no dates but its header has one; or 0
    size_t skipped;      // rows that were left out
    bool is_snapshot;    // its jobs are a queue as it stood at one moment, and there may be none
    bool depends_on_stream_runtime; // its reader assumes run times only if the stream gives none
    bool has_period;
    struct period period;      // what the reader inferred that the trace covers
    struct period gap;         // the longest time between joined outputs in which none has a job
    bool shows_no_gpus;        // it is Slurm's accounting, and none of its jobs has a GPU
    bool has_tres_columns;     // it has the columns that show GPUs where the site accounts for them
    bool lacks_eligible_times; // it is Slurm's accounting, without the column `Eligible`
    size_t kueue_jobs;         // that name a queue of Kueue
};

// All of a job spec but its values.
struct parsed_row {
    field_set given;
    const char *stream;
    uint32_t line;
    bool numeric_id;
    bool never_started;
    bool is_foreign;
    bool is_daemon;
};

struct parsed_trace {
    ARRAY(struct parsed_row) rows;
    ARRAY(union value) values;
    struct intern texts; // that the rows and values point to
    struct arena lists;  // of resources and labels
    struct trace_notes notes;
};

// A zeroed cursor is at the first row.
struct parsed_trace_cursor {
    size_t row;
    size_t value;
};

// Copies the spec, and all that it points to.
void parsed_trace_add(struct parsed_trace *trace, const struct job_spec *spec);

// Gives the next spec, which borrows from the trace; false after the last. It leaves the spec's
// `origin.source` alone.
bool parsed_trace_next(const struct parsed_trace *trace, struct parsed_trace_cursor *cursor,
                       struct job_spec *spec);

void parsed_trace_free(struct parsed_trace *trace);
