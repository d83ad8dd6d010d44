// The auditor's own model of what happens inside the GPUs, after docs/simulate/gpus.md: how fast
// each job runs, and whether memory overflows.
#pragma once

#include "sim/audit/auditor.h"

struct audit_work {
    double done;
    int64_t credited_until;
};

// Call it just before an attempt starts or ends. It credits the attempts on its nodes, whose speeds
// may now change, with the work that they have done so far.
void audit_credit_work(struct auditor *auditor, const struct attempt *changing, int64_t now);

// Checks the work credited to an attempt that has ended, or that still runs when the clock stops.
void audit_work_done(struct auditor *auditor, size_t attempt_number, int64_t time);

// Whether one of the attempt's devices holds more than its memory. The attempt must be acquired.
bool audit_gpu_memory_overflows(const struct auditor *auditor, size_t attempt_number);
