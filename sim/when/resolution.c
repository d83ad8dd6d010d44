#include "sim/when/resolution.h"

#include "scheduler/slow_timers.h"

// The work of one backfill pass is taken as the nodes times the jobs that it looks at. A run whose
// passes come to less than this is exact, and any other is brought to about this.
#define MAX_WORK 1e8

// A job that can start at once must be seen to. After that, the time is counted from an hour before
// the snapshot, or most passes would fall in the first hour.
#define EXACT_TIME (2 * MINUTE)
#define HEAD_START HOUR

enum {
    PASSES_PER_DIVISOR = 10, // roughly, for a queue of some days
    MIN_DIVISOR = 20,
};

struct resolution resolution_for(const struct sim_config *config)
{
    const struct workload *workload = config->workload;
    const struct slurm_tuning *tuning = &config->policy->slurm;
    struct resolution resolution = {.tuning = tuning};
    if (!policy_models_slurm(config->policy) || tuning->backfill_interval == NEVER)
        return resolution;

    int64_t waiting = 0;
    for (size_t index = 0; index < workload->jobs.count; index++)
        waiting += !workload->jobs.items[index].already_running;

    // There is at most a pass or two for each job that ends.
    double pass_work =
        (double)config->cluster->nodes.count * (double)min_i64(waiting, tuning->backfill_depth);
    if (pass_work * (double)workload->jobs.count > MAX_WORK)
        resolution.divisor =
            max_i64((int64_t)(MAX_WORK / pass_work / PASSES_PER_DIVISOR), MIN_DIVISOR);
    return resolution;
}

static int64_t doubled_up_to(int64_t period, int64_t longest)
{
    while (period > 0 && period <= longest / 2)
        period *= 2;
    return period;
}

bool resolution_play_next(struct resolution resolution, struct engine *engine, int64_t last)
{
    if (resolution.divisor > 0 && engine_now(engine) > EXACT_TIME) {
        int64_t longest = (engine_now(engine) + HEAD_START) / resolution.divisor;
        scheduler_set_periods(engine_scheduler(engine),
                              doubled_up_to(resolution.tuning->backfill_interval, longest),
                              doubled_up_to(resolution.tuning->calc_period, longest));
    }
    return engine_play_next(engine, last);
}
