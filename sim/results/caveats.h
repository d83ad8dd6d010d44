// Warnings about what a reader of the figures must know in order not to be misled.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// For a replication that was screened or run: overload, jobs that never fit, and everything that
// caveats_of_workload warns of.
void caveats_of_inputs(const struct replication *run, struct warnings *warnings);

// What holds on a cluster of any size: jobs without limits, and keys that have no effect.
void caveats_of_workload(const struct replication *run, struct warnings *warnings);

// For a replication that was run: a clock stopped early, failed jobs, and nothing to measure.
void caveats_of_schedule(const struct replication *run, struct warnings *warnings);

// Of those, only the jobs that ran at the start and could not go on where they were.
void caveats_of_running_jobs(const struct replication *run, struct warnings *warnings);

// For the summary of a run: pools whose `max` made jobs wait.
void caveats_of_scaling(const json_t *summary, struct warnings *warnings);

// For any summary: replications that cannot differ from one another.
void caveats_of_replications(const json_t *summary, struct warnings *warnings);
