#include "sim/engine/running_jobs.h"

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
    struct intern *names = &engine->running_jobs.node_names;
    const struct cluster *cluster = engine->config->cluster;
    for (size_t node = intern_count(names); node < cluster->nodes.count; node++)
        intern_add_text(names, cluster->nodes.items[node].name);
    return intern_find(names, name, strlen(name));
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

void running_jobs_resume(struct engine *engine, struct active_job *job)
{
    int64_t now = engine->now.time;
    const char *list = request_source(job->request)->running_on;
    if (!list) {
        lifecycle_start_now(&engine->lifecycle, &job->life, now);
        return;
    }

    node_array nodes = {0};
    bool has_own_nodes =
        find_nodes(engine, list, &nodes) &&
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
            lifecycle_start_now(&engine->lifecycle, &jobs->moved.items[index]->life,
                                engine->now.time);
    jobs->moved.count = 0;
}
