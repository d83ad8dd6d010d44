// Kubernetes' choice of nodes. A job's tasks are pods, which are placed one after another, each on
// the node with the highest score. Ties fall at random.
//
// As in Kubernetes, a pod on a large cluster is not shown every node. The search goes round the
// cluster from where the last one ended, and stops once enough nodes have room. So a pod costs one
// look at each node that it passes, and a score only for those that have changed.
#include "base/util/memory.h"
#include "scheduler/placement/placement_rule.h"
#include "scheduler/placement/ranking.h"
#include "scheduler/placement/score_cache.h"

// Kubernetes' bounds on how many nodes are scored.
enum { MIN_NODES_SCORED = 100, MIN_PERCENTAGE = 5, MAX_PERCENTAGE = 50, NODES_PER_PERCENT = 125 };

// If no more nodes have enough free GPUs, the index finds them, and the others are not looked at.
enum { FEW_NODES = 128 };

// A node that has room for the pod.
struct candidate {
    uint32_t node;
    int32_t score;
    struct node_preference preference;
};

struct kubernetes_placer {
    struct score_cache cache;
    uint32_t next_node; // where the next search begins

    // For the job at hand.
    bool is_listed; // the search's `listed` has all the nodes with a slot
    ARRAY(struct candidate) candidates;
    int32_t *tasks_on;     // by node: how many of its tasks have gone there
    ARRAY(uint32_t) taken; // the nodes that have some
};

static size_t nodes_to_score(const struct node_search *search)
{
    int64_t count = search->nodes->count - search->nodes->absent_count;
    int64_t percentage = search->scoring->percentage_of_nodes;
    if (percentage == 0)
        percentage = max_i64(MAX_PERCENTAGE - count / NODES_PER_PERCENT, MIN_PERCENTAGE);
    return (size_t)max_i64(count * percentage / 100, MIN_NODES_SCORED);
}

static bool has_few_nodes(const struct node_search *search)
{
    size_t entry = search_first_entry(search);
    for (size_t seen = 0; seen < FEW_NODES && entry != BITSET_NONE; seen++)
        entry = search_next_entry(search, entry);
    return entry == BITSET_NONE;
}

static inline void add_if_it_has_room(struct kubernetes_placer *placer,
                                      const struct node_search *search, uint32_t node)
{
    struct node_offer offer = score_cache_offer(&placer->cache, search, node);
    int32_t tasks = placer->tasks_on[node];
    if (offer.slots <= tasks)
        return;

    if (tasks > 0)
        offer.score = score_cache_score(&placer->cache, search, node, tasks + 1);
    array_push(&placer->candidates, (struct candidate){node, offer.score, offer.preference});
}

static void find_among_listed(struct kubernetes_placer *placer, const struct node_search *search,
                              size_t wanted)
{
    size_t count = search->listed.count;
    size_t first = 0;
    while (first < count && search->listed.items[first].node < placer->next_node)
        first++;

    for (size_t step = 0; step < count && placer->candidates.count < wanted; step++)
        add_if_it_has_room(placer, search, search->listed.items[(first + step) % count].node);
}

static void find_in_range(struct kubernetes_placer *placer, const struct node_search *search,
                          size_t wanted, uint32_t first, uint32_t end)
{
    uint32_t node = view_listed_from(search->view, first);
    for (; node < end && placer->candidates.count < wanted; node = view_next(search->view, node))
        add_if_it_has_room(placer, search, node);
}

static void find_among_all(struct kubernetes_placer *placer, const struct node_search *search,
                           size_t wanted)
{
    find_in_range(placer, search, wanted, placer->next_node, search->nodes->count);
    find_in_range(placer, search, wanted, 0, placer->next_node);
}

static void add_preference_scores(struct kubernetes_placer *placer, const struct scoring *scoring)
{
    struct node_preference most = {0};
    for (size_t index = 0; index < placer->candidates.count; index++) {
        struct node_preference each = placer->candidates.items[index].preference;
        most.avoided_taints = (int32_t)max_i64(most.avoided_taints, each.avoided_taints);
        most.affinity = (int32_t)max_i64(most.affinity, each.affinity);
    }
    if (most.avoided_taints == 0 && most.affinity == 0)
        return;

    for (size_t index = 0; index < placer->candidates.count; index++) {
        struct candidate *each = &placer->candidates.items[index];
        each->score += (int32_t)pod_preference_score(scoring, each->preference, most);
    }
}

