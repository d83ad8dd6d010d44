#include "sim/engine/node_events.h"

#include "sim/engine/active_jobs.h"
#include "sim/engine/engine_state.h"

// After so many changes in which no job could start, the waiting jobs are given up.
enum { MAX_STALLED_CHANGES = 200000 };

int64_t node_events_next(const struct engine *engine)
{
    return outages_next(&engine->node_events.outages);
}

static void record_change(struct engine *engine, struct downtime change)
{
    struct node_events *events = &engine->node_events;
    const struct sim_config *config = engine->config;
    double gpus = (double)(cluster_pool_of(config->cluster, change.node)->gpus * WHOLE);

    if (change.is_down)
        events->gpus_down += gpus;
    else
        events->gpus_down -= gpus;

    if (change.is_down && change.time >= config->warmup)
        events->failures++;
    if (config->keeps_history)
        array_push(&engine->schedule->history.downtimes, change);
}

// A job that needs nearly every node at once might keep the run going for ever, as nodes fail at
// random. A fixed outage is sure to end, so the changes during one are not counted.
static void give_up_if_stalled(struct engine *engine)
{
    struct node_events *events = &engine->node_events;
    bool is_stalled = engine->now.running == 0 && engine->now.waiting > 0;
    if (is_stalled && events->outages.fixed_under_way == 0)
        events->stalled_changes++;

    if (events->stalled_changes > MAX_STALLED_CHANGES) {
        for (size_t ticket = 0; ticket < engine->lifecycle.by_ticket.count; ticket++) {
            struct active_job *job = engine_find_job(engine, ticket);
            if (job)
                active_job_give_up(engine, job, FAILURE_NODES_DOWN);
        }
    }

    if (engine->now.waiting == 0)
        events->stalled_changes = 0;
}

void node_events_play(struct engine *engine)
{
    struct downtime change;
    if (!outages_play(&engine->node_events.outages, &change))
        return;

    enum node_state state = change.is_down ? NODE_DOWN : NODE_UP;
    lifecycle_set_node_state(&engine->lifecycle, change.node, state, change.time);
    record_change(engine, change);
    give_up_if_stalled(engine);
}
