// Turns what the user names as SCENARIO into a tree: a YAML file, a built-in name, or a trace or
// cluster file by itself.
#pragma once

#include "base/io/doc.h"
#include "workloads/file_cache.h"

// The tree is a map, and lives in `arena`. It borrows `name`.
bool source_load(const char *name, struct file_cache *file_cache, struct arena *arena,
                 const struct doc **root, struct error *error);

// Whether this `workload` is the keys of a single stream, named `trace` after its first.
bool source_is_one_trace(const struct doc *map);

// The map of streams for which a `workload` value stands: a path is short for a trace.
const struct doc *source_streams(const struct doc *workload, struct arena *arena);

// Gives a tree without a cluster the machine of its SWF log, if it has one, as the pool `machine`.
// A pool of that name that lacks `cpus` gets the log's too.
bool source_add_machine(const struct doc **root, struct file_cache *file_cache, struct arena *arena,
                        struct error *error);
