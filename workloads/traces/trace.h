// Reads a trace file of any known format. A new format is one file and a row in trace.c.
#pragma once

#include <jansson.h>

#include "workloads/streams/stream_builder.h"

// The export that messages recommend.
#define SACCT_COMMAND                                                                              \
    "TZ=UTC SLURM_TIME_FORMAT=standard sacct -a -X -D -P -S now-30days "                           \
    "--format=JobID,User,Partition,State,Submit,Eligible,Start,End,Elapsed,Timelimit,NNodes,"      \
    "NodeList,ReqTRES,AllocTRES,Constraints"

struct skip {
    const char *reason;
    size_t count, first_line;
};

// One reading of one trace.
struct trace {
    const struct text *text;
    struct stream_builder *builder;
    struct warnings *warnings;
    ARRAY(struct skip) skips;
};

struct names trace_formats(void);

// Whether the text is in a known format.
bool trace_is_recognised(const struct text *text);

// Adds the trace's jobs through the builder.
bool trace_read(const struct text *text, struct stream_builder *builder, struct warnings *warnings,
                struct error *error);

// For readers: leaves a row out. `reason` is a literal that follows "rows", like "without a size".
void trace_skip(struct trace *trace, size_t line, const char *reason);
void trace_skip_totals(struct trace *trace, const struct table *table);

// The whole text as a new tree; NULL with an error.
json_t *trace_json(const struct trace *trace, struct error *error);

// The processors of the machine that an SWF header describes, in ten-thousandths; else 0.
int64_t swf_machine_cpus(const struct text *text);

bool swf_recognise(const struct text *text);
bool swf_read(struct trace *trace, struct error *error);
bool alibaba_recognise(const struct text *text);
bool alibaba_read(struct trace *trace, struct error *error);
bool job_table_recognise(const struct text *text);
bool job_table_read(struct trace *trace, struct error *error);
bool mapped_table_recognise(const struct text *text);
bool mapped_table_read(struct trace *trace, struct error *error);
bool philly_recognise(const struct text *text);
bool philly_read(struct trace *trace, struct error *error);
bool sacct_recognise(const struct text *text);
bool sacct_read(struct trace *trace, struct error *error);
bool sacct_json_recognise(const struct text *text);
bool sacct_json_read(struct trace *trace, struct error *error);
