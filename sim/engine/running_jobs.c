#include "sim/engine/running_jobs.h"

#include <math.h>

#include "scheduler/node_names.h"
#include "sim/engine/engine_state.h"
#include "workloads/sbatch/slurm_syntax.h"

typedef ARRAY(uint32_t) node_array;

void running_jobs_free(struct running_jobs *jobs)
{
    intern_free(&jobs->node_names);
    array_free(&jobs->moved);
}

static uint32_t find_node(struct engine *engine, const char *name)
{
    return node_names_find(&engine->running_jobs.node_names, engine->config->cluster, name);
}

// False unless the list names nodes of the cluster, each once.
static bool find_nodes(struct engine *engine, const char *list, node_array *nodes)
{
    struct arena arena = {0};
    struct intern seen = {0};
    name_array names = {0};
    struct error ignored;

    bool is_found = hostlist_expand(list, &names, &arena, &ignored);
    for (size_t index = 0; is_found && index < names.count; index++) {
        uint32_t node = find_node(engine, names.items[index]);
        is_found = node != NO_INDEX && intern_add(&seen, &node, sizeof node) == index;
        array_push(nodes, node);
    }

    array_free(&names);
    intern_free(&seen);
    arena_free(&arena);
    return is_found;
}

// The nodes of a job that runs are up, also in a pool that scales. False if one cannot be, as under
// a limit on all pools.
static bool adopt_nodes(struct engine *engine, const node_array *nodes)
{
    const struct cluster *cluster = engine->config->cluster;
    struct provider *provider = engine->scaling.provider;
    for (size_t index = 0; index < nodes->count; index++) {
        uint32_t node = nodes->items[index];
        if (!cluster_pool_of(cluster, node)->autoscale.is_on)
            continue;

        if (provider_next_absent(provider, cluster->nodes.items[node].pool) != NO_INDEX)
            provider_adopt(provider, node, engine->now.time);

        const struct instance *instance = provider_instance(provider, node);
        if (!instance || instance->up == NEVER)
            return false;
    }
    return true;
}

// The absent node on which the job's tasks cost least; NO_INDEX if none would take any.
static uint32_t cheapest_absent_node(struct engine *engine, const struct active_job *job)
{
    const struct cluster *cluster = engine->config->cluster;
    uint32_t shape = engine_shape_of(engine, job->index);
    uint32_t cheapest = NO_INDEX;
    double lowest_price = INFINITY;

    for (uint32_t pool = 0; pool < cluster->pools.count; pool++) {
        uint32_t node = provider_next_absent(engine->scaling.provider, pool);
        int64_t slots = query_slots_on_empty_node(engine->shapes.scheduler, shape, pool);
        if (node == NO_INDEX || slots == 0)
            continue;

        double tasks = (double)min_i64(slots, job->request->tasks);
        double price = pool_hourly_price(&cluster->pools.items[pool]) / tasks;
        if (price < lowest_price) {
            cheapest = node;
            lowest_price = price;
        }
    }
    return cheapest;
}

// A limit does not hold a job that runs already, but it hides whether the job would fit.
static bool may_lack_new_nodes(struct engine *engine, const struct active_job *job)
{
    if (!engine->scaling.provider || job->life.state != JOB_PENDING)
        return false;

    enum cause cause = query_cause(engine->shapes.scheduler, engine_shape_of(engine, job->index));
    return cause == CAUSE_BOOT || cause == CAUSE_LIMIT;
}

// Starts the job wherever there is room. Pools that scale get the nodes that it lacks, at once.
static void start_on_any_nodes(struct engine *engine, struct active_job *job)
{
    int64_t now = engine->now.time;
    lifecycle_start_now(&engine->lifecycle, &job->life, now);

    while (may_lack_new_nodes(engine, job)) {
        uint32_t node = cheapest_absent_node(engine, job);
        if (node == NO_INDEX)
            return;
        provider_adopt(engine->scaling.provider, node, now);
        lifecycle_start_now(&engine->lifecycle, &job->life, now);
    }
}

void running_jobs_resume(struct engine *engine, struct active_job *job)
{
    int64_t now = engine->now.time;
    const char *list = request_source(job->request)->running_on;
    if (!list) {
        start_on_any_nodes(engine, job);
        return;
    }

    node_array nodes = {0};
    bool has_own_nodes =
        find_nodes(engine, list, &nodes) && adopt_nodes(engine, &nodes) &&
        lifecycle_start_on(&engine->lifecycle, &job->life, nodes.items, nodes.count, now);
    array_free(&nodes);
    if (has_own_nodes)
        return;

    engine->schedule->moved_jobs++;
    array_push(&engine->running_jobs.moved, job);
}

// Under a head node that takes its time, each job has an instant of its own.
static bool is_followed_at_once(const struct engine *engine, size_t index)
{
    return index + 1 < engine->job_count && engine->jobs[index + 1].already_running &&
           simulated_head_next_answer(engine) == engine->now.time;
}

void running_jobs_place_moved(struct engine *engine, size_t arrived)
{
    struct running_jobs *jobs = &engine->running_jobs;
    if (jobs->moved.count == 0 || is_followed_at_once(engine, arrived))
        return;

    for (size_t index = 0; index < jobs->moved.count; index++)
        if (simulated_head_may_start(&engine->head, engine->now.time))
            start_on_any_nodes(engine, jobs->moved.items[index]);
    jobs->moved.count = 0;
}
