// The auditor's own account of what happens inside the GPUs: each job's pace, and memory. At every
// instant it works out the pace of every running job afresh.
#pragma once

#include "base/util/heap.h"
#include "sim/audit/audit_state.h"

// Whether any pool can slow a job.
bool audit_expects_slowing(const struct cluster *cluster);

// Credits the running attempts with the work that they get done in this span, as the books stand.
void audit_work(struct books *books, const struct heap *running, int64_t span);

// For an attempt that has ended, or that still runs when the clock stops.
void audit_work_done(struct books *books, size_t attempt, int64_t time);

// Whether a device of the attempt's holds more than its memory, as the books stand.
bool audit_overflows(const struct books *books, size_t attempt);
