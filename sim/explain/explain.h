// The three questions of `explain`. Each runs the trial itself, and adds its answer to a summary.
// docs/explain.md defines the figures.
#pragma once

#include <jansson.h>

#include "sim/engine/replication.h"
#include "workloads/model/job_ids.h"

// Every GPU-hour: allocated, or idle for one cause; and which pools were short of GPUs.
// The trial must have run with `explains`.
void explain_idleness(const struct replication *run, json_t *figures);

// Why the job waited, who was in its way, and what would have helped.
bool explain_job(struct replication *run, const struct job_ids *ids, size_t job, json_t *summary,
                 struct error *error);

// How many jobs like this fit: when the trial's clock stops, or without `until` on the empty
// cluster.
bool explain_request(struct replication *run, const struct request *request, json_t *summary,
                     struct error *error);
