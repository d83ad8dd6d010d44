#include "sim/engine/outages.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/util/memory.h"

// One generator serves all nodes, seeded afresh for each draw.
static void plan_failure(struct outages *outages, uint32_t index, int64_t now)
{
    struct spell *spell = &outages->spells.items[index];
    spell->state = mix64(spell->state);
    gsl_rng_set(outages->generator, spell->state);
    double gap = gsl_ran_exponential(
        outages->generator,
        (double)cluster_pool_of(outages->cluster, spell->node)->time_to_failure);
    heap_set(&outages->changes, index, now + 1 + llround(fmin(gap, 100.0 * DURATION_MAX)), index);
}

void outages_init(struct outages *outages, const struct cluster *cluster, uint64_t seed)
{
    *outages = (struct outages){.cluster = cluster};
    if (!cluster_has_failures(cluster))
        return;
    outages->generator = memory_checked(gsl_rng_alloc(gsl_rng_taus2));
    outages->depths = memory_zeroed(cluster->nodes.count, sizeof *outages->depths);
    uint32_t *places = memory_zeroed(cluster->pools.count, sizeof *places);
    for (uint32_t node = 0; node < cluster->nodes.count; node++) {
        const struct pool *pool = cluster_pool_of(cluster, node);
        uint32_t place = places[pool->number]++;
        if (pool->time_to_failure) {
            array_push(&outages->spells,
                       (struct spell){node, false, NEVER,
                                      mix64_text(mix64(seed), cluster->nodes.items[node].name)});
            plan_failure(outages, (uint32_t)outages->spells.count - 1, 0);
        }
        for (size_t index = 0; index < pool->outage_count; index++) {
            if (pool->outages[index].node != place)
                continue;
            heap_set(&outages->changes, (uint32_t)outages->spells.count, pool->outages[index].from,
                     outages->spells.count);
            array_push(&outages->spells, (struct spell){node, false, pool->outages[index].to, 0});
        }
    }
    free(places);
}

void outages_free(struct outages *outages)
{
    heap_free(&outages->changes);
    array_free(&outages->spells);
    free(outages->depths);
    gsl_rng_free(outages->generator);
}

bool outages_play(struct outages *outages, struct downtime *change)
{
    struct heap_entry next = heap_pop(&outages->changes);
    struct spell *spell = &outages->spells.items[next.item];
    spell->is_on = !spell->is_on;
    outages->fixed_on += spell->end == NEVER ? 0 : spell->is_on ? 1 : -1;
    if (spell->is_on)
        heap_set(&outages->changes, next.item,
                 spell->end != NEVER
                     ? spell->end
                     : next.key + cluster_pool_of(outages->cluster, spell->node)->repair,
                 next.item);
    else if (spell->end == NEVER)
        plan_failure(outages, next.item, next.key);
    *change = (struct downtime){next.key, spell->node, spell->is_on};
    return spell->is_on ? outages->depths[spell->node]++ == 0 : --outages->depths[spell->node] == 0;
}
