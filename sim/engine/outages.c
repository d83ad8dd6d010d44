#include "sim/engine/outages.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/util/memory.h"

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

// A pool's fixed outages name their nodes by `place`, which counts from 0 within the pool.
static void add_timers_of(struct outages *outages, uint32_t node, uint32_t place, uint64_t seed)
{
    const struct pool *pool = cluster_pool_of(outages->cluster, node);
    if (pool->time_to_failure) {
        const char *name = outages->cluster->nodes.items[node].name;
        struct outage_timer timer = {
            .node = node, .is_random = true, .rng_state = mix64_text(mix64(seed), name)};
        uint32_t number = add_timer(outages, timer);
        draw_next_failure(outages, number, 0);
    }

    for (size_t index = 0; index < pool->outage_count; index++) {
        if (pool->outages[index].node != place)
            continue;

        struct outage_timer timer = {.node = node, .fixed_end = pool->outages[index].to};
        uint32_t number = add_timer(outages, timer);
        set_timer(outages, number, pool->outages[index].from);
    }
}

void outages_init(struct outages *outages, const struct cluster *cluster, uint64_t seed)
{
    *outages = (struct outages){.cluster = cluster};
    if (!cluster_has_failures(cluster))
        return;

    outages->generator = memory_checked(gsl_rng_alloc(gsl_rng_taus2));
    outages->under_way = memory_zeroed(cluster->nodes.count, sizeof *outages->under_way);

    uint32_t *nodes_seen = memory_zeroed(cluster->pools.count, sizeof *nodes_seen);
    for (uint32_t node = 0; node < cluster->nodes.count; node++) {
        uint32_t pool = cluster_pool_of(cluster, node)->number;
        add_timers_of(outages, node, nodes_seen[pool], seed);
        nodes_seen[pool]++;
    }
    free(nodes_seen);
}

void outages_free(struct outages *outages)
{
    heap_free(&outages->changes);
    array_free(&outages->timers);
    free(outages->under_way);
    gsl_rng_free(outages->generator);
}

// Returns whether the node was up until now.
static bool begin_outage(struct outages *outages, uint32_t number, int64_t now)
{
    const struct outage_timer *timer = &outages->timers.items[number];
    if (timer->is_random) {
        set_timer(outages, number, now + cluster_pool_of(outages->cluster, timer->node)->repair);
    } else {
        set_timer(outages, number, timer->fixed_end);
        outages->fixed_under_way++;
    }

    outages->under_way[timer->node]++;
    return outages->under_way[timer->node] == 1;
}

// Returns whether the node is up from now on.
static bool end_outage(struct outages *outages, uint32_t number, int64_t now)
{
    const struct outage_timer *timer = &outages->timers.items[number];
    if (timer->is_random)
        draw_next_failure(outages, number, now);
    else
        outages->fixed_under_way--;

    outages->under_way[timer->node]--;
    return outages->under_way[timer->node] == 0;
}

bool outages_play(struct outages *outages, struct downtime *change)
{
    struct heap_entry next = heap_pop(&outages->changes);
    struct outage_timer *timer = &outages->timers.items[next.item];
    timer->is_under_way = !timer->is_under_way;
    *change =
        (struct downtime){.time = next.key, .node = timer->node, .is_down = timer->is_under_way};

    if (timer->is_under_way)
        return begin_outage(outages, next.item, next.key);
    return end_outage(outages, next.item, next.key);
}
