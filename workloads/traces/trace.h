// Reads a trace file of any known format.
//
// A format is one file with two functions, which are declared at the end of this header and named
// in a row of FORMATS in trace.c. philly.c is a short example.
#pragma once

#include "workloads/streams/stream_builder.h"

// The export that messages recommend.
#define SACCT_COMMAND                                                                              \
    "TZ=UTC SLURM_TIME_FORMAT=standard sacct -a -X -D -P -S now-30days "                           \
    "--format=JobID,User,Account,QOS,Partition,Reservation,State,Submit,Eligible,Start,End,"       \
    "Elapsed,Timelimit,NNodes,"                                                                    \
    "NodeList,ReqTRES,AllocTRES,Constraints"

// The rows that were left out for one reason.
struct skipped_rows {
    const char *reason;
    size_t count;
    size_t first_line; // 0 if the format has no line numbers
};

// One reading of one trace.
struct trace {
    const struct text *text;
    struct stream_builder *builder; // takes the jobs
    struct warnings *warnings;
    ARRAY(struct skipped_rows) skips;
};

// The names that a stream's `format` may have.
struct names trace_formats(void);

// Whether the text is in a known format.
bool trace_is_recognised(const struct text *text);

// Adds the trace's jobs through the builder. The format is the one that the builder's stream names,
// or else the first that recognises the text. A trace without any job is an error.
bool trace_read(const struct text *text, struct stream_builder *builder, struct warnings *warnings,
                struct error *error);

// For readers: notes that a row is left out. The user gets one warning for each reason. `reason`
// follows the word "rows", as "without a size" does. It must be a literal, since it is kept, and is
// compared by its address.
void trace_skip(struct trace *trace, size_t line, const char *reason);

// For readers of tables, after the last row: notes the rows of totals that the table passed over.
void trace_skip_totals(struct trace *trace, const struct table *table);

// The processors of the machine that an SWF header describes, in ten-thousandths; or 0.
int64_t swf_machine_cpus(const struct text *text);

// Whether a text looks like this format. It may be asked about any file, so it should be quick.
typedef bool trace_recogniser(const struct text *text);

// Hands each job to stream_builder_add, as a job spec. The text is not empty, but may be in any
// format, since the user can name one without its being recognised.
typedef bool trace_reader(struct trace *trace, struct error *error);

trace_recogniser alibaba_recognise;
trace_reader alibaba_read;

trace_recogniser job_table_recognise;
trace_reader job_table_read;

// See workloads/kubernetes/replay.c.
trace_recogniser kubernetes_recognise;
trace_reader kubernetes_read;

trace_recogniser mapped_table_recognise;
trace_reader mapped_table_read;

trace_recogniser philly_recognise;
trace_reader philly_read;

trace_recogniser ray_jobs_recognise;
trace_reader ray_jobs_read;

trace_recogniser sacct_recognise;
trace_reader sacct_read;

trace_recogniser sacct_json_recognise;
trace_reader sacct_json_read;

// See workloads/snapshot/snapshot.h.
#define SNAPSHOT_FORMAT "snapshot"
trace_recogniser snapshot_recognise;
trace_reader snapshot_read;

trace_recogniser swf_recognise;
trace_reader swf_read;
