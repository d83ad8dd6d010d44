#include "sim/engine/outages.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/util/intern.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "scheduler/lifecycle/job.h"
#include "scheduler/node_names.h"

static void set_timer(struct outages *outages, uint32_t number, int64_t time)
{
    heap_set(&outages->changes, number, time, number);
}

static void draw_next_failure(struct outages *outages, uint32_t number, int64_t now)
{
    struct outage_timer *timer = &outages->timers.items[number];
    double mean = (double)cluster_pool_of(outages->cluster, timer->node)->time_to_failure;

    // One generator serves all nodes, so it is seeded afresh for each draw.
    timer->rng_state = mix64(timer->rng_state);
    gsl_rng_set(outages->generator, timer->rng_state);
    double gap = fmin(gsl_ran_exponential(outages->generator, mean), (double)CLOCK_MAX);

    // A node stays up for at least a microsecond.
    set_timer(outages, number, now + 1 + llround(gap));
}

static uint32_t add_timer(struct outages *outages, struct outage_timer timer)
{
    array_push(&outages->timers, timer);
    return (uint32_t)outages->timers.count - 1;
}

// What lies before time 0 is left out.
static void add_fixed_timer(struct outages *outages, uint32_t node, enum node_state state,
                            int64_t from, int64_t to)
{
    if (to <= max_i64(from, 0))
        return;

    struct outage_timer timer = {.node = node, .state = state, .fixed_end = to};
    set_timer(outages, add_timer(outages, timer), max_i64(from, 0));
    outages->fixed_to_come += to == NEVER ? 1 : 2;
}

// A pool's fixed outages name their nodes by `place`, which counts from 0 within the pool.
static void add_timers_of(struct outages *outages, uint32_t node, uint32_t place, uint64_t seed)
{
    const struct pool *pool = cluster_pool_of(outages->cluster, node);

    // In a pool that scales, a node that fails is replaced, and not repaired; see provider.h.
    if (pool->time_to_failure && !pool->autoscale.is_on) {
        const char *name = outages->cluster->nodes.items[node].name;
        struct outage_timer timer = {.node = node,
                                     .state = NODE_DOWN,
                                     .is_random = true,
                                     .rng_state = mix64_text(mix64(seed), name)};
        uint32_t number = add_timer(outages, timer);
        draw_next_failure(outages, number, 0);
    }

    for (size_t index = 0; index < pool->outage_count; index++) {
        const struct outage *outage = &pool->outages[index];
        if (outage->node == place)
            add_fixed_timer(outages, node, NODE_DOWN, outage->from, outage->to);
    }
}

static void add_node_events(struct outages *outages)
{
    const struct cluster *cluster = outages->cluster;
    struct intern names = {0};
    for (size_t index = 0; index < cluster->node_event_count; index++) {
        const struct node_event *event = &cluster->node_events[index];
        uint32_t node = node_names_find(&names, cluster, event->node);
        if (node != NO_INDEX)
            add_fixed_timer(outages, node, event->state, event->from, event->to);
    }
    intern_free(&names);
}

void outages_init(struct outages *outages, const struct cluster *cluster, uint64_t seed)
{
    *outages = (struct outages){.cluster = cluster};
    if (!cluster_has_failures(cluster) && cluster->node_event_count == 0)
        return;

    outages->generator = memory_checked(gsl_rng_alloc(gsl_rng_taus2));
    outages->by_node = memory_zeroed(cluster->nodes.count, sizeof *outages->by_node);

    uint32_t *nodes_seen = memory_zeroed(cluster->pools.count, sizeof *nodes_seen);
    for (uint32_t node = 0; node < cluster->nodes.count; node++) {
        uint32_t pool = cluster_pool_of(cluster, node)->number;
        add_timers_of(outages, node, nodes_seen[pool], seed);
        nodes_seen[pool]++;
    }
    free(nodes_seen);

    if (cluster->node_event_count > 0)
        add_node_events(outages);
}

void outages_free(struct outages *outages)
{
    heap_free(&outages->changes);
    array_free(&outages->timers);
    free(outages->by_node);
    gsl_rng_free(outages->generator);
}

static void begin_outage(struct outages *outages, uint32_t number, int64_t now)
{
    const struct outage_timer *timer = &outages->timers.items[number];
    if (timer->is_random) {
        set_timer(outages, number, now + cluster_pool_of(outages->cluster, timer->node)->repair);
        return;
    }

    if (timer->fixed_end != NEVER)
        set_timer(outages, number, timer->fixed_end);
    outages->fixed_under_way++;
    outages->fixed_to_come--;
}

static void end_outage(struct outages *outages, uint32_t number, int64_t now)
{
    if (outages->timers.items[number].is_random) {
        draw_next_failure(outages, number, now);
        return;
    }

    outages->fixed_under_way--;
    outages->fixed_to_come--;
}

static enum node_state state_of(const struct node_outages *node)
{
    if (node->down > 0)
        return NODE_DOWN;
    if (node->draining > 0)
        return NODE_DRAINING;
    return NODE_UP;
}

struct node_change outages_play(struct outages *outages)
{
    struct heap_entry next = heap_pop(&outages->changes);
    struct outage_timer *timer = &outages->timers.items[next.item];
    struct node_outages *node = &outages->by_node[timer->node];
    struct node_change change = {.node = timer->node, .from = state_of(node)};

    uint32_t *count = timer->state == NODE_DOWN ? &node->down : &node->draining;
    timer->is_under_way = !timer->is_under_way;
    if (timer->is_under_way) {
        (*count)++;
        begin_outage(outages, next.item, next.key);
    } else {
        (*count)--;
        end_outage(outages, next.item, next.key);
    }

    change.to = state_of(node);
    return change;
}
