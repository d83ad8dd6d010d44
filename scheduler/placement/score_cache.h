// Remembers what each node offers a pod: its slots and its scores. An entry is worked out when it
// is first asked for, and again only once its node has changed.
//
// Shapes that fit and score alike share a table. The tables' memory is bounded, so among very many
// shapes some take turns at one.
#pragma once

#include "scheduler/placement/node_search.h"
#include "scheduler/placement/pod_scores.h"

// Slots are counted no further.
enum { MAX_SCORED_TASKS = 10000 };

struct node_offer {
    uint64_t as_of; // a position in the node log; 0 for never
    int32_t slots;
    int32_t score; // as from pod_resource_score, for one task; it is 0 without a slot
    struct node_preference preference;
};

struct score_table {
    uint32_t key;                    // its number in the cache's `keys`
    struct node_offer *offers;       // by node; NULL until the table is first used
    struct node_preference *by_pool; // unless the pod's preferences name nodes
    bool names_nodes;
};

struct score_cache {
    struct pod_amounts *surplus; // by node, as in struct scored_node
    struct intern keys;
    struct score_table *tables;
    size_t table_count;

    struct score_table *table; // of the search at hand
};

void score_cache_init(struct score_cache *cache, const struct nodes *nodes);
void score_cache_free(struct score_cache *cache);

// As a placement rule's `note_alloc`.
void score_cache_note_alloc(struct score_cache *cache, const struct shape *shape,
                            const struct node_alloc *alloc, int32_t sign);

// Call it once for each search, before the functions below.
void score_cache_begin(struct score_cache *cache, const struct node_search *search);

// The node's score by its resources, were it given so many of the job's tasks.
int32_t score_cache_score(const struct score_cache *cache, const struct node_search *search,
                          uint32_t node, int64_t tasks);

// The part of score_cache_offer that works an offer out.
struct node_offer score_cache_refresh(struct score_cache *cache, const struct node_search *search,
                                      uint32_t node);

static inline struct node_offer score_cache_offer(struct score_cache *cache,
                                                  const struct node_search *search, uint32_t node)
{
    const struct nodes *nodes = search->nodes;
    const struct node_offer *offer = &cache->table->offers[node];
    bool is_current = offer->as_of > nodes->last_change[node];
    if (is_current && view_node(search->view, node) == &nodes->avail[node] && !nodes->checks_caches)
        return *offer;
    return score_cache_refresh(cache, search, node);
}
