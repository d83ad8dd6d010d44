// The priority that a job would have, as `sprio` shows it.
#pragma once

#include "base/util/array.h"
#include "scheduler/scheduler.h"

typedef ARRAY(double) priority_list;

// Whether the policy's order gives jobs such a priority.
bool query_has_priorities(const struct policy *policy);

// Appends the job's priority at `now` in each of its partitions. The job's time is when it began to
// age. The question brings the order up to date, so it is for a scheduler that makes no passes.
void query_priorities(struct scheduler *scheduler, const struct submission *job, int64_t now,
                      priority_list *priorities);
