// A job is lost if the cluster rejects it, makes it fail, or can never start it. The jobs that then
// never run because they depend on it are lost with it. Without this, a cluster could pass a plan
// by rejecting the small first job of a large pipeline.
#pragma once

#include "scheduler/lifecycle/job.h"

struct engine;

// The job has ended, and is lost.
void lost_dependents_note_loss(const struct lifecycle_job *job);

// The held job is about to be cancelled, as its dependency can never be met.
void lost_dependents_note_cancel(struct engine *engine, const struct lifecycle_job *job);

// Finds those among the jobs that are left when the run is over.
void lost_dependents_find_unfinished(struct engine *engine);
