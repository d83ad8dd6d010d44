// The dependencies of a live head's jobs. They name jobs by their submission ids. An id that no
// earlier job has, or no longer has, counts as met.
#pragma once

#include "head/state/roster.h"
#include "workloads/model/request_source.h"

// Gives a job its terms, and lets others depend on it. `speed` is in millionths. Nothing holds a
// stored job again that has been in the queue.
void dependencies_set_terms(struct live_job *job, const struct request_source *source,
                            const char *user, int64_t speed, bool has_been_queued);

// Says how far a stored job had got, for those who depend on it.
void dependencies_restore_progress(struct live_job *job);

// Finds the jobs that this one's dependency names.
void dependencies_resolve(struct live_job *job, const struct roster *roster);

// What has been decided of a dependency must be stored, since the jobs that decided it may be
// deleted. The text has a word for each condition: "open", "never", or the time at which it is met.

// The caller frees the text. It is NULL if the job has no dependency.
char *dependencies_write_verdicts(const struct live_job *job);
void dependencies_read_verdicts(struct live_job *job, const char *verdicts);
