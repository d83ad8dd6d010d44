// Completes a job spec from its stream: with what the stream overrides, and what the spec lacks.
#pragma once

#include "workloads/streams/stream_builder.h"

// `own` gets the fields that are the job's own, or that override those. The spec may then borrow
// from the builder, until the next job.
bool stream_fill_spec(struct stream_builder *builder, struct job_spec *spec, field_set *own,
                      struct error *error);

// Draws the next submit time; NEVER when there are no more arrivals.
int64_t stream_next_arrival(struct stream_builder *builder);

// Draws a value that a stream has once, and not for each job. `key` names its RNG stream.
int64_t stream_draw_once(struct stream_builder *builder, const struct distribution *distribution,
                         const char *key);
