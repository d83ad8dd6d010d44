// Ray's choice of nodes: its hybrid policy for a lone task, and its scoring for a placement group.
// docs/site/ray.md gives the rule.
#include <math.h>

#include "base/util/memory.h"
#include "scheduler/nodes/bundles.h"
#include "scheduler/placement/placement_rule.h"
#include "scheduler/placement/ranking.h"

// Ray's scheduler_spread_threshold and scheduler_top_k_fraction.
#define SPREAD_THRESHOLD 0.5
#define TOP_FRACTION 0.2

// Turns a score into an integer rank.
#define RANK_SCALE 1e12

// Added to the score of a node with GPUs, for a task that wants none. It is more than any use.
#define AVOIDED_SCORE 2

// The node from which jobs are submitted: Ray's head node.
enum { CALLER_NODE = 0 };

// A key is a rank with the node's number in its low bits, so that no two keys are equal.
enum { NODE_BITS = 20 };
_Static_assert(CLUSTER_MAX_NODES <= 1 << NODE_BITS, "a node's number must fit in a key");

typedef ARRAY(int64_t) key_list;

static uint32_t node_of_key(int64_t key)
{
    return (uint32_t)(key & ((1 << NODE_BITS) - 1));
}

static bool is_avoided(const struct node_search *search, uint32_t node)
{
    return search->shape->gpus == 0 && cluster_pool_of(search->cluster, node)->gpus > 0;
}

// A node's score is the used part of its CPUs or of its memory, whichever is more. GPUs do not
// count. Below the threshold, a node is as good as an empty one.
static int64_t hybrid_key(const struct node_search *search, uint32_t node)
{
    const struct pool *pool = cluster_pool_of(search->cluster, node);
    const struct node_avail *avail = &search->nodes->avail[node];
    double score = ratio((double)(pool->cpus - avail->cpus), (double)pool->cpus);
    double used_memory = ratio((double)(pool->memory - avail->memory), (double)pool->memory);
    if (used_memory > score)
        score = used_memory;

    if (score < SPREAD_THRESHOLD)
        score = 0;
    if (is_avoided(search, node))
        score += AVOIDED_SCORE;

    int64_t rank = (int64_t)(RANK_SCALE * score + 0.5);
    return rank << NODE_BITS | node;
}

static void swap_keys(int64_t *keys, size_t a, size_t b)
{
    int64_t key = keys[a];
    keys[a] = keys[b];
    keys[b] = key;
}

// Quickselect: the key that would be at `place` if they were sorted. It reorders them.
static int64_t select_key(int64_t *keys, size_t count, size_t place)
{
    while (true) {
        INVARIANT(place < count);
        swap_keys(keys, mix64(count) % count, count - 1);
        int64_t pivot = keys[count - 1];

        size_t lower = 0;
        for (size_t index = 0; index + 1 < count; index++) {
            if (keys[index] < pivot) {
                swap_keys(keys, index, lower);
                lower++;
            }
        }

        if (place == lower)
            return pivot;
        if (place < lower) {
            count = lower;
        } else {
            // The higher keys lie between the lower ones and the pivot.
            keys += lower;
            count -= lower + 1;
            place -= lower + 1;
        }
    }
}

static int64_t top_count(size_t node_count)
{
    return max_i64((int64_t)(TOP_FRACTION * (double)node_count), 1);
}

static void place_task(struct node_search *search, key_list *keys)
{
    int64_t lowest = INT64_MAX;
    int64_t not_avoided = 0;
    keys->count = 0;
    for (size_t index = 0; index < search->listed.count; index++) {
        uint32_t node = search->listed.items[index].node;
        int64_t key = hybrid_key(search, node);
        array_push(keys, key);
        lowest = min_i64(lowest, key);
        if (!is_avoided(search, node))
            not_avoided++;
    }

    if (node_of_key(lowest) == CALLER_NODE) {
        search_offer(search, CALLER_NODE);
        return;
    }

    // Else the node is drawn from the best few. An avoided one is among them only if all are so.
    int64_t usable = not_avoided > 0 ? not_avoided : (int64_t)keys->count;
    int64_t choices =
        min_i64(top_count(search->nodes->count - search->nodes->absent_count), usable);
    INVARIANT(choices > 0);
    size_t place = search->random_bits % (uint64_t)choices;
    search_offer(search, node_of_key(select_key(keys->items, keys->count, place)));
}

static void place_bundles(struct node_search *search)
{
    struct ranking ranking = ranking_begin(search);
    for (size_t index = 0; index < search->listed.count; index++) {
        uint32_t node = search->listed.items[index].node;
        double score = bundle_score(&search->nodes->avail[node], search->shape);
        ranking_add(&ranking, node, -llround(RANK_SCALE * score));
    }
    ranking_offer(&ranking);
}

static void offer_nodes(struct node_search *search, void *state)
{
    search_list_in_any_order(search);
    if (search->gang.tasks == 1 && search->shape->strategy == STRATEGY_NONE)
        place_task(search, state);
    else
        place_bundles(search);
}

static void *create(const struct nodes *nodes)
{
    (void)nodes;
    return memory_zeroed(1, sizeof(key_list));
}

static void destroy(void *state)
{
    key_list *keys = state;
    array_free(keys);
    free(keys);
}

static bool is_random(size_t node_count)
{
    return top_count(node_count) > 1;
}

const struct placement_rule PLACEMENT_RAY = {
    .offer = offer_nodes,
    .create = create,
    .destroy = destroy,
    .is_random = is_random,
};
