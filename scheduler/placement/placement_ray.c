// Ray's choice of nodes: its hybrid policy for one task, and its scoring for a placement group.
#include <math.h>

#include "scheduler/nodes/bundles.h"
#include "scheduler/placement/ranking.h"
#include "scheduler/rules.h"

#define SPREAD_THRESHOLD 0.5
#define TOP_FRACTION 0.2
#define SCALE 1e12

// A rank and a node make one key.
enum { NODE_BITS = 20 };
_Static_assert(CLUSTER_MAX_NODES <= 1 << NODE_BITS, "a node's number must fit");

// GPUs do not count. A node that is less than half used is as good as an empty one.
static int64_t hybrid_rank(const struct search *search, uint32_t node)
{
    const struct pool *pool = cluster_pool_of(search->cluster, node);
    const struct node_avail *room = &search->nodes->rooms[node];
    double of_cpus = ratio((double)(pool->cpus - room->cpus), (double)pool->cpus);
    double of_memory = ratio((double)(pool->memory - room->memory), (double)pool->memory);
    double used = of_cpus > of_memory ? of_cpus : of_memory;
    bool is_avoided = !search->shape->gpus && pool->gpus > 0;
    return (int64_t)(SCALE * (2 * is_avoided + (used < SPREAD_THRESHOLD ? 0 : used)) + 0.5);
}

// The node at this place in the order of the members' `tasks`, which are all different.
static uint32_t select_node(struct member *members, size_t count, size_t place)
{
    while (count > 1) {
        int64_t pivot = members[mix64(count) % count].tasks;
        size_t lower = 0;
        for (size_t index = 0; index < count; index++) {
            struct member member = members[index];
            members[index] = members[lower];
            members[lower] = member;
            lower += member.tasks < pivot;
        }
        if (place == lower)
            return (uint32_t)(pivot & ((1 << NODE_BITS) - 1));
        size_t kept = 0;
        for (size_t index = lower; place > lower && index < count; index++)
            if (members[index].tasks != pivot)
                members[kept++] = members[index];
        count = place < lower ? lower : kept;
        place -= place < lower ? 0 : lower + 1;
    }
    return members->node;
}

static void place_task(struct search *search)
{
    struct member *listed = search->listed.items;
    int64_t lowest = INT64_MAX;
    int64_t welcome = 0;
    for (struct member *member = listed; member < listed + search->listed.count; member++) {
        int64_t rank = hybrid_rank(search, member->node);
        welcome += rank < 2 * (int64_t)SCALE;
        member->tasks = rank << NODE_BITS | member->node;
        lowest = min_i64(lowest, member->tasks);
    }
    // The caller's node wins a tie; else the choice is drawn from the best fifth of the cluster.
    int64_t best = lowest % (1 << NODE_BITS) == 0
                       ? 1
                       : max_i64((int64_t)(TOP_FRACTION * search->nodes->count), 1);
    best = min_i64(best, welcome ? welcome : (int64_t)search->listed.count);
    search_offer(search, select_node(listed, search->listed.count,
                                     search->dice % (uint64_t)max_i64(best, 1)));
}

void placement_ray(struct search *search)
{
    search_list_roomy(search, false);
    if (search->gang.tasks == 1 && !search->shape->strategy) {
        place_task(search);
        return;
    }
    struct ranking ranking = ranking_begin(search);
    for (size_t index = 0; index < search->listed.count; index++) {
        uint32_t node = search->listed.items[index].node;
        ranking_add(&ranking, node,
                    -llround(SCALE * bundle_score(&search->nodes->rooms[node], search->shape)));
    }
    ranking_offer(&ranking);
}
