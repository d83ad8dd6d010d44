#include "sim/engine/node_events.h"

#include "sim/engine/active_jobs.h"
#include "sim/engine/engine_state.h"

int64_t node_events_next(const struct engine *engine)
{
    return outages_next(&engine->node_events.outages);
}

static void add_gpus_down(struct engine *engine, uint32_t node, int64_t sign)
{
    int64_t gpus = cluster_pool_of(engine->config->cluster, node)->gpus * WHOLE;
    engine->node_events.gpus_down += (double)(sign * gpus);
}

static void record_change(struct engine *engine, struct downtime change)
{
    struct node_events *events = &engine->node_events;
    const struct sim_config *config = engine->config;
    if (config->keeps_history)
        array_push(&engine->schedule->history.downtimes, change);

    // An outage costs nothing while its node is not launched.
    if (!scaling_has_node(engine, change.node))
        return;

    add_gpus_down(engine, change.node, change.is_down ? 1 : -1);
    if (change.is_down && change.time >= config->warmup)
        events->failures++;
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

static bool is_down(const struct engine *engine, uint32_t node)
{
    const struct node_outages *by_node = engine->node_events.outages.by_node;
    return by_node && by_node[node].down > 0;
}

void node_events_note_launch(struct engine *engine, const struct instance *instance)
{
    if (is_down(engine, instance->node))
        add_gpus_down(engine, instance->node, 1);
}

void node_events_note_removal(struct engine *engine, const struct instance *instance)
{
    if (is_down(engine, instance->node))
        add_gpus_down(engine, instance->node, -1);
    if (instance->removal == REMOVAL_FAILURE && instance->removed >= engine->config->warmup)
        engine->node_events.failures++;
    if (instance->removal == REMOVAL_FAILURE || instance->removal == REMOVAL_SPOT)
        give_up_if_stalled(engine);
}
