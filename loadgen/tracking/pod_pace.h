// Measures how fast a control plane starts and completes jobs that run as pods, for the head model.
//
// Each function returns the time for one job, from the jobs with index `first_job` and above. It is
// 0 if too few of them had to queue, for the pace is then only that of the load.
#pragma once

#include "loadgen/tracking/ledger.h"

int64_t pod_pace_of_starts(const struct ledger *ledger, size_t first_job);
int64_t pod_pace_of_completions(const struct ledger *ledger, size_t first_job);
