// Keeps the head's memory in step with the jobs that it stores: drops finished jobs when their time
// is up, and frees what was kept for jobs that are gone.
#pragma once

#include "head/state/head.h"

// Notes a job that has finished, so that it is dropped in time. Jobs must come in order of their
// ends, or retention_sort must be called after them.
void retention_add(struct head *head, const struct live_job *job);
void retention_sort(struct head *head);

// Removes a finished job from the head's memory, and destroys it.
void retention_drop(struct head *head, struct live_job *job);

// When the next job's time is up; NEVER for no time.
int64_t retention_next_expiry(const struct head *head);

// Drops the jobs whose time is up, and frees what no stored job needs. There must be no proposals,
// since this may renumber the scheduler's shapes.
void retention_collect(struct head *head);
