// The part of explaining a wait that `when` shares with `explain`.
#pragma once

#include <jansson.h>

#include "sim/engine/replication.h"
#include "sim/explain/wait_timeline.h"
#include "workloads/model/job_ids.h"

// Adds the job's `outline`, and the `wait`, `causes`, `examples`, `blockers` and `blocker_jobs` of
// docs/reference/output.md. The run must have had the timeline as its observer, and kept its
// history.
void wait_add_causes_and_blockers(json_t *summary, const struct replication *run,
                                  const struct job_ids *ids, const struct wait_timeline *timeline);
