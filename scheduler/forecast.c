#include "scheduler/forecast.h"

static int64_t ready_time(const struct nodes *nodes, uint32_t node, const struct shape *shape,
                          struct room *scratch)
{
    if (room_slots(&nodes->rooms[node], shape) > 0)
        return READY_NOW;
    if (!shape->suits_pool[nodes->rooms[node].pool])
        return NEVER;
    room_copy(scratch, &nodes->rooms[node]);
    const lease_array *leases = &nodes->leases[node];
    for (size_t index = 0; index < leases->count; index++) {
        room_give(scratch, leases->items[index].holding);
        if (room_slots(scratch, shape) > 0)
            return leases->items[index].planned_end;
    }
    return NEVER;
}

static void update(struct forecast *forecast, const struct nodes *nodes, uint32_t node,
                   struct room *scratch)
{
    int64_t time = ready_time(nodes, node, forecast->shape, &scratch[node]);
    if (time == NEVER)
        heap_remove(&forecast->ready, node);
    else
        heap_set(&forecast->ready, node, time, node);
}

void forecasts_init(struct forecasts *forecasts, const struct nodes *nodes)
{
    *forecasts = (struct forecasts){.nodes = nodes};
    forecasts->scratch = arena_zeroed(&forecasts->arena, nodes->count, sizeof *forecasts->scratch);
    for (uint32_t node = 0; node < nodes->count; node++)
        forecasts->scratch[node] = room_clone(&nodes->rooms[node], &forecasts->arena);
}

struct heap *forecast_for(struct forecasts *forecasts, const struct shape *shape)
{
    const struct nodes *nodes = forecasts->nodes;
    struct room *scratch = forecasts->scratch;
    struct forecast *forecast = &forecasts->kept[(shape->number + shape->part) % FORECASTS_KEPT];
    if (forecast->shape == shape && nodes_can_catch_up(nodes, forecast->as_of)) {
        for (uint64_t position = forecast->as_of; position < nodes->changes; position++)
            update(forecast, nodes, nodes_changed_at(nodes, position), scratch);
    } else {
        forecast->shape = shape;
        for (uint32_t node = 0; node < nodes->count; node++)
            update(forecast, nodes, node, scratch);
    }
    forecast->as_of = nodes->changes;
    return &forecast->ready;
}

void forecasts_free(struct forecasts *forecasts)
{
    for (size_t index = 0; index < FORECASTS_KEPT; index++)
        heap_free(&forecasts->kept[index].ready);
    arena_free(&forecasts->arena);
}
