// The auditor's own model of what happens inside the GPUs, after docs/sharing.md: how fast each job
// runs, and whether memory overflows. It works out every running job's speed afresh at each
// instant.
#pragma once

#include "base/util/heap.h"
#include "sim/audit/auditor.h"

// Credits each attempt in `running` with the work that it gets done in `duration`, beside the jobs
// that are on its devices.
void audit_credit_work(struct auditor *auditor, const struct heap *running, int64_t duration);

// Checks the work credited to an attempt that has ended, or that still runs when the clock stops.
void audit_work_done(struct auditor *auditor, size_t attempt_number, int64_t time);

// Whether one of the attempt's devices holds more than its memory. The attempt must be acquired.
bool audit_gpu_memory_overflows(const struct auditor *auditor, size_t attempt_number);
