// Notes which jobs and users the store is behind on, and writes them in one transaction. Without a
// store, none of this does anything.
#pragma once

#include "head/state/head.h"

// The job has changed, or is about to be dropped.
void saving_mark_job(struct head *head, struct live_job *job);

// The user's past use has changed, or has been forgotten. `user` may be NULL.
void saving_mark_user(struct head *head, const char *user);

// Marks the user of a job that is queued or running.
void saving_mark_user_of(struct head *head, const struct live_job *job);

// Whether anything is marked.
bool saving_is_behind(const struct head *head);

// Writes the proposals together with all that is marked, and syncs them.
bool saving_write_proposals(struct head *head, struct error *error);

// Writes what is marked, without a sync. After a failure it waits a second before it tries again.
// There must be no proposals.
void saving_write_progress(struct head *head);
