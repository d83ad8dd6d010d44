// The `load` of a trace or a list: more or less work of the same kind, in the same period.
#pragma once

#include "workloads/streams/job_copies.h"

// Leaves the stream with `load` times its work, apart from its fixed jobs. With the same seed, the
// jobs of a higher load include all those of a lower one.
void stream_load_apply(struct stream_jobs *stream, double load, uint64_t seed);
