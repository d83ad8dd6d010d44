#include "sim/engine/replication.h"

#include <math.h>

#include "sim/engine/unshared.h"

bool trial_prepare(struct trial *trial, const struct scenario *scenario, uint32_t replication,
                   double growth, struct shelf *shelf, struct warnings *warnings,
                   struct error *error)
{
    *trial = (struct trial){.setup = {
                                .cluster = &scenario->premises.cluster,
                                .policy = &scenario->policy,
                                .head = &scenario->head,
                                .workload = &trial->workload,
                                .seed = scenario_scheduler_seed(scenario, replication),
                                .until = scenario->until,
                                .warmup = scenario->warmup,
                                .max_attempts = scenario->max_attempts,
                            }};
    // The same jobs must be measured when they come sooner.
    if (growth != 1 && mix_is_given(&scenario->mix)) {
        trial->setup.warmup = llround((double)scenario->warmup / growth);
        if (scenario->until != NEVER)
            trial->setup.until = llround((double)scenario->until / growth);
    }
    return mix_build(&scenario->mix,
                     (struct draw){scenario->seed, replication, .growth = growth,
                                   .venue = scenario_venue(scenario)},
                     shelf, &trial->workload, warnings, error);
}

void trial_free(struct trial *trial)
{
    schedule_free(&trial->schedule);
    schedule_free(&trial->unshared);
    workload_free(&trial->workload);
}

void trial_screen(struct trial *trial)
{
    schedule_free(&trial->schedule);
    if (trial->setup.cluster->pools.count > 0)
        engine_screen(&trial->setup, &trial->schedule);
    trial->load = load_of(&trial->workload, trial->setup.cluster, trial->schedule.rejections);
}

bool trial_run(struct trial *trial, struct error *error)
{
    schedule_free(&trial->schedule);
    if (!engine_run(&trial->setup, &trial->schedule, error) ||
        (cluster_has_sharing(trial->setup.cluster) &&
         !unshared_run(&trial->setup, &trial->unshared, error)))
        return false;
    trial->load = load_of(&trial->workload, trial->setup.cluster, trial->schedule.rejections);
    return true;
}
