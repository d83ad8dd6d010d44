#include "scheduler/planner/forecast.h"

#include "base/util/memory.h"

void forecasts_init(struct forecasts *forecasts, const struct nodes *nodes)
{
    INVARIANT(nodes->releases);
    *forecasts = (struct forecasts){.nodes = nodes};
    struct arena *arena = &forecasts->arena;
    forecasts->exact_in = arena_zeroed(arena, nodes->count, sizeof *forecasts->exact_in);

    size_t pools = nodes->catalog->cluster->pools.count;
    forecasts->scratch_by_pool = arena_zeroed(arena, pools, sizeof *forecasts->scratch_by_pool);
    for (size_t pool = 0; pool < pools; pool++)
        forecasts->scratch_by_pool[pool] = avail_clone(&nodes->empty_by_pool[pool], arena);

    // With a lone node, every reading replays this one.
    forecasts->open = &forecasts->cached[0];
    if (nodes->count == 1)
        array_push(&forecasts->open->taken, (struct heap_entry){.key = READY_NOW});
}

void forecasts_free(struct forecasts *forecasts)
{
    for (size_t index = 0; index < CACHED_FORECASTS; index++) {
        heap_free(&forecasts->cached[index].ready);
        array_free(&forecasts->cached[index].taken);
        array_free(&forecasts->cached[index].corrected);
    }
    arena_free(&forecasts->arena);
}

int64_t forecast_of_node(const struct forecasts *forecasts, uint32_t node,
                         const struct shape *shape, int64_t horizon)
{
    const struct node_avail *now = &forecasts->nodes->avail[node];
    if (avail_slots(now, shape) > 0)
        return READY_NOW;

    const struct release_list *releases = &forecasts->nodes->releases[node];
    if (!shape->suits_pool[now->pool] || releases->count == 0 ||
        releases->items[0].planned_end > horizon)
        return NEVER;

    struct node_avail *later = &forecasts->scratch_by_pool[now->pool];
    avail_copy(later, now);
    later->node = node;
    for (size_t index = 0; index < releases->count; index++) {
        const struct release *release = &releases->items[index];
        if (release->planned_end > horizon)
            break;

        avail_release(later, release->alloc);
        if (avail_slots(later, shape) > 0)
            return release->planned_end;
    }
    return NEVER;
}

// Gives the node its time for this shape in the open forecast.
static void update_node(struct forecasts *forecasts, uint32_t node, const struct shape *shape)
{
    int64_t time = forecast_of_node(forecasts, node, shape, NEVER);
    if (time == NEVER)
        heap_remove(&forecasts->open->ready, node);
    else
        heap_set(&forecasts->open->ready, node, time, node);
}

// Corrects times until the first node's is exact for the reader. A correction only ever makes a
// time later, so that node is then truly the next.
static void make_next_exact(struct forecasts *forecasts)
{
    struct forecast *forecast = forecasts->open;
    if (forecast->reader == forecast->shape)
        return;

    while (!heap_is_empty(&forecast->ready)) {
        struct heap_entry next = *heap_top(&forecast->ready);
        if (forecasts->exact_in[next.item] == forecasts->reading)
            return;

        forecasts->exact_in[next.item] = forecasts->reading;
        array_push(&forecast->corrected, next);
        update_node(forecasts, next.item, forecast->reader);
    }
}

static void undo_reading(struct forecast *forecast)
{
    // For another shape, each node was corrected before it was taken, so `corrected` has them all.
    heap_entry_list *changed = &forecast->corrected;
    if (forecast->reader == forecast->shape)
        changed = &forecast->taken;

    // Go backwards, so that a node that was corrected twice ends with its first time.
    while (changed->count > 0) {
        struct heap_entry entry = array_pop(changed);
        heap_set(&forecast->ready, entry.item, entry.key, entry.tie);
    }
    forecast->taken.count = 0;
}

static void catch_up(struct forecasts *forecasts, const struct shape *shape)
{
    struct forecast *forecast = forecasts->open;
    if (forecast->shape != shape) {
        forecast->shape = shape;
        forecast->as_of = 0;
    }

    struct node_changes changes = nodes_changed_since(forecasts->nodes, forecast->as_of);
    for (uint32_t node; node_changes_next(&changes, &node);)
        update_node(forecasts, node, shape);
    forecast->as_of = forecasts->nodes->log_end;
}

// The next node of the reading must be the first, by its exact time, of those not yet taken.
static void check_next(const struct forecasts *forecasts)
{
    const struct forecast *forecast = forecasts->open;
    int64_t earliest = NEVER;
    for (uint32_t node = 0; node < forecasts->nodes->count; node++) {
        bool is_taken = false;
        for (size_t index = 0; index < forecasts->next_taken; index++) {
            if (forecast->taken.items[index].item == node)
                is_taken = true;
        }
        if (!is_taken)
            earliest =
                min_i64(earliest, forecast_of_node(forecasts, node, forecast->reader, NEVER));
    }
    INVARIANT(forecast_next_time(forecasts) == earliest);
}

void forecast_open(struct forecasts *forecasts, const struct shape *shape)
{
    forecasts->next_taken = 0;
    if (forecasts->nodes->count <= 1)
        return;

    // A later alternative belongs to no class, and gets a forecast of its own.
    const struct shape *smallest = shape;
    uint32_t hash = shape->number + shape->part;
    if (shape->job_class) {
        smallest = shape->job_class->smallest;
        hash = shape->job_class->number;
    }

    struct forecast *forecast = &forecasts->cached[hash % CACHED_FORECASTS];
    forecasts->open = forecast;
    forecasts->reading++;

    bool can_replay = forecast->reader == shape && forecast->as_of == forecasts->nodes->log_end;
    if (!can_replay) {
        undo_reading(forecast);
        catch_up(forecasts, smallest);
        forecast->reader = shape;
        make_next_exact(forecasts);
    }

    if (forecasts->nodes->checks_caches)
        check_next(forecasts);
}

struct ready_node forecast_take(struct forecasts *forecasts)
{
    struct forecast *forecast = forecasts->open;
    if (forecasts->next_taken == forecast->taken.count) {
        array_push(&forecast->taken, heap_pop(&forecast->ready));
        make_next_exact(forecasts);
    }

    struct heap_entry next = forecast->taken.items[forecasts->next_taken];
    forecasts->next_taken++;
    if (forecasts->nodes->checks_caches && forecasts->nodes->count > 1)
        check_next(forecasts);
    return (struct ready_node){.node = next.item, .time = next.key};
}
