// What is free for a shape, and who is first in the queue. The other questions of query.h are
// answered in wait_cause.c and gpu_demand.c.
#include "scheduler/query.h"

#include "scheduler/core/preempt_state.h"
#include "scheduler/nodes/eligible_pools.h"
#include "scheduler/placement/waste_model.h"
#include "scheduler/queue/queue_walk.h"

static bool any_part_suits(const struct shape *shape, uint32_t pool)
{
    for (const struct shape *part = shape; part; part = shape_next_part(part)) {
        if (part->suits_pool[pool])
            return true;
    }
    return false;
}

// `allowed_nodes` is by node, or NULL for all.
static bool is_open_in_pool(const struct node_avail *avail, uint32_t pool,
                            const uint8_t *allowed_nodes)
{
    if (avail->pool != pool || avail->is_closed)
        return false;
    return !allowed_nodes || allowed_nodes[avail->node];
}

static int64_t free_cpus_in(const struct nodes *nodes, uint32_t pool, const uint8_t *allowed_nodes)
{
    if (!allowed_nodes)
        return nodes->free_by_pool[pool].cpus;

    int64_t free = 0;
    for (uint32_t node = view_first(&nodes->free); node < nodes->count;
         node = view_next(&nodes->free, node)) {
        if (is_open_in_pool(&nodes->avail[node], pool, allowed_nodes))
            free += nodes->avail[node].cpus;
    }
    return free;
}

// `kinds` has a bit for each kind of device that counts.
static int64_t free_gpus_in(const struct nodes *nodes, const struct pool *pool,
                            const uint8_t *allowed_nodes, uint8_t kinds)
{
    if (!allowed_nodes && !pool->kinds)
        return nodes->free_by_pool[pool->number].gpus;

    int64_t free = 0;
    for (uint32_t node = view_first(&nodes->free); node < nodes->count;
         node = view_next(&nodes->free, node)) {
        const struct node_avail *avail = &nodes->avail[node];
        if (!is_open_in_pool(avail, pool->number, allowed_nodes))
            continue;

        for (int32_t device = 0; device < avail->device_count; device++) {
            if (kinds & avail_kind_bit(avail, device))
                free += avail->device_free[device];
        }
    }
    return free;
}

struct supply query_supply(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = scheduler_shape_at(scheduler, number);
    const struct cluster *cluster = scheduler->catalog.cluster;
    const struct nodes *nodes = &scheduler->nodes;
    const uint8_t *allowed_nodes = shape_allowed_nodes(shape);

    if (!shape->gpus) {
        struct supply cpus = {.needed = shape->min_total.cpus};
        for (uint32_t pool = 0; pool < cluster->pools.count; pool++) {
            if (any_part_suits(shape, pool))
                cpus.free += free_cpus_in(nodes, pool, allowed_nodes);
        }
        return cpus;
    }

    const uint8_t *usable = shape_usable_gpus(&scheduler->catalog, nodes, shape);
    struct supply gpus = {.is_of_gpus = true, .needed = shape->min_total.gpus};
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++) {
        if (usable[pool])
            gpus.free +=
                free_gpus_in(nodes, &cluster->pools.items[pool], allowed_nodes, usable[pool]);
    }
    return gpus;
}

// The most that one task could get: whole devices, or if there is none, the largest fraction.
static int64_t gpus_for_one_task(const struct node_avail *avail, const struct shape *shape)
{
    int64_t wholes = 0;
    int64_t largest = 0;
    for (int32_t device = 0; device < avail->device_count; device++) {
        if (!avail_device_suits(avail, shape, device))
            continue;
        if (avail->device_free[device] >= WHOLE)
            wholes += WHOLE;
        largest = max_i64(largest, avail->device_free[device]);
    }

    if (wholes > 0)
        return wholes;
    return largest;
}

static void add_to_vacancy(struct vacancy *vacancy, const struct node_avail *avail,
                           const struct shape *shape)
{
    // A shape's main resource is GPUs, or if it wants none, CPUs.
    int64_t main_free = avail->cpus;
    int64_t main_needed = shape->cpus;
    if (shape->gpus) {
        main_free = gpus_for_one_task(avail, shape);
        main_needed = shape->gpus;
    }

    vacancy->slots += avail_slots(avail, shape);
    vacancy->best_node = max_i64(vacancy->best_node, main_free);
    if (main_free < main_needed)
        return;

    vacancy->cpus = max_i64(vacancy->cpus, avail->cpus);
    if (avail->cpus >= shape->cpus)
        vacancy->memory = max_i64(vacancy->memory, avail->memory);
}

struct vacancy query_vacancy(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = scheduler_shape_at(scheduler, number);
    const struct nodes *nodes = &scheduler->nodes;
    const uint8_t *usable = shape_usable_gpus(&scheduler->catalog, nodes, shape);

    struct vacancy vacancy = {0};
    for (uint32_t node = view_first(&nodes->free); node < nodes->count;
         node = view_next(&nodes->free, node)) {
        const struct node_avail *avail = &nodes->avail[node];
        if (avail->is_closed || !shape->suits_pool[avail->pool])
            continue;
        if (!shape->gpus || usable[avail->pool])
            add_to_vacancy(&vacancy, avail, shape);
    }
    return vacancy;
}

