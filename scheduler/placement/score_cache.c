#include "scheduler/placement/score_cache.h"

#include "base/util/memory.h"
#include "scheduler/nodes/shape_key.h"
#include "scheduler/selector.h"

enum { MAX_TABLES = 256, MAX_OFFERS = 1 << 20 };

BEGIN_COMPARED_AS_BYTES

// All that an offer depends on, beside its node. Texts are interned.
struct table_key {
    struct slots_key slots;
    int64_t memory;
    int64_t needs_idle_devices;
    struct pod_amounts scored;
    const char *tolerations;
    const char *preferences;
};

END_COMPARED_AS_BYTES

void score_cache_init(struct score_cache *cache, const struct nodes *nodes)
{
    int64_t tables = MAX_OFFERS / max_i64(nodes->count, 1);
    *cache = (struct score_cache){.table_count = (size_t)max_i64(min_i64(tables, MAX_TABLES), 1)};
    cache->tables = memory_zeroed(cache->table_count, sizeof *cache->tables);
    cache->surplus = memory_zeroed(nodes->count, sizeof *cache->surplus);
}

static void free_table(struct score_table *table)
{
    free(table->offers);
    free(table->by_pool);
}

void score_cache_free(struct score_cache *cache)
{
    for (size_t index = 0; index < cache->table_count; index++)
        free_table(&cache->tables[index]);
    free(cache->tables);
    free(cache->surplus);
    intern_free(&cache->keys);
}

// More than all that a node has makes no difference to a score, and might overflow.
static int64_t surplus_of(int64_t scored, int64_t asked, int64_t tasks)
{
    wide_int surplus = (wide_int)(scored - asked) * tasks;
    return surplus < MEMORY_MAX ? (int64_t)surplus : MEMORY_MAX;
}

void score_cache_note_alloc(struct score_cache *cache, const struct shape *shape,
                            const struct node_alloc *alloc, int32_t sign)
{
    struct pod_amounts scored = request_scored_amounts(shape->request);
    struct pod_amounts *surplus = &cache->surplus[alloc->node];
    surplus->cpus += sign * surplus_of(scored.cpus, shape->cpus, alloc->tasks);
    surplus->memory += sign * surplus_of(scored.memory, shape->memory, alloc->tasks);

    // A job that takes nothing leaves no entry in the node log, and yet it changes the scores.
    if (alloc->cpus > 0 || alloc->memory > 0 || alloc->device_count > 0 || alloc->resources)
        return;
    for (size_t index = 0; index < cache->table_count; index++) {
        if (cache->tables[index].offers)
            cache->tables[index].offers[alloc->node].as_of = 0;
    }
}

static void make_table(struct score_table *table, uint32_t key, const struct node_search *search)
{
    const struct cluster *cluster = search->cluster;
    const struct pod *pod = request_pod(search->shape->request);
    *table = (struct score_table){
        .key = key,
        .offers = memory_zeroed(cluster->nodes.count, sizeof *table->offers),
        .by_pool = memory_zeroed(cluster->pools.count, sizeof *table->by_pool),
        .names_nodes = selector_names_nodes(pod->preferences),
    };

    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        table->by_pool[pool] = pod_preference(pod, &cluster->pools.items[pool], NULL);
}

void score_cache_begin(struct score_cache *cache, const struct node_search *search)
{
    const struct shape *shape = search->shape;
    const struct pod *pod = request_pod(shape->request);
    struct table_key key = {.slots = shape_slots_key(shape),
                            .memory = shape->memory,
                            .needs_idle_devices = shape->needs_idle_devices,
                            .scored = request_scored_amounts(shape->request),
                            .tolerations = pod->tolerations,
                            .preferences = pod->preferences};

    uint32_t number = intern_add(&cache->keys, &key, sizeof key);
    cache->table = &cache->tables[number % cache->table_count];
    if (cache->table->offers && cache->table->key == number)
        return;

    free_table(cache->table);
    make_table(cache->table, number, search);
}

int32_t score_cache_score(const struct score_cache *cache, const struct node_search *search,
                          uint32_t node, int64_t tasks)
{
    struct scored_node scored = {.catalog = search->nodes->catalog,
                                 .avail = &search->nodes->avail[node],
                                 .surplus = cache->surplus[node],
                                 .shape = search->shape,
                                 .tasks = tasks};
    return (int32_t)pod_resource_score(search->scoring, &scored);
}

static struct node_offer make_offer(const struct score_cache *cache,
                                    const struct node_search *search, uint32_t node)
{
    int64_t enough = min_i64(search->shape->max_per_node, MAX_SCORED_TASKS);
    int64_t slots = avail_slots_up_to(view_node(search->view, node), search->shape, enough);
    struct node_offer offer = {.as_of = search->nodes->log_end,
                               .slots = (int32_t)min_i64(slots, enough)};
    if (slots == 0)
        return offer;

    const struct node *spec = &search->cluster->nodes.items[node];
    offer.score = score_cache_score(cache, search, node, 1);
    offer.preference = cache->table->by_pool[spec->pool];
    if (cache->table->names_nodes)
        offer.preference = pod_preference(request_pod(search->shape->request),
                                          cluster_pool_of(search->cluster, node), spec->name);
    return offer;
}

struct node_offer score_cache_refresh(struct score_cache *cache, const struct node_search *search,
                                      uint32_t node)
{
    const struct nodes *nodes = search->nodes;
    struct node_offer offer = make_offer(cache, search, node);
    if (view_node(search->view, node) != &nodes->avail[node])
        return offer;

    struct node_offer *kept = &cache->table->offers[node];
    if (kept->as_of > nodes->last_change[node])
        INVARIANT(kept->slots == offer.slots && kept->score == offer.score);
    *kept = offer;
    return offer;
}
