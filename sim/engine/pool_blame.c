#include "sim/engine/pool_blame.h"

#include <math.h>

#include "scheduler/pool_shortage.h"

enum {
    EXACT_STRETCHES = 24,

    // How many steps all the waiting is cut into. One pool need not be told from any other.
    STEPS_FOR_ONE_POOL = 16,
    STEPS_FOR_SEVERAL_POOLS = 128,
};

// Its multiples are spread evenly between two whole numbers, however many there are.
#define GOLDEN_RATIO 1.618033988749895

struct pool_blame pool_blame_create(const struct sim_config *config, struct schedule *schedule,
                                    struct scheduler *scheduler)
{
    size_t count = config->cluster->pools.count;
    schedule->usage.waiting_by_pool = arena_zeroed(&schedule->arena, count, sizeof(double));
    return (struct pool_blame){.config = config, .schedule = schedule, .scheduler = scheduler};
}

// The jobs that have yet to arrive are taken to wait as long as those that have.
static double next_step(const struct pool_blame *blame)
{
    if (blame->samples < EXACT_STRETCHES)
        return 0;

    double jobs = (double)blame->config->workload->jobs.count;
    double expected = blame->total * jobs / (double)blame->schedule->submitted;
    bool has_one_pool = blame->config->cluster->pools.count == 1;
    return fmin(expected / (has_one_pool ? STEPS_FOR_ONE_POOL : STEPS_FOR_SEVERAL_POOLS),
                blame->total);
}

void pool_blame_sample(struct pool_blame *blame, const struct moment *now, double waited)
{
    double amount = waited;
    if (waited < blame->step) {
        amount = blame->step;
        blame->unsampled += waited - blame->step;
    }

    // While no job runs, it is not for lack of room that jobs wait.
    if (now->running > 0)
        pool_shortage_add(blame->scheduler, amount / now->waiting,
                          fmod(blame->samples * GOLDEN_RATIO, 1),
                          blame->schedule->usage.waiting_by_pool);

    blame->total += amount;
    blame->samples++;
    blame->step = fmax(blame->step, next_step(blame));
}
