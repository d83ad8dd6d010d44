#include "sim/engine/stall.h"

#include <string.h>

#include "sim/engine/engine_state.h"

enum {
    // A timer that comes only once, such as a job's `switch_wait`, is sure to be among so many. It
    // is a prime, so that the checks do not all fall on the same step of a node's life.
    INSTANTS_PER_CHECK = 1009,

    // A job that has been seen so often to lack only a pass or a launch has had thousands of both.
    MAX_CHECKS_IN_VAIN = 3,

    // The loss of a spot node may come with a boot, a notice, and a round and a pass after each.
    INSTANTS_PER_CHANGE = 9,

    // Reservations whose periods have no small common multiple are followed through so many of the
    // longest.
    MAX_PERIODS = 400,
};

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// After so long, all recurring reservations lie to one another as they did before.
static int64_t reservation_cycle(const struct cluster *cluster)
{
    int64_t longest = 0;
    wide_int cycle = 1;
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        int64_t every = cluster->reservations[index].every;
        if (every == 0)
            continue;

        longest = max_i64(longest, every);
        cycle *= every / greatest_common_divisor(every, (int64_t)cycle);
        if (cycle > CLOCK_MAX)
            cycle = CLOCK_MAX;
    }

    if (cycle > (wide_int)longest * MAX_PERIODS)
        return longest * MAX_PERIODS;
    return (int64_t)cycle;
}

// Whether the reservations have yet to be seen in some arrangement since then.
static bool reservations_may_change(const struct cluster *cluster, int64_t since, int64_t now)
{
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        since = max_i64(since, reservation->from);
        if (reservation->to != NEVER)
            since = max_i64(since, reservation->to);
    }
    return now - since <= reservation_cycle(cluster);
}

// This asks of the shape, so that the answer does not depend on how near some maintenance is.
bool stall_job_lacks_nodes(const struct engine *engine, uint32_t ticket)
{
    struct scheduler *scheduler = engine->shapes.scheduler;
    return query_cause(scheduler, scheduler_shape_of(scheduler, ticket)) == CAUSE_DOWN ||
           query_job_cause(scheduler, ticket) == CAUSE_DOWN;
}

// Whether some node is booting, or will be replaced once its notice is over.
static bool nodes_are_on_their_way(const struct engine *engine)
{
    const struct provider *provider = engine->scaling.provider;
    for (uint32_t node = 0; provider && node < engine->config->cluster->nodes.count; node++) {
        const struct instance *instance = provider_instance(provider, node);
        if (instance && (instance->up == NEVER || instance->noticed != NEVER))
            return true;
    }
    return false;
}

enum awaited { AWAITS_NOTHING, AWAITS_DECISION, AWAITS_NODES };

// The most that any queued job may hope for: nodes that are not up, or else a pass or a launch.
static enum awaited find_awaited(const struct engine *engine)
{
    // Where pools have a maximum together, the removal of any node may make room for a launch.
    enum awaited awaited = AWAITS_NOTHING;
    if (engine->config->cluster->max_scaled_nodes > 0)
        awaited = AWAITS_DECISION;

    bool has_coming_nodes = nodes_are_on_their_way(engine);
    for (uint32_t ticket = 0; ticket < engine->lifecycle.by_ticket.count; ticket++) {
        if (!engine_find_job(engine, ticket))
            continue;

        enum cause cause = query_job_cause(engine->shapes.scheduler, ticket);
        if (stall_job_lacks_nodes(engine, ticket) || (cause == CAUSE_BOOT && has_coming_nodes))
            return AWAITS_NODES;
        if (cause == CAUSE_BOOT || cause == CAUSE_QUEUE)
            awaited = AWAITS_DECISION;
    }
    return awaited;
}

static bool is_worth_going_on(struct engine *engine)
{
    struct stall *stall = &engine->stall;
    if (reservations_may_change(engine->config->cluster, stall->last_fixed_change,
                                engine->now.time))
        return true;

    // Where random failures alone are the cause, node_events.c gives the jobs up before this.
    bool nodes_will_change =
        node_events_next(engine) != NEVER || scaling_next_event(&engine->scaling) != NEVER;
    if (!nodes_will_change || stall->instants > (size_t)INSTANTS_PER_CHANGE * MAX_STALLED_CHANGES)
        return false;

    enum awaited awaited = find_awaited(engine);
    if (awaited == AWAITS_DECISION)
        stall->checks_in_vain++;
    return awaited != AWAITS_NOTHING && stall->checks_in_vain < MAX_CHECKS_IN_VAIN;
}

bool stall_may_end(struct engine *engine, int64_t next)
{
    struct stall *stall = &engine->stall;
    if (next == NEVER || !engine_has_queue(engine))
        return false;

    if (stall->instants == 0) {
        stall->since = engine->now.time;
        stall->last_fixed_change = engine->now.time;
        memcpy(stall->idle, engine->schedule->usage.idle, sizeof stall->idle);
    }

    // Any fixed change may be the one that a job waits for, so the count begins after the last.
    if (engine->node_events.outages.fixed_to_come > 0) {
        stall->last_fixed_change = next;
        stall->instants = 0;
    }

    if (stall->instants == 0)
        stall->checks_in_vain = 0;
    stall->instants++;
    return stall->instants % INSTANTS_PER_CHECK != 0 || is_worth_going_on(engine);
}

void stall_undo(struct engine *engine)
{
    const struct stall *stall = &engine->stall;
    if (stall->instants == 0)
        return;

    struct history *history = &engine->schedule->history;
    while (history->moments.count > 0 && array_last(&history->moments).time > stall->since)
        history->moments.count--;
    while (history->blames.count > 0 && array_last(&history->blames).time > stall->since)
        history->blames.count--;
    while (history->downtimes.count > 0 && array_last(&history->downtimes).time > stall->since)
        history->downtimes.count--;
    memcpy(engine->schedule->usage.idle, stall->idle, sizeof stall->idle);
}
