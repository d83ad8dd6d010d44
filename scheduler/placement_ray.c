// Ray's choice of nodes: its hybrid policy for one task, and its scoring for a placement group.
#include <math.h>

#include "scheduler/bundles.h"
#include "scheduler/ranking.h"
#include "scheduler/rules.h"

#define SPREAD_THRESHOLD 0.5
#define TOP_FRACTION 0.2
#define SCALE 1e12

// GPUs do not count. A node that is less than half used is as good as an empty one.
static int64_t hybrid_rank(const struct search *search, uint32_t node)
{
    const struct pool *pool = cluster_pool_of(search->cluster, node);
    const struct room *room = &search->nodes->rooms[node];
    double used = fmax(ratio((double)(pool->cpus - room->cpus), (double)pool->cpus),
                       ratio((double)(pool->memory - room->memory), (double)pool->memory));
    bool is_avoided = !search->shape->gpus && pool->gpus > 0;
    return llround(SCALE * (2 * is_avoided + (used < SPREAD_THRESHOLD ? 0 : used)));
}

static void place_task(struct search *search)
{
    struct heap *ranking = &search->ranking;
    heap_clear(ranking);
    for (uint32_t node = 0; node < search->nodes->count; node++)
        if (search_slots(search, node) > 0)
            heap_set(ranking, node, hybrid_rank(search, node), node);
    // The caller's node wins a tie; else the choice is drawn from the best fifth of the cluster.
    int64_t best =
        heap_top(ranking)->item == 0 ? 1 : most((int64_t)(TOP_FRACTION * search->nodes->count), 1);
    int64_t next_class =
        heap_least_key(ranking) < 2 * (int64_t)SCALE ? 2 * (int64_t)SCALE : INT64_MAX;
    for (search->listed.count = 0; best-- > 0 && heap_least_key(ranking) < next_class;)
        array_push(&search->listed, (struct member){.node = heap_pop(ranking).item});
    search_offer(
        search,
        search->listed.items[search->dice % (uint64_t)most((int64_t)search->listed.count, 1)].node);
}

void placement_ray(struct search *search)
{
    if (search->gang.tasks == 1 && !search->shape->strategy) {
        place_task(search);
        return;
    }
    struct ranking ranking = ranking_begin(search);
    for (uint32_t node = 0; node < search->nodes->count; node++)
        if (search_slots(search, node) > 0)
            ranking_add(&ranking, node,
                        -llround(SCALE * bundle_score(&search->nodes->rooms[node], search->shape)));
    ranking_offer(&ranking);
}
