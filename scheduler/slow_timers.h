// Makes Slurm's timers run less often, for a caller that trades exactness for speed.
#pragma once

#include "scheduler/scheduler.h"

// From the next pass on, bf_interval and PriorityCalcPeriod are these. Both must be above 0.
void scheduler_set_periods(struct scheduler *scheduler, int64_t backfill_interval,
                           int64_t calc_period);
