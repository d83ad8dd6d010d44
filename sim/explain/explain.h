// Answers the three questions of the `explain` command: why GPUs were idle, why a job waited, and
// how many jobs of one kind would fit. Each answer is added to a summary, whose figures
// docs/reference/output.md defines.
#pragma once

#include <jansson.h>

#include "sim/engine/replication.h"
#include "workloads/model/job_ids.h"

// Adds the idle GPU-hours by cause, and the pools that were short of GPUs, to the run's `figures`.
// The replication must have run with `explains`.
void explain_idleness(const struct replication *run, json_t *figures);

// Runs the replication, and adds why the job waited, which jobs were in its way, and what would
// have helped.
bool explain_job(struct replication *run, struct submit_context site, const struct job_ids *ids,
                 size_t job, json_t *summary, struct error *error);

// Runs the replication, and adds how many copies of the request fit when its clock stops. Without
// `until`, that is on the empty cluster.
bool explain_request(struct replication *run, const struct request *request, json_t *summary,
                     struct error *error);