int64_t query_slots_on_empty_node(struct scheduler *scheduler, uint32_t number, uint32_t pool)
{
    const struct shape *shape = scheduler_shape_at(scheduler, number);
    int64_t slots = 0;
    for (const struct shape *part = shape; part; part = shape_next_part(part)) {
        struct node_constraints storage;
        struct shape anywhere = shape_on_any_node(part, &storage);
        slots = max_i64(slots, avail_slots(&scheduler->nodes.empty_by_pool[pool], &anywhere));
    }
    return slots;
}

struct leftover query_leftover(const struct scheduler *scheduler)
{
    const struct nodes *nodes = &scheduler->nodes;
    struct leftover leftover = {.cpus = nodes->free.cpus, .gpus = nodes->free.gpus};
    for (uint32_t node = view_first(&nodes->free); node < nodes->count;
         node = view_next(&nodes->free, node)) {
        const struct pool *pool = cluster_pool_of(scheduler->catalog.cluster, node);
        if (!nodes->avail[node].is_closed && pool->memory != MEMORY_UNLIMITED)
            leftover.memory += (double)nodes->avail[node].memory;
    }
    return leftover;
}

struct cpu_gpu_count query_allocated(const struct scheduler *scheduler)
{
    const struct avail_view *view = &scheduler->nodes.free;
    struct cpu_gpu_count allocated = {0};
    for (uint32_t node = view_first(view); node < view->count; node = view_next(view, node)) {
        const struct node_avail *avail = view_node(view, node);
        allocated.cpus += avail->spec->cpus - avail->cpus;
        allocated.gpus += pool_bookable(avail->spec) - avail_free_gpus(avail);
    }
    return allocated;
}

double query_fragmented(struct scheduler *scheduler, const int64_t *jobs_by_shape)
{
    job_mix mix = {0};
    for (uint32_t number = 0; number < scheduler->queue.shapes.count; number++) {
        struct shape_count counted = {.shape = scheduler_shape_at(scheduler, number),
                                      .jobs = jobs_by_shape[number]};
        if (counted.jobs > 0)
            array_push(&mix, counted);
    }

    struct arena arena = {0};
    const void *parameters = FGD_MODEL.fit(&mix, scheduler->catalog.cluster, &arena);
    double fragmented = 0;
    for (uint32_t node = 0; node < scheduler->nodes.count; node++) {
        const struct node_avail *avail = &scheduler->nodes.avail[node];
        if (!avail->is_closed)
            fragmented += FGD_MODEL.waste(parameters, avail);
    }

    arena_free(&arena);
    array_free(&mix);
    return fragmented;
}

struct waiting_job query_first(const struct scheduler *scheduler)
{
    const struct queue *queue = &scheduler->queue;
    struct waiting_job first = {.ticket = NO_INDEX};
    if (!queue->classes.items)
        return first;

    const struct class_queue *first_class = queue_first_class(queue);
    if (first_class)
        return (struct waiting_job){.ticket = first_class->first,
                                    .shape = shape_original(first_class->shape)->number};

    // Only held jobs wait, if any do.
    for (size_t index = 0; index < queue->held.count; index++) {
        const struct class_queue *held = &queue->classes.items[queue->held.items[index].number];
        if (queue_precedes(queue, held->first, first.ticket))
            first = (struct waiting_job){.ticket = held->first,
                                         .shape = shape_original(held->shape)->number};
    }
    return first;
}

static void add_first_jobs(struct queue_walk *walk, const class_list *classes)
{
    for (size_t index = 0; index < classes->count; index++)
        queue_walk_add(walk, walk->queue->classes.items[classes->items[index].number].first);
}

void query_queue_order(struct scheduler *scheduler, int64_t now, ticket_list *tickets)
{
    scheduler->pass.now = now;
    variants_update(scheduler, now);
    pass_prepare_order(&scheduler->pass);
    pass_refresh_queue(&scheduler->pass);

    // Preemptors that await their room have left the queue, and come before all of it.
    if (scheduler->preemption) {
        const struct grace *grace = &scheduler->preemption->grace;
        for (size_t index = 0; index < grace->preemptors.count; index++)
            array_push(tickets, grace->preemptors.items[index]);
    }

    struct queue_walk walk = {0};
    queue_walk_begin(&walk, &scheduler->queue);
    add_first_jobs(&walk, &scheduler->queue.held);
    while (!queue_walk_is_done(&walk)) {
        uint32_t ticket = queue_walk_next(&walk);
        array_push(tickets, ticket);
        queue_walk_continue_class(&walk, ticket);
    }
    queue_walk_free(&walk);
}
