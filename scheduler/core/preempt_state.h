// The scheduler's state for evicting jobs on behalf of others, and what the files that do so share.
//
//   preempt.c, reclaim.c   decide which running jobs are candidates for one that waits;
//   victims*.c             choose among those;
//   preempt_state.c        evicts the victims, and starts the job;
//   grace.c                or, if they have a grace time, does both later.
#pragma once

#include "scheduler/core/cohort_state.h"
#include "scheduler/core/grace.h"
#include "scheduler/core/preempt_reach.h"
#include "scheduler/core/reclaim_borrowers.h"
#include "scheduler/core/state.h"

// A search for victims that failed. It need not be repeated while no job starts or stops and no
// node changes its state, until another running job is old enough to be evicted.
struct failed_search {
    uint64_t as_of;    // from preemption_changes; 0 if there was none
    uint64_t sequence; // of the job that was to start
    int64_t until;
};

// A waiting job that is within the guarantee of this account.
struct claim {
    const struct shape *shape;
    uint32_t claiming_account;
};

// What is known about reclaiming at one instant, until some job starts or stops.
struct reclaimable {
    struct borrowers borrowers;
    struct overlay overlay; // the nodes as they would be with all of those gone
    ARRAY(struct claim) failed_claims;
    int64_t next_borrower_at; // when another job is old enough to be evicted

    int64_t now;
    uint64_t as_of; // from preemption_changes
};

void reclaimable_free(struct reclaimable *reclaimable);

// Bounds on the GPUs that a job could have by reclaiming.
struct gpu_prospect {
    int64_t reclaimable;
    int64_t most_free_on_a_node;
    uint64_t as_of; // from preemption_changes
};

struct preemption_state {
    struct preempt_rights rights;
    int64_t lowest_standing; // of any job that has run, where standings are ordered
    ARRAY(struct reach *) reaches;

    bool reclaims; // some account does
    struct guarantees guarantees;
    struct reclaimable reclaimable;
    struct gpu_prospect gpu_prospect;

    struct cohort_state *cohorts; // NULL if no account has nominal quotas
    struct grace grace;

    uint64_t job_changes;
    ARRAY(struct failed_search) failures; // by shape: its last try to preempt
    int64_t retry_at; // when a search that failed might succeed, though nothing happens; or NEVER

    // Scratch, for one search.
    victim_list candidates;
    struct overlay room;
};

// The hooks. All but the first need a scheduler that has such a state.

// NULL if under this policy no job can evict another, and none has nominal quota. The policy is
// borrowed.
struct preemption_state *preemption_create(const struct policy *policy);
void preemption_destroy(struct preemption_state *state);

// A job was added to the running ones, and may still lack its allocation; or is about to leave
// them.
void preemption_note_start(struct scheduler *scheduler, struct running_job *job);
void preemption_note_stop(struct scheduler *scheduler, struct running_job *job, int64_t now);

// Carries the grace times over to a scheduler that has been given the same running jobs.
void preemption_carry_over(struct scheduler *to, const struct scheduler *from);

// Does what has come due, before the cycle runs. Returns whether the queue must be served again.
bool preemption_begin_pass(struct scheduler *scheduler);

// When something next comes due; NEVER for no such time.
int64_t preemption_next_time(const struct scheduler *scheduler);

// For searches.

// A count that moves whenever a job starts, stops or is preempted, or a node changes its state.
static inline uint64_t preemption_changes(const struct scheduler *scheduler)
{
    return 1 + scheduler->preemption->job_changes + scheduler->nodes.state_changes;
}

// The part of its shape that a job runs as.
const struct shape *running_part(const struct scheduler *scheduler, const struct running_job *job);

// From when the job may be evicted, by its own terms. NEVER if it is shielded, has been preempted
// already, or has not started.
static inline int64_t running_evictable_from(const struct running_job *job)
{
    if (job->awaits_room || job->evict_at != NEVER)
        return NEVER;
    return job->safe_until;
}

// Sets the job's `part`, `standing` and `safe_until`, and counts it in its nominal quotas, once its
// allocation is complete.
void preemption_note_allocated(const struct scheduler *scheduler, struct running_job *job);

struct victim victim_of(const struct scheduler *scheduler, const struct running_job *job);

// Asks for a pass at a time that no event marks.
void preemption_retry_at(struct scheduler *scheduler, int64_t time);

// What a search starts from: the nodes as they will be once all grace times are over, less those
// that `view` shows as closed. It is valid until the next call.
const struct avail_view *preemption_room(struct scheduler *scheduler,
                                         const struct avail_view *view);

// Evicts the chosen candidates or starts their grace time, and gives their room to the job, for one
// of its alternatives in a tier above `above_tier`, which may be NO_STANDING. Returns false, and
// does nothing, if reservations will have changed where the job may run before that time is over.
bool preemption_take_room(struct scheduler *scheduler, uint32_t ticket,
                          const struct avail_view *view, int64_t above_tier);
