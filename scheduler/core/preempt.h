// What cycle and backfill rules may ask of preemption and of reclaiming, beside what pass.h offers.
// docs/policy/priority.md gives the rules.
//
// A function that returns true has taken the job out of the queue. The job has started, or has been
// promised its room while its victims have their grace time. The nodes and the queue have changed,
// and evicted jobs may have joined the queue. One that returns false has changed neither, but may
// have brought the time of the next pass forward.
#pragma once

#include "scheduler/core/pass.h"
#include "scheduler/queue/queue_walk.h"

// Whether a job of the shape might fit with all the jobs gone that it may preempt. It only says no
// for certain. It is cached as a fit is, and looks at no running job.
bool pass_might_preempt(struct pass *pass, struct shape *shape);

// If preempting jobs would make this one fit, does so. It uses no node that `view` shows as closed.
bool pass_preempt_in(struct pass *pass, uint32_t ticket, const struct avail_view *view);

// For a job that fits `view`. Slurm tries each of a job's partitions in full before the next. So if
// it fits only in a lower tier, and can preempt in a higher one, this does that.
bool pass_preempt_for_higher_tier(struct pass *pass, uint32_t ticket,
                                  const struct avail_view *view);

// Whether a job of one shape could preempt a job of the other, were that running.
bool pass_could_preempt(const struct pass *pass, const struct shape *shape,
                        const struct shape *other);

// Whether any account reclaims.
bool pass_may_reclaim(const struct pass *pass);

// Whether one more job of the shape would be within the guarantee of an account that reclaims.
bool pass_has_claim(const struct pass *pass, const struct shape *shape);

// If evicting borrowers would make this job fit, does so. The job must have a claim.
bool pass_reclaim(struct pass *pass, uint32_t ticket);

// Whether any account has nominal quotas.
bool pass_has_cohorts(const struct pass *pass);

// Starts some of the jobs of such accounts, whose classes are always held. The queue must be up to
// date. It returns false once no more of them can start.
bool pass_admit(struct pass *pass, struct queue_walk *walk);

size_t pass_eviction_count(const struct pass *pass);
