#include "sim/engine/replication.h"

#include "sim/engine/recorded_priorities.h"
#include "sim/engine/unshared.h"

bool replication_draw(struct replication *run, const struct scenario *scenario,
                      uint32_t replication, double growth, struct file_cache *file_cache,
                      struct warnings *warnings, struct error *error)
{
    *run = (struct replication){0};
    run->config = (struct sim_config){
        .cluster = &scenario->cluster_config.cluster,
        .policy = &scenario->policy,
        .head = &scenario->head,
        .workload = &run->workload,
        .seed = scenario_scheduler_seed(scenario, replication),
        .until = scenario->until,
        .warmup = scenario->warmup,
        .max_attempts = scenario->max_attempts,
    };

    struct mix_options draw = {.seed = scenario->seed,
                               .replication = replication,
                               .growth = growth,
                               .takes_header_date = true,
                               .submit_context = scenario_submit_context(scenario)};
    return mix_build(&scenario->mix, draw, file_cache, &run->workload, warnings, error);
}

bool replication_prepare(struct replication *run, const struct scenario *scenario,
                         uint32_t replication, double growth, struct file_cache *file_cache,
                         struct warnings *warnings, struct error *error)
{
    if (!replication_draw(run, scenario, replication, growth, file_cache, warnings, error))
        return false;
    recorded_priorities_apply(run, scenario, file_cache);
    return true;
}

void replication_free(struct replication *run)
{
    schedule_free(&run->schedule);
    schedule_free(&run->unshared);
    workload_free(&run->workload);
}

void replication_find_load(struct replication *run)
{
    schedule_free(&run->schedule);
    if (run->config.cluster->pools.count > 0)
        engine_find_rejections(&run->config, &run->schedule);
    run->load = load_compute(&run->workload, run->config.cluster, run->schedule.rejections);
}

bool replication_run(struct replication *run, struct error *error)
{
    schedule_free(&run->schedule);
    if (!engine_run(&run->config, &run->schedule, error))
        return false;
    if (cluster_has_sharing(run->config.cluster) &&
        !unshared_run(&run->config, &run->unshared, error))
        return false;

    run->load = load_compute(&run->workload, run->config.cluster, run->schedule.rejections);
    return true;
}
