// The period that a trace covers, and the jobs that reach into it from before. Those are carried
// over: they arrive as the period begins, with what they had left by then.
#pragma once

#include "workloads/streams/stream_builder.h"

// How a job stands to the period.
enum period_relation {
    JOB_WITHIN_PERIOD,  // it was submitted in it
    JOB_OUTSIDE_PERIOD, // it was over before it, or was submitted after it
    JOB_WAITED_AT_START,
    JOB_RAN_AT_START,
};

// The spec must have its times. `recorded` has the fields that are as the trace gave them.
enum period_relation period_relation_of(const struct stream_builder *builder,
                                        const struct job_spec *spec, field_set recorded);

// For a job that waited or ran as the period began: takes off the time that lay before that.
void period_carry_over(const struct stream_builder *builder, struct job *job);

// For after the last job. The period is the stream's `from` and `to`, or else what the reader
// inferred, or else the whole trace.
bool period_choose(const struct stream_builder *builder, struct period *period,
                   struct error *error);

// Moves the jobs that were carried over to the front of the stream, and has them arrive at `from`.
void period_submit_carried_jobs(struct stream_builder *builder, int64_t from);
