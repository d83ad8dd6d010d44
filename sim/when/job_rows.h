// The `jobs` of the summary of `when`: a row for each job of the snapshot, in the workload's order.
#pragma once

#include <jansson.h>

#include "sim/engine/replication.h"
#include "workloads/model/job_ids.h"

// A new list for the first `count` jobs, with what each waits for. Only the instant of the snapshot
// may have been played.
json_t *job_rows_create(const struct replication *run, const struct engine *engine,
                        const struct job_ids *ids, size_t count);

// Adds each job's start, or why it has none, once the run is over.
void job_rows_add_starts(json_t *rows, const struct replication *run, const struct engine *engine);

// Finds the job with an id as Slurm prints it. An array, such as 14 or 14_[3-9%2], stands for the
// first of its tasks that waits.
bool job_find_by_id(const struct workload *workload, const struct job_ids *ids, size_t count,
                    const char *id, size_t *found, struct error *error);
