// The auditor's own queue: which jobs wait, which of those are held, and which comes first.
//
// Jobs that have the same terms form a group, which a limit holds as a whole. A group that is found
// to be held is set aside until that limit has room for it. A job that lacks nodes is set aside
// until some node opens. So held jobs cost nothing while they stay held.
//
// Under fair share each user has a subqueue, and the order among subqueues is fair_share.h's. Under
// any other order there is only subqueue 0.
#pragma once

#include "sim/audit/auditor.h"

// A job that is not held for certain, or NO_INDEX.
struct audit_turn {
    uint32_t job;
    bool is_in_doubt; // it may be held after all, or another job may be ahead of it
};

struct audit_queue *audit_queue_create(const struct auditor *auditor);
void audit_queue_destroy(struct audit_queue *queue);

// Puts a job behind all that have joined so far, as if it had been submitted at `time`. If it is
// not known in which order several jobs joined, their places are in doubt.
void audit_queue_join(struct audit_queue *queue, uint32_t job, int64_t time, bool is_in_doubt);

// Puts a job that has run back in its old place.
void audit_queue_resume(struct audit_queue *queue, uint32_t job);

// Does nothing if the job is not there.
void audit_queue_leave(struct audit_queue *queue, uint32_t job);

bool audit_queue_is_empty(const struct audit_queue *queue);

// Call these when an attempt has ended, and when a node comes back or a reservation begins or ends.
void audit_queue_note_end(struct audit_queue *queue, const struct attempt *attempt);
void audit_queue_note_opening(struct audit_queue *queue);

// Brings back what is no longer held. Call it before asking who is first.
void audit_queue_refresh(struct audit_queue *queue, int64_t now);

// The subqueues that had jobs at the last refresh, or have had since. `index` is below the count.
size_t audit_queue_subqueue_count(const struct audit_queue *queue);
uint32_t audit_queue_subqueue_at(const struct audit_queue *queue, size_t index);

struct audit_turn audit_queue_first(struct audit_queue *queue, uint32_t subqueue, int64_t now);

// Calls `visit` for the first job of each group that is certainly not held. Under a policy that
// starts all that fit, the jobs of a group fit alike.
void audit_queue_visit_groups(struct audit_queue *queue, int64_t now,
                              void (*visit)(void *context, uint32_t job, int64_t now),
                              void *context);

// Compares two jobs that have joined, by all but fair share.
bool audit_queue_precedes(const struct audit_queue *queue, uint32_t job, uint32_t other);

// Whether a job ahead of this one is held by a limit that the attempt counts towards.
bool audit_queue_is_held_ahead(const struct audit_queue *queue, uint32_t job,
                               const struct attempt *attempt);

// When the job last joined.
int64_t audit_queue_joined_at(const struct audit_queue *queue, uint32_t job);
