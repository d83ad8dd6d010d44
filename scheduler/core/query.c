#include "scheduler/query.h"

#include "scheduler/core/eligible_pools.h"
#include "scheduler/core/state.h"
#include "scheduler/placement/scorer.h"

static struct shape *shape_at(const struct scheduler *scheduler, uint32_t number)
{
    return scheduler->queue.shapes.items[number];
}

static bool suits_any(const struct shape *shape, uint32_t pool)
{
    while (shape && !shape->suits_pool[pool])
        shape = shape->next;
    return shape;
}

// `named` is by node, or NULL for all.
static int64_t free_cpus_in(const struct nodes *nodes, uint32_t pool, const uint8_t *named)
{
    if (!named)
        return nodes->free_by_pool[pool].cpus;

    int64_t free = 0;
    for (const struct node_avail *room = nodes->rooms; room < nodes->rooms + nodes->count; room++)
        if (room->pool == pool && named[room->node])
            free += max_i64(room->cpus, 0);
    return free;
}

// Likewise. `kinds` has a bit for each kind of device that counts.
static int64_t free_gpus_in(const struct nodes *nodes, const struct pool *pool,
                            const uint8_t *named, uint8_t kinds)
{
    if (!named && !pool->kinds)
        return nodes->free_by_pool[pool->number].gpus;

    int64_t free = 0;
    for (const struct node_avail *room = nodes->rooms; room < nodes->rooms + nodes->count; room++) {
        if (room->pool != pool->number || (named && !named[room->node]))
            continue;
        for (int32_t device = 0; device < room->gpu_count; device++)
            if (kinds >> (room->kind_of ? room->kind_of[device] : 0) & 1)
                free += room->shares[device];
    }
    return free;
}

struct supply query_supply(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = shape_at(scheduler, number);
    const struct cluster *cluster = scheduler->catalog.cluster;
    const struct nodes *nodes = &scheduler->nodes;
    const uint8_t *named = shape->constraints ? shape->constraints->suits_node : NULL;
    if (!shape->gpus) {
        struct supply cpus = {.needed = shape->least.cpus};
        for (uint32_t pool = 0; pool < cluster->pools.count; pool++)
            if (suits_any(shape, pool))
                cpus.free += free_cpus_in(nodes, pool, named);
        return cpus;
    }

    const uint8_t *usable = shape_usable_gpus(scheduler, shape);
    struct supply gpus = {.is_of_gpus = true, .needed = shape->least.gpus};
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++)
        if (usable[pool])
            gpus.free += free_gpus_in(nodes, &cluster->pools.items[pool], named, usable[pool]);
    return gpus;
}

// Gives up the last thing that the shape asks for beside its main resource, and returns the cause
// that the lack of that thing would be; CAUSE_FRAGMENTED if there is none left.
static enum cause give_up_one(struct shape *shape, struct constraints *constraints)
{
    struct layout *layout = &constraints->layout;
    bool has_memory =
        shape->memory || layout->memory || layout->memory_per_cpu || layout->takes_memory;
    enum cause cause = shape->resources                               ? CAUSE_RESOURCES
                       : shape->gpu_memory                            ? CAUSE_GPU_MEMORY
                       : has_memory                                   ? CAUSE_MEMORY
                       : (shape->cpus || layout->cpus) && shape->gpus ? CAUSE_CPU
                                                                      : CAUSE_FRAGMENTED;
    shape->resources = NULL;
    shape->gpu_memory = cause <= CAUSE_GPU_MEMORY ? 0 : shape->gpu_memory;
    if (cause <= CAUSE_MEMORY)
        shape->memory = layout->memory = layout->memory_per_cpu = layout->takes_memory = false;
    if (cause == CAUSE_CPU)
        shape->cpus = layout->cpus = 0;
    shape_total(shape);
    return cause;
}

// The lesser shapes are kept, for they too remember where they did not fit.
static enum cause cause_of_misfit(struct scheduler *scheduler, struct shape *shape)
{
    for (;; shape = shape->memo.lesser) {
        struct shape lesser = shape_afresh(shape);
        struct constraints constraints =
            shape->constraints ? *shape->constraints : (struct constraints){0};
        enum cause cause = give_up_one(&lesser, &constraints);
        if (cause == CAUSE_FRAGMENTED)
            return cause;
        if (!shape->memo.lesser) {
            lesser.constraints =
                shape->constraints ? arena_copy(&scheduler->arena, &constraints, sizeof constraints)
                                   : NULL;
            shape->memo.lesser = arena_copy(&scheduler->arena, &lesser, sizeof lesser);
        }
        if (shape_fits(&scheduler->fitter, shape->memo.lesser, &scheduler->nodes.free))
            return cause;
    }
}

// The cause of a group that does not fit even by itself, or else of their sum.
static enum cause cause_of_bundles(struct scheduler *scheduler, struct shape *shape)
{
    const struct avail_view *free = &scheduler->nodes.free;
    for (struct shape *group = shape; group; group = group->next) {
        struct shape alone = shape_afresh(group);
        if (!fitter_scan(&scheduler->fitter, &alone, free)) {
            enum cause cause = cause_of_misfit(scheduler, group);
            return cause == CAUSE_FRAGMENTED && shape->gpus && !group->gpus ? CAUSE_CPU : cause;
        }
    }
    return shape->least.cpus > free->cpus ? CAUSE_CPU : CAUSE_FRAGMENTED;
}

