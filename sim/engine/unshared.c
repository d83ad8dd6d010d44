#include "sim/engine/unshared.h"

#include "base/util/memory.h"

static double total_wait(const struct sim_config *config, const struct schedule *schedule)
{
    double total = 0;
    for (size_t job = 0; job < schedule->submitted; job++) {
        int64_t submit = config->workload->jobs.items[job].submit;
        if (submit >= config->warmup && schedule->states[job] != JOB_REJECTED)
            total += (double)(schedule_wait_end(schedule, job) - submit);
    }
    return total;
}

// A rule that was chosen for shared GPUs, such as `spread`, can be very bad without them. Nobody
// would run it then, so the waits that it causes are not what sharing saves.
static bool try_usual_placement(struct sim_config config, struct schedule *best,
                                struct error *error)
{
    struct policy policy = policy_with_usual_placement(config.policy);
    if (policy.rules[POLICY_PLACEMENT] == config.policy->rules[POLICY_PLACEMENT] &&
        !config.policy->own.placement)
        return true;

    config.policy = &policy;
    struct schedule other;
    bool done = engine_run(&config, &other, error);

    if (done && total_wait(&config, &other) < total_wait(&config, best)) {
        schedule_free(best);
        *best = other;
    } else {
        schedule_free(&other);
    }
    return done;
}

bool unshared_run(const struct sim_config *shared, struct schedule *schedule, struct error *error)
{
    // The copy has its own pools, and borrows all else.
    struct cluster cluster = *shared->cluster;
    size_t pool_count = cluster.pools.count;
    cluster.pools.items = memory_zeroed(pool_count, sizeof(struct pool));
    for (size_t index = 0; index < pool_count; index++) {
        cluster.pools.items[index] = shared->cluster->pools.items[index];
        cluster.pools.items[index].sharing = (struct sharing){0};
    }

    struct sim_config config = sim_config_unobserved(shared);
    config.cluster = &cluster;
    schedule_free(schedule);
    bool done = engine_run(&config, schedule, error);
    if (done)
        done = try_usual_placement(config, schedule, error);

    free(cluster.pools.items);
    return done;
}
