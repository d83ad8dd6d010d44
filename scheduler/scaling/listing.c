#include "scheduler/scaling/listing.h"

#include "scheduler/core/state.h"

static void list_first(struct autoscaler *autoscaler, struct scaling_pool *pool, int64_t count)
{
    for (; pool->listed < min_i64(count, pool->spec->nodes); pool->listed++)
        scheduler_set_presence(autoscaler->scheduler, pool->nodes[pool->listed], NODE_ABSENT);
}

static void list_enough(struct autoscaler *autoscaler, struct scaling_pool *pool)
{
    list_first(autoscaler, pool, (int64_t)pool->launched + pool->widest);
}

// Switches, reservations and outages each concern certain nodes, so no other can stand for those.
static bool has_distinct_nodes(const struct cluster *cluster, const struct pool *pool)
{
    return cluster->switch_count > 0 || cluster->reservation_count > 0 ||
           cluster->node_event_count > 0 || pool->outage_count > 0;
}

void listing_begin(struct autoscaler *autoscaler)
{
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        struct scaling_pool *pool = &autoscaler->pools.items[index];
        for (uint32_t place = 0; place < pool->spec->nodes; place++)
            scheduler_set_presence(autoscaler->scheduler, pool->nodes[place], NODE_UNLISTED);

        if (has_distinct_nodes(autoscaler->cluster, pool->spec))
            list_first(autoscaler, pool, pool->spec->nodes);
    }
}

// The most empty nodes of the pool that one part of a shape may need.
static int64_t nodes_for_part(const struct nodes *nodes, const struct pool *pool,
                              const struct shape *part)
{
    if (!part->suits_pool[pool->number])
        return 0;
    if (shape_allowed_nodes(part))
        return pool->nodes;

    int64_t slots = avail_slots(&nodes->empty_by_pool[pool->number], part);
    if (slots == 0)
        return 0;
    if (shape_is_placed_by_fit(part))
        return part->tasks;
    return max_i64((part->tasks + slots - 1) / slots, part->min_nodes);
}

void listing_cover_job(struct autoscaler *autoscaler, const struct shape *shape)
{
    const struct nodes *nodes = &autoscaler->scheduler->nodes;
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        struct scaling_pool *pool = &autoscaler->pools.items[index];
        int64_t needed = 0;
        for (const struct shape *part = shape; part; part = shape_next_part(part))
            needed += min_i64(nodes_for_part(nodes, pool->spec, part), pool->spec->nodes);

        pool->widest = (uint32_t)max_i64(pool->widest, min_i64(needed, pool->spec->nodes));
        list_enough(autoscaler, pool);
    }
}

void listing_cover_node(struct autoscaler *autoscaler, uint32_t node)
{
    struct scaling_pool *pool = autoscaler_pool_of(autoscaler, node);
    list_first(autoscaler, pool, (int64_t)autoscaler->places[node] + 1);
    list_enough(autoscaler, pool);
}
