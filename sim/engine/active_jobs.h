// The engine's side of the life cycle: it hands jobs over to scheduler/lifecycle, and records in
// the schedule what each change of their state means for the results.
#pragma once

#include "scheduler/lifecycle/lifecycle.h"
#include "sim/engine/schedule.h"

struct active_job;
struct engine;

// Their context is the engine.
extern const struct lifecycle_hooks ACTIVE_JOB_HOOKS;

// The head has answered the submit of this job of the workload.
void active_job_submit(struct engine *engine, size_t index);

// The client has given up on the submit of this job, which the scheduler never sees.
void active_job_fail_submit(struct engine *engine, size_t index);

// Ends a waiting job as failed.
void active_job_give_up(struct engine *engine, struct active_job *job, enum failure failure);

// Changes the pace of the running job with this ticket. The context is the engine.
void active_job_set_slowdown(void *context, uint32_t ticket, double slowdown);

// Adds what a running job's attempt has used so far to the schedule. Call it once for each attempt.
void active_job_record_use(struct engine *engine, const struct active_job *job);
