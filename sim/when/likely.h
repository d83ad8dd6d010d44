// Has the likely starts predicted from the folder's history, beside the run by limits.
#pragma once

#include "base/io/process_copy.h"
#include "sim/when/when.h"

// The replication must not have been played yet. `request_job` is the job that stands for the
// request, or NO_INDEX.
struct process_copy likely_starts_begin(const struct when_question *question, size_t request_job);

// Adds `prediction` to the summary, and `likely` to each of its `jobs` and to its `request`. With a
// NULL summary it only ends the copy.
bool likely_starts_finish(struct process_copy *copy, const struct workload *workload,
                          json_t *summary, struct error *error);
