// The `resample` of a trace or a list: another period like the one that it covers.
#pragma once

#include "workloads/streams/job_copies.h"

// The length of the blocks, on the run's clock; 0 if all jobs arrive at once.
int64_t stream_resample_block(const struct stream_jobs *stream);

// Fills the period with blocks of the stream's jobs, drawn with replacement. Streams with the same
// period and seed get the same blocks. The block length must not be 0.
void stream_resample_apply(struct stream_jobs *stream, uint64_t seed);
