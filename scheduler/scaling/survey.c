#include "scheduler/scaling/survey.h"

// Each step covers nodes of one pool that follow one another.
void survey_nodes(const struct autoscaler *autoscaler, number_list *nodes)
{
    const uint32_t *pool_end = autoscaler->scheduler->nodes.pool_end;
    nodes->count = 0;

    for (uint32_t first = 0; first < autoscaler->cluster->nodes.count; first = pool_end[first]) {
        const struct scaling_pool *pool = autoscaler_pool_of(autoscaler, first);
        if (!pool) {
            for (uint32_t node = first; node < pool_end[first]; node++)
                array_push(nodes, node);
            continue;
        }

        size_t place = bitset_next(&pool->present, autoscaler->places[first]);
        while (place != BITSET_NONE && pool->nodes[place] < pool_end[first]) {
            array_push(nodes, pool->nodes[place]);
            place = bitset_next(&pool->present, place + 1);
        }
    }
}

bool survey_some_pool_has_room(const struct autoscaler *autoscaler)
{
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        if (autoscaler_room(autoscaler, &autoscaler->pools.items[index]) > 0)
            return true;
    }
    return false;
}

bool survey_pool_takes(const struct autoscaler *autoscaler, uint32_t pool, const struct shape *part)
{
    const struct node_avail *empty = &autoscaler->scheduler->nodes.empty_by_pool[pool];
    if (!shape_allowed_nodes(part))
        return avail_slots_up_to(empty, part, 1) > 0;

    struct node_constraints storage;
    struct shape anywhere = shape_on_any_node(part, &storage);
    return avail_slots_up_to(empty, &anywhere, 1) > 0;
}

static bool may_get_new_node(const struct autoscaler *autoscaler, const struct shape *part)
{
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        const struct scaling_pool *pool = &autoscaler->pools.items[index];
        bool grows = pool->booting > 0 || autoscaler_room(autoscaler, pool) > 0;
        if (grows && survey_pool_takes(autoscaler, pool->spec->number, part))
            return true;
    }
    return false;
}

const struct shape *survey_alternative(const struct autoscaler *autoscaler, struct shape *shape)
{
    if (!shape->alternative)
        return shape;

    const struct shape *first = NULL;
    for (const struct shape *part = shape; part; part = part->alternative) {
        if (!demand_may_start(autoscaler->scheduler, shape, part, autoscaler->now))
            continue;
        if (may_get_new_node(autoscaler, part))
            return part;
        if (!first)
            first = part;
    }
    return first ? first : shape;
}