static bool fits_if_all_were_up(struct scheduler *scheduler, const struct shape *shape)
{
    overlay_begin(&scheduler->overlay, &scheduler->nodes.free);
    for (size_t index = 0; index < scheduler->down.count; index++) {
        uint32_t node = scheduler->down.items[index];
        overlay_show(&scheduler->overlay, node, &scheduler_blank(scheduler)->rooms[node]);
    }
    return fitter_scan(&scheduler->fitter, shape, &scheduler->overlay.view);
}

static enum cause cause_by_room(struct scheduler *scheduler, struct shape *shape)
{
    if (shape_fits(&scheduler->fitter, shape, &scheduler->nodes.free))
        return CAUSE_QUEUE;
    if (scheduler->down.count > 0 && fits_if_all_were_up(scheduler, shape))
        return CAUSE_DOWN;
    struct supply supply = query_supply(scheduler, shape->number);
    return supply.free < supply.needed ? CAUSE_FULL
           : shape->is_bundled         ? cause_of_bundles(scheduler, shape)
                                       : cause_of_misfit(scheduler, shape);
}

enum cause query_cause(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = shape_at(scheduler, number);
    if (!accounts_allow(&scheduler->accounts, &shape->attrs))
        return CAUSE_QUOTA;
    if (shape->memo.cause_as_of != scheduler->nodes.changes)
        shape->memo.cause = (uint8_t)cause_by_room(scheduler, shape);
    shape->memo.cause_as_of = scheduler->nodes.changes;
    return shape->memo.cause;
}

// Whole devices, or if there is none the largest part of one.
static int64_t gpus_for_a_task(const struct node_avail *room, const struct shape *shape)
{
    int64_t wholes = 0;
    int64_t part = 0;
    for (int32_t device = 0; device < room->gpu_count; device++) {
        int64_t free = avail_device_suits(room, shape, device) ? room->shares[device] : 0;
        wholes += free >= WHOLE ? WHOLE : 0;
        part = max_i64(part, free);
    }
    return wholes ? wholes : part;
}

struct vacancy query_vacancy(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = shape_at(scheduler, number);
    const uint8_t *usable = shape_usable_gpus(scheduler, shape);
    const struct nodes *nodes = &scheduler->nodes;
    struct vacancy vacancy = {0};
    for (const struct node_avail *room = nodes->rooms; room < nodes->rooms + nodes->count; room++) {
        if (!shape->suits_pool[room->pool] || (shape->gpus && !usable[room->pool]))
            continue;
        int64_t main = shape->gpus ? gpus_for_a_task(room, shape) : room->cpus;
        vacancy.slots += avail_slots(room, shape);
        vacancy.best_node = max_i64(vacancy.best_node, main);
        if (main >= (shape->gpus ? shape->gpus : shape->cpus)) {
            vacancy.cpus = max_i64(vacancy.cpus, room->cpus);
            vacancy.memory = max_i64(vacancy.memory, room->cpus >= shape->cpus ? room->memory : 0);
        }
    }
    return vacancy;
}

struct leftover query_leftover(const struct scheduler *scheduler)
{
    const struct nodes *nodes = &scheduler->nodes;
    struct leftover leftover = {nodes->free.cpus, nodes->free.gpus, 0};
    for (uint32_t node = 0; node < nodes->count; node++)
        if (cluster_pool_of(scheduler->catalog.cluster, node)->memory != MEMORY_UNLIMITED)
            leftover.memory += (double)nodes->rooms[node].memory;
    return leftover;
}

double query_fragmented(struct scheduler *scheduler, const int64_t *jobs_by_shape)
{
    kind_array kinds = {0};
    for (uint32_t shape = 0; shape < scheduler->queue.shapes.count; shape++)
        if (jobs_by_shape[shape] > 0)
            array_push(&kinds, (struct kind){shape_at(scheduler, shape), jobs_by_shape[shape]});
    struct arena arena = {0};
    const void *lesson = FGD.learn(&kinds, &scheduler->catalog, &arena);
    double fragmented = 0;
    for (uint32_t node = 0; node < scheduler->nodes.count; node++)
        fragmented += FGD.waste(lesson, &scheduler->nodes.rooms[node]);
    arena_free(&arena);
    array_free(&kinds);
    return fragmented;
}

struct waiter query_first(const struct scheduler *scheduler)
{
    const struct queue *queue = &scheduler->queue;
    struct waiter first = {.ticket = NO_INDEX};
    if (!queue->lanes.items)
        return first;

    const struct class_queue *head = queue_head(queue);
    if (head)
        return (struct waiter){.ticket = head->front, .shape = head->shape->number};

    for (size_t index = 0; index < queue->held.count; index++) {
        const struct class_queue *lane = &queue->lanes.items[queue->held.items[index].lane];
        if (queue_precedes(queue, lane->front, first.ticket))
            first = (struct waiter){.ticket = lane->front, .shape = lane->shape->number};
    }
    return first;
}
