// Checks the limits on how many jobs may wait or run, which refuse a job as it is submitted.
#pragma once

#include "sim/audit/auditor.h"

// Reports each job that was taken although such a limit was full. Returns, by job, whether one may
// have been full for it. The result lives in the auditor's arena.
const bool *audit_submits(struct auditor *auditor);
