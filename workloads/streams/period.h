// The period that a trace covers, and the jobs that reach into it from before.
#pragma once

#include "workloads/streams/stream_builder.h"

enum period_standing {
    STANDING_WITHIN,
    STANDING_OUTSIDE,
    STANDING_WAITING, // as the period begins
    STANDING_RUNNING,
};

// For a draft that has its times. `own` has the fields that its row gave.
enum period_standing period_standing(const struct stream_builder *builder,
                                     const struct job_spec *spec, field_set own);

// Takes from a job that waited or ran at the period's beginning what lay before that.
void period_carry_over(const struct stream_builder *builder, struct job *job);

// For after the last job: from the stream's `from` and `to`, else from what the reader inferred,
// else the whole trace.
bool period_choose(const struct stream_builder *builder, struct period *period,
                   struct error *error);

// Has the jobs that were carried over arrive first, at `from`.
void period_begin(struct stream_builder *builder, int64_t from);
