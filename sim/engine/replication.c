#include "sim/engine/replication.h"

#include <math.h>

#include "base/util/format.h"
#include "sim/engine/recorded_priorities.h"
#include "sim/engine/unshared.h"

// A run keeps a record of each launch, and so many take about a gigabyte.
enum { MAX_EXPECTED_LOSSES = 20000000 };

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

// How many of the nodes that a pool always keeps are lost and replaced in so long, on average.
static double expected_losses(const struct pool *pool, int64_t span)
{
    double loss_rate =
        ratio(1, (double)pool->spot.mean_lifetime) + ratio(1, (double)pool->time_to_failure);
    if (!pool->autoscale.is_on || loss_rate == 0)
        return 0;

    double cycle = 1 / loss_rate + (double)pool->autoscale.boot;
    return pool->autoscale.min * (double)span / cycle;
}

static bool check_expected_losses(const struct sim_config *config, struct error *error)
{
    const struct workload *workload = config->workload;
    int64_t span = 0;
    if (workload->jobs.count > 0)
        span = min_i64(array_last(&workload->jobs).submit, config->until);

    double losses = 0;
    for (size_t pool = 0; pool < config->cluster->pools.count; pool++)
        losses += expected_losses(&config->cluster->pools.items[pool], span);
    if (losses <= MAX_EXPECTED_LOSSES)
        return true;

    return fail(error,
                "about %s would be lost and replaced in the %s in which jobs arrive, and a run may "
                "have at most %s; check the pools' `mean_lifetime` and `failures`, or stop the "
                "clock with --until",
                human_count(round(losses), "node").text, human_duration(in_seconds(span)).text,
                human_number(MAX_EXPECTED_LOSSES).text);
}

bool replication_run(struct replication *run, struct error *error)
{
    schedule_free(&run->schedule);
    if (!check_expected_losses(&run->config, error))
        return false;
    if (!engine_run(&run->config, &run->schedule, error))
        return false;
    if (cluster_has_sharing(run->config.cluster) &&
        !unshared_run(&run->config, &run->unshared, error))
        return false;

    run->load = load_compute(&run->workload, run->config.cluster, run->schedule.rejections);
    return true;
}
