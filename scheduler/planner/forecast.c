#include "scheduler/planner/forecast.h"

#include "base/util/memory.h"
#include "base/util/prefetch.h"
#include "scheduler/nodes/shape_key.h"

// The cache may hold about so many times of nodes in all, within bounds on its forecasts.
enum { CACHED_TIMES = 1 << 20, MIN_CACHED_FORECASTS = 32, MAX_CACHED_FORECASTS = 256 };

enum { PREFETCHED_RELEASES = 8 };

void forecasts_init(struct forecasts *forecasts, const struct nodes *nodes)
{
    INVARIANT(nodes->releases);
    *forecasts = (struct forecasts){.nodes = nodes};
    struct arena *arena = &forecasts->arena;
    forecasts->exact_in = arena_zeroed(arena, nodes->count, sizeof *forecasts->exact_in);

    int64_t affordable = CACHED_TIMES / max_i64(nodes->count, 1);
    forecasts->cached_count =
        (size_t)min_i64(max_i64(affordable, MIN_CACHED_FORECASTS), MAX_CACHED_FORECASTS);
    forecasts->cached = arena_zeroed(arena, forecasts->cached_count, sizeof *forecasts->cached);

    size_t pools = nodes->catalog->cluster->pools.count;
    forecasts->scratch_by_pool = arena_zeroed(arena, pools, sizeof *forecasts->scratch_by_pool);
    for (size_t pool = 0; pool < pools; pool++)
        forecasts->scratch_by_pool[pool] = avail_clone(&nodes->empty_by_pool[pool], arena);

    // With a lone node, every reading replays this one.
    forecasts->open = &forecasts->cached[0];
    if (nodes->count == 1) {
        array_push(&forecasts->open->taken, (struct heap_entry){.key = READY_NOW});
        heap_set(&forecasts->lone_node, 0, READY_NOW, 0);
    }
}

void forecasts_free(struct forecasts *forecasts)
{
    for (size_t index = 0; index < forecasts->cached_count; index++) {
        heap_free(&forecasts->cached[index].ready);
        array_free(&forecasts->cached[index].taken);
        array_free(&forecasts->cached[index].corrected);
    }
    heap_free(&forecasts->lone_node);
    intern_free(&forecasts->family_keys);
    array_free(&forecasts->smallest);
    array_free(&forecasts->family_of_class);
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

    // An allocation's first devices mostly lie just after it.
    for (size_t index = 0; index < releases->count && index < PREFETCHED_RELEASES; index++)
        prefetch(releases->items[index].alloc, sizeof(struct node_alloc) + 1);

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
    forecast->reader = NULL;
}

static void catch_up(struct forecasts *forecasts, const struct shape *shape)
{
    struct forecast *forecast = forecasts->open;
    if (forecast->shape != shape) {
        forecast->shape = shape;
        forecast->as_of = 0;
        forecasts->remakes++;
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

static uint32_t find_family(struct forecasts *forecasts, const struct shape *shape)
{
    struct slots_key key = shape_slots_key(shape);
    uint32_t family = intern_add(&forecasts->family_keys, &key, sizeof key);
    if (family == forecasts->smallest.count)
        array_push(&forecasts->smallest, shape);
    return family;
}

static uint32_t family_of(struct forecasts *forecasts, const struct shape *shape)
{
    // A later alternative belongs to no class.
    if (!shape->job_class)
        return find_family(forecasts, shape);

    while (forecasts->family_of_class.count <= shape->job_class->number)
        array_push(&forecasts->family_of_class, NO_INDEX);

    uint32_t *family = &forecasts->family_of_class.items[shape->job_class->number];
    if (*family == NO_INDEX)
        *family = find_family(forecasts, shape);
    return *family;
}

// Opens the place in the cache for the shape's family, and returns the family's smallest shape.
static const struct shape *open_family(struct forecasts *forecasts, const struct shape *shape)
{
    uint32_t family = family_of(forecasts, shape);
    forecasts->open = &forecasts->cached[family % (uint32_t)forecasts->cached_count];

    const struct shape **smallest = &forecasts->smallest.items[family];
    const struct shape *smallest_of_class = shape->job_class ? shape->job_class->smallest : shape;
    if (smallest_of_class->memory < (*smallest)->memory)
        *smallest = smallest_of_class;
    return *smallest;
}

const struct heap *forecast_lower_bounds(struct forecasts *forecasts, const struct shape *shape)
{
    if (forecasts->nodes->count == 1)
        return &forecasts->lone_node;

    const struct shape *smallest = open_family(forecasts, shape);
    undo_reading(forecasts->open);
    catch_up(forecasts, smallest);
    return &forecasts->open->ready;
}

void forecast_open(struct forecasts *forecasts, const struct shape *shape)
{
    forecasts->next_taken = 0;
    if (forecasts->nodes->count <= 1)
        return;

    const struct shape *smallest = open_family(forecasts, shape);
    struct forecast *forecast = forecasts->open;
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
