#include "sim/engine/node_events.h"

#include "sim/engine/active_jobs.h"
#include "sim/engine/engine_state.h"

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
// random. The changes during a fixed outage are not counted, since that may be the cause.
static void give_up_if_stalled(struct engine *engine)
{
    struct node_events *events = &engine->node_events;
    bool is_stalled = engine->now.running == 0 && engine_has_queue(engine);
    if (is_stalled && events->outages.fixed_under_way == 0)
        events->stalled_changes++;

    if (events->stalled_changes > MAX_STALLED_CHANGES) {
        for (size_t ticket = 0; ticket < engine->lifecycle.by_ticket.count; ticket++) {
            struct active_job *job = engine_find_job(engine, ticket);
            if (job)
                active_job_give_up(engine, job, FAILURE_NODES_DOWN);
        }
    }

    if (!engine_has_queue(engine))
        events->stalled_changes = 0;
}

void node_events_play(struct engine *engine)
{
    struct node_change change = outages_play(&engine->node_events.outages);
    if (change.to == change.from)
        return;

    int64_t now = engine->now.time;
    bool is_down = change.to == NODE_DOWN;
    lifecycle_set_node_state(&engine->lifecycle, change.node, change.to, now);
    if (is_down || change.from == NODE_DOWN)
        record_change(engine,
                      (struct downtime){.time = now, .node = change.node, .is_down = is_down});
    give_up_if_stalled(engine);
}
