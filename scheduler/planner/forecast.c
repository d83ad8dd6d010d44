#include "scheduler/planner/forecast.h"

int64_t forecast_of_node(const struct forecasts *forecasts, uint32_t node,
                         const struct shape *shape, int64_t horizon)
{
    const struct nodes *nodes = forecasts->nodes;
    struct node_avail *scratch = &forecasts->scratch[node];
    if (avail_slots(&nodes->rooms[node], shape) > 0)
        return READY_NOW;
    const struct release_list *leases = &nodes->leases[node];
    if (!shape->suits_pool[nodes->rooms[node].pool] || leases->count == 0 ||
        lease_at(leases, 0)->planned_end > horizon)
        return NEVER;
    avail_copy(scratch, &nodes->rooms[node]);
    for (size_t index = 0; index < leases->count && lease_at(leases, index)->planned_end <= horizon;
         index++) {
        avail_give(scratch, lease_at(leases, index)->node_alloc);
        if (avail_slots(scratch, shape) > 0)
            return lease_at(leases, index)->planned_end;
    }
    return NEVER;
}

static void update(struct forecasts *forecasts, uint32_t node, const struct shape *shape)
{
    struct forecast *forecast = forecasts->open;
    int64_t time = forecast_of_node(forecasts, node, shape, NEVER);
    if (time == NEVER)
        heap_remove(&forecast->ready, node);
    else
        heap_set(&forecast->ready, node, time, node);
}

void forecasts_init(struct forecasts *forecasts, const struct nodes *nodes)
{
    *forecasts = (struct forecasts){.nodes = nodes};
    forecasts->scratch = arena_zeroed(&forecasts->arena, nodes->count, sizeof *forecasts->scratch);
    forecasts->exact_in =
        arena_zeroed(&forecasts->arena, nodes->count, sizeof *forecasts->exact_in);
    for (uint32_t node = 0; node < nodes->count; node++)
        forecasts->scratch[node] = avail_clone(&nodes->rooms[node], &forecasts->arena);
    forecasts->open = forecasts->kept;
    if (nodes->count == 1)
        array_push(&forecasts->open->taken, (struct heap_entry){.key = READY_NOW});
}

static void make_next_exact(struct forecasts *forecasts)
{
    struct forecast *forecast = forecasts->open;
    const struct heap *ready = &forecast->ready;
    while (forecast->reader != forecast->shape && !heap_is_empty(ready) &&
           forecasts->exact_in[heap_top(ready)->item] != forecasts->reading) {
        forecasts->exact_in[heap_top(ready)->item] = forecasts->reading;
        array_push(&forecast->moved, *heap_top(ready));
        update(forecasts, heap_top(ready)->item, forecast->reader);
    }
}

// Backwards, so that a node moved twice ends as it first was.
static void undo_reading(struct forecast *forecast)
{
    entry_list *changed = forecast->reader == forecast->shape ? &forecast->taken : &forecast->moved;
    while (changed->count > 0) {
        struct heap_entry entry = array_pop(changed);
        heap_set(&forecast->ready, entry.item, entry.key, entry.tie);
    }
    forecast->taken.count = 0;
}

static void catch_up(struct forecasts *forecasts, const struct shape *shape)
{
    const struct nodes *nodes = forecasts->nodes;
    struct forecast *forecast = forecasts->open;
    if (forecast->shape == shape && nodes_can_catch_up(nodes, forecast->as_of)) {
        for (uint64_t position = forecast->as_of; position < nodes->changes; position++)
            if (nodes_is_last_change(nodes, position))
                update(forecasts, nodes_changed_at(nodes, position), shape);
    } else {
        forecast->shape = shape;
        for (uint32_t node = 0; node < nodes->count; node++)
            update(forecasts, node, shape);
    }
    forecast->as_of = nodes->changes;
}

void forecast_open_kept(struct forecasts *forecasts, const struct shape *shape)
{
    uint32_t slot = shape->job_class ? shape->job_class->number : shape->number + shape->part;
    struct forecast *forecast = forecasts->open = &forecasts->kept[slot % FORECASTS_KEPT];
    forecasts->reading++;
    if (forecast->reader == shape && forecast->as_of == forecasts->nodes->changes)
        return;
    undo_reading(forecast);
    catch_up(forecasts, shape->job_class ? shape->job_class->lightest : shape);
    forecast->reader = shape;
    make_next_exact(forecasts);
}

void forecast_take_more(struct forecasts *forecasts)
{
    array_push(&forecasts->open->taken, heap_pop(&forecasts->open->ready));
    make_next_exact(forecasts);
}

void forecasts_free(struct forecasts *forecasts)
{
    for (size_t index = 0; index < FORECASTS_KEPT; index++) {
        heap_free(&forecasts->kept[index].ready);
        array_free(&forecasts->kept[index].taken);
        array_free(&forecasts->kept[index].moved);
    }
    arena_free(&forecasts->arena);
}