// Finds up to `wanted` nodes for the next pod, and gives each its whole score.
static void find_candidates(struct kubernetes_placer *placer, const struct node_search *search,
                            size_t wanted)
{
    placer->candidates.count = 0;
    if (placer->is_listed)
        find_among_listed(placer, search, wanted);
    else
        find_among_all(placer, search, wanted);

    INVARIANT(placer->candidates.count > 0);
    if (placer->candidates.count == wanted)
        placer->next_node = (array_last(&placer->candidates).node + 1) % search->nodes->count;
    add_preference_scores(placer, search->scoring);
}

// It moves the best candidates to the front.
static uint32_t draw_best(struct kubernetes_placer *placer, uint64_t random_bits)
{
    struct candidate *candidates = placer->candidates.items;
    size_t ties = 1;
    for (size_t index = 1; index < placer->candidates.count; index++) {
        if (candidates[index].score < candidates[0].score)
            continue;
        if (candidates[index].score > candidates[0].score)
            ties = 0;
        candidates[ties] = candidates[index];
        ties++;
    }
    return candidates[random_bits % ties].node;
}

static void place_one_by_one(struct kubernetes_placer *placer, struct node_search *search)
{
    size_t wanted = nodes_to_score(search);
    for (int64_t task = 0; task < search->gang.tasks; task++) {
        find_candidates(placer, search, wanted);
        uint32_t node = draw_best(placer, mix64(search->random_bits + (uint64_t)task));
        if (placer->tasks_on[node] == 0)
            array_push(&placer->taken, node);
        placer->tasks_on[node]++;
    }

    for (size_t index = 0; index < placer->taken.count; index++) {
        uint32_t node = placer->taken.items[index];
        gang_offer(&search->gang, node, placer->tasks_on[node]);
        placer->tasks_on[node] = 0;
    }
    placer->taken.count = 0;
}

// The job fills the nodes in the order of their scores for its first task.
static void place_by_rank(struct kubernetes_placer *placer, struct node_search *search)
{
    find_candidates(placer, search, SIZE_MAX);
    struct ranking ranking = ranking_begin(search);
    for (size_t index = 0; index < placer->candidates.count; index++) {
        struct candidate each = placer->candidates.items[index];
        ranking_add(&ranking, each.node, -each.score);
    }
    ranking_offer(&ranking);
}

// Kubernetes has no jobs that bound their nodes or their racks, or that take a node whole.
static bool is_made_of_pods(const struct node_search *search)
{
    const struct gang *gang = &search->gang;
    if (gang->tasks == 1)
        return true;
    return gang->tasks <= MAX_SCORED_TASKS && gang->max_nodes == 0 && !gang->network &&
           !request_has_layout(search->shape->request);
}

static void offer_nodes(struct node_search *search, void *state)
{
    struct kubernetes_placer *placer = state;
    score_cache_begin(&placer->cache, search);
    placer->is_listed = search->nodes->listed_count > FEW_NODES && has_few_nodes(search);
    if (placer->is_listed)
        search_list_in_cluster_order(search);

    if (is_made_of_pods(search))
        place_one_by_one(placer, search);
    else
        place_by_rank(placer, search);
}

static void note_alloc(void *state, const struct shape *shape, const struct node_alloc *alloc,
                       int32_t sign)
{
    struct kubernetes_placer *placer = state;
    score_cache_note_alloc(&placer->cache, shape, alloc, sign);
}

static void *create(const struct nodes *nodes)
{
    struct kubernetes_placer *placer = memory_zeroed(1, sizeof *placer);
    score_cache_init(&placer->cache, nodes);
    placer->tasks_on = memory_zeroed(nodes->count, sizeof *placer->tasks_on);
    return placer;
}

static void destroy(void *state)
{
    struct kubernetes_placer *placer = state;
    score_cache_free(&placer->cache);
    array_free(&placer->candidates);
    array_free(&placer->taken);
    free(placer->tasks_on);
    free(placer);
}

static bool is_random(size_t node_count)
{
    return node_count > 1;
}

const struct placement_rule PLACEMENT_KUBERNETES = {
    .offer = offer_nodes,
    .create = create,
    .destroy = destroy,
    .note_alloc = note_alloc,
    .is_random = is_random,
    .reads_scoring = true,
};
