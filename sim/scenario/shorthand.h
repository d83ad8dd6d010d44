// Spells out what a scenario may leave short. These three workloads are the same:
//
//     workload: jobs.csv
//     workload: {trace: jobs.csv}
//     workload: {trace: {trace: jobs.csv}}     (one stream, whose name is `trace`)
//
// And a scenario that replays an SWF log may leave out its cluster, which the log's header gives.
#pragma once

#include "base/io/doc.h"
#include "workloads/file_cache.h"

// Whether this `workload` holds the keys of one stream that has a trace, and not a map of streams.
bool shorthand_is_one_stream(const struct doc *workload);

// Returns the map of streams for which a `workload` value stands. NULL and malformed values come
// back as they are. What is new lives in `arena`.
const struct doc *shorthand_expand_workload(const struct doc *workload, struct arena *arena);

// Whether a stream says that its trace has the format `snapshot`.
bool shorthand_is_snapshot(const struct doc *stream);

// The first such stream of a map of streams, which may be NULL; or NULL.
const struct doc_item *shorthand_find_snapshot(const struct doc *streams);

// If `*root` has no cluster, and one of its traces is an SWF log that states its CPUs, this adds
// that machine as the pool `machine`. A pool of that name that lacks `cpus` gets the log's too.
bool shorthand_add_swf_machine(const struct doc **root, struct file_cache *files,
                               struct arena *arena, struct error *error);
