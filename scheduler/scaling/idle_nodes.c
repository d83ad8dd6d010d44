#include "scheduler/scaling/idle_nodes.h"

int64_t idle_nodes_next_removal(const struct scaling_pool *pool)
{
    if (pool->launched <= pool->spec->autoscale.min || heap_is_empty(&pool->idle) ||
        pool->idle_timeout == NEVER)
        return NEVER;
    return heap_min_key(&pool->idle) + pool->idle_timeout;
}

void idle_nodes_remove(struct autoscaler *autoscaler, const struct nominations *nominations,
                       struct scaling_pool *pool)
{
    while (idle_nodes_next_removal(pool) <= autoscaler->now) {
        uint32_t node = pool->nodes[heap_pop(&pool->idle).item];
        if (nominations->by_node[node].count == 0)
            autoscaler_remove(autoscaler, node);
    }
    autoscaler_ask_for_round(autoscaler, idle_nodes_next_removal(pool));
}

static void take_back_if_idle(const struct autoscaler *autoscaler, uint32_t node)
{
    uint32_t place = autoscaler->places[node];
    int64_t idle_since = autoscaler_idle_since(autoscaler, node);
    if (idle_since != NEVER)
        heap_set(&autoscaler_pool_of(autoscaler, node)->idle, place, idle_since, place);
}

void idle_nodes_take_back_released(struct nominations *nominations)
{
    while (nominations->released_nodes.count > 0)
        take_back_if_idle(nominations->autoscaler, array_pop(&nominations->released_nodes));
}

void idle_nodes_take_back_all(struct autoscaler *autoscaler)
{
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        const struct scaling_pool *pool = &autoscaler->pools.items[index];
        size_t place = bitset_next(&pool->present, 0);
        for (; place != BITSET_NONE; place = bitset_next(&pool->present, place + 1))
            take_back_if_idle(autoscaler, pool->nodes[place]);
    }
}
