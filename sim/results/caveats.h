// What a reader of the figures must know in order not to be misled.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// For a trial that was screened or run: overload, jobs that never fit, jobs without limits.
void caveats_of_inputs(const struct replication *run, struct warnings *warnings);

// Those of the above that hold on any cluster.
void caveats_of_workload(const struct replication *run, struct warnings *warnings);

// For a trial that was run: a clock stopped early, a warm-up that leaves nothing.
void caveats_of_schedule(const struct replication *run, struct warnings *warnings);

// For any summary: replications that cannot differ.
void caveats_of_replications(const json_t *summary, struct warnings *warnings);
