#include "scheduler/slow_timers.h"

#include "scheduler/core/state.h"

void scheduler_set_periods(struct scheduler *scheduler, int64_t backfill_interval,
                           int64_t calc_period)
{
    scheduler->policy.slurm.backfill_interval = backfill_interval;
    scheduler->policy.slurm.calc_period = calc_period;
}
