#include "sim/scenario/scenario.h"

#include "sim/scenario/calendar.h"
#include "sim/scenario/job_scripts.h"
#include "sim/scenario/policy_scripts.h"
#include "sim/scenario/scenario_keys.h"
#include "sim/scenario/shorthand.h"
#include "sim/scenario/site_history.h"
#include "sim/scenario/site_usage.h"
#include "sim/scenario/unused_keys.h"
#include "sim/script/script.h"

bool scenario_read(struct scenario *scenario, const struct doc *root, struct file_cache *files,
                   struct error *error)
{
    *scenario = (struct scenario){0};
    struct arena *arena = &scenario->arena;

    if (!site_history_resolve(&root, files, arena, error))
        return false;

    // What the tree takes from scripts and SWF headers is written into it, and so is saved.
    if (!policy_scripts_inline(&root, files, arena, error))
        return false;
    if (!shorthand_add_swf_machine(&root, files, arena, error))
        return false;
    const struct doc *workload = doc_get(root, "workload");
    if (!job_scripts_inline(&workload, arena, error))
        return false;
    if (workload)
        root = doc_with(arena, root, "workload", workload);
    scenario->root = root;

    struct calendar calendar;
    if (!calendar_open(&calendar, root, files, arena, error))
        return false;
    if (!calendar_resolve(&calendar, &root, error))
        return false;
    if (!scenario_keys_read(scenario, root, &calendar, files, error))
        return false;

    scenario->mix.start = calendar.start;
    scenario->mix.zone = calendar.zone;
    if (!unused_keys_check(scenario, files, error))
        return false;
    return site_usage_rewind(scenario, &calendar, files, error);
}

void scenario_free(struct scenario *scenario)
{
    script_close_rule(scenario->policy.own.order);
    script_close_rule(scenario->policy.own.placement);
    cluster_free(&scenario->cluster_config.cluster);
    arena_free(&scenario->arena);
}

static bool pool_is_random(const struct pool *pool)
{
    return pool->time_to_failure > 0 || pool->spot.mean_lifetime > 0 || pool->autoscale.boot_draws;
}

bool scenario_is_random(const struct scenario *scenario)
{
    const struct cluster *cluster = &scenario->cluster_config.cluster;
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (pool_is_random(&cluster->pools.items[pool]))
            return true;

    if (mix_is_random(&scenario->mix))
        return true;
    return policy_is_random(&scenario->policy, cluster->nodes.count);
}

bool scenario_check_cluster(const struct scenario *scenario, const char *name, struct error *error)
{
    if (scenario->has_cluster)
        return true;
    return fail(error,
                "%s: there is no cluster to run on; add one, such as "
                "--cluster '{gpu: {nodes: 4, cpus: 64, gpus: 8}}'",
                name);
}

bool scenario_check_workload(const struct scenario *scenario, const char *name, struct error *error)
{
    if (scenario->has_workload)
        return true;
    return fail(error, "%s: there are no jobs to run; add some, such as --workload jobs.csv", name);
}

bool scenario_check_complete(const struct scenario *scenario, const char *name, struct error *error)
{
    if (!scenario_check_cluster(scenario, name, error))
        return false;
    return scenario_check_workload(scenario, name, error);
}

bool scenario_check_scripts(const struct scenario *scenario, struct error *error)
{
    return script_check_rule(scenario->policy.own.order, error) &&
           script_check_rule(scenario->policy.own.placement, error);
}
