// Gives the jobs of a workload their terms for the life cycle, and so finds the jobs that their
// dependencies name.
//
// An id is looked for in the dependent job's own stream, and then in the others. It is that of a
// job, or else that of an array, whose tasks have ids such as ID_3. The job may be submitted later
// than the one that depends on it.
#pragma once

#include "scheduler/lifecycle/job.h"
#include "workloads/model/workload.h"

struct workload_terms;

// Borrows the workload. NULL if no job has any terms.
struct workload_terms *workload_terms_create(const struct workload *workload);

// Call it once for each job, in order. The caller frees what the result owns. What that borrows
// lives as long as `terms`.
struct job_terms workload_terms_of(struct workload_terms *terms, size_t job);

// For the functions below, `terms` may be NULL.

void workload_terms_destroy(struct workload_terms *terms);
bool workload_terms_hold_jobs(const struct workload_terms *terms);
bool workload_terms_slow_across_racks(const struct workload_terms *terms);
bool workload_terms_have_speeds(const struct workload_terms *terms);

// The first id that a dependency names and that no job has; or NULL.
const char *workload_terms_unknown_id(const struct workload_terms *terms);
