// The period that a trace covers, and the jobs that reach into it from before.
#pragma once

#include "workloads/builder.h"

// From the stream's `from` and `to`, else from what the reader inferred, else the whole trace.
bool period_choose(const struct builder *builder, struct period *period, struct error *error);

// Leaves out the stream's jobs that lie outside the period, and returns how many. A job that ran
// or waited at its beginning arrives then, with what it had left.
size_t period_cut(struct builder *builder, struct period period);
