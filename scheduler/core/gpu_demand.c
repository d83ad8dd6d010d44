// What the waiting jobs want of the GPUs: which idle ones they could use, and where they lack some.
//
// Jobs claim idle GPUs in queue order. A walk through thousands of jobs at every instant would be
// slow, so a class claims for all its jobs at once wherever the order cannot change the result.
#include "scheduler/query.h"

#include "base/util/memory.h"
#include "scheduler/core/state.h"
#include "scheduler/nodes/eligible_pools.h"
#include "scheduler/nodes/idle_gpus.h"
#include "scheduler/queue/queue_walk.h"

// The waiting jobs that could use a group of devices.
struct group_demand {
    const uint8_t *kinds; // the GPUs that one of them could use; NULL if there is no such job
    enum cause cause;     // of that one
    bool order_matters;   // if not, each class may claim for all its jobs at once
};

struct gpu_demand {
    struct scheduler *scheduler;
    struct idle_gpus gpus;
    number_list classes; // those with waiting jobs that want GPUs
    struct queue_walk walk;
    struct group_demand *by_group; // by group of devices
};

struct gpu_demand *gpu_demand_create(struct scheduler *scheduler)
{
    struct gpu_demand *demand = memory_zeroed(1, sizeof *demand);
    demand->scheduler = scheduler;
    idle_gpus_init(&demand->gpus, &scheduler->nodes);
    demand->by_group = memory_zeroed(demand->gpus.groups.count, sizeof *demand->by_group);
    return demand;
}

void gpu_demand_destroy(struct gpu_demand *demand)
{
    idle_gpus_free(&demand->gpus);
    array_free(&demand->classes);
    queue_walk_free(&demand->walk);
    free(demand->by_group);
    free(demand);
}

static void list_gpu_classes(struct gpu_demand *demand, const class_list *classes)
{
    for (size_t index = 0; index < classes->count; index++)
        if (classes->items[index].min_total.gpus > 0)
            array_push(&demand->classes, classes->items[index].number);
}

void gpu_demand_update(struct gpu_demand *demand)
{
    idle_gpus_begin(&demand->gpus);
    demand->classes.count = 0;
    list_gpu_classes(demand, &demand->scheduler->queue.active);
    list_gpu_classes(demand, &demand->scheduler->queue.held);
}

static const struct class_queue *class_queue_at(const struct gpu_demand *demand, size_t index)
{
    return &demand->scheduler->queue.classes.items[demand->classes.items[index]];
}

static struct usable_gpus usable_by(const struct gpu_demand *demand, struct shape *shape)
{
    // GPUs that a reservation keeps from a job are idle because of that reservation.
    struct scheduler *scheduler = demand->scheduler;
    shape = shape_original(shape);
    return (struct usable_gpus){
        .kinds = shape_usable_gpus(&scheduler->catalog, &scheduler->nodes, shape),
        .nodes = shape_allowed_nodes(shape)};
}

double gpu_demand_claim(struct gpu_demand *demand, uint32_t number, size_t jobs)
{
    struct shape *shape = scheduler_shape_at(demand->scheduler, number);
    wide_int asked = (wide_int)shape->min_total.gpus * jobs;
    int64_t wanted = demand->gpus.unclaimed;
    if (asked < wanted)
        wanted = (int64_t)asked;
    return idle_gpus_claim(&demand->gpus, usable_by(demand, shape), wanted).gpus;
}

static bool could_claim(const struct device_group *group, struct usable_gpus usable)
{
    return group->idle > 0 && device_group_is_usable(group, usable);
}

// Whether the jobs of the shape's class all have one cause, and take any device of a group that
// suits them.
static bool is_uniform(struct gpu_demand *demand, const struct shape *shape)
{
    if (shape_next_part(shape) || shape_allowed_nodes(shape))
        return false;
    return query_cause(demand->scheduler, shape->job_class->smallest->number) ==
           query_cause(demand->scheduler, shape->job_class->largest->number);
}

// Queue order makes no difference among jobs that have one cause and could use just the same
// devices.
static void add_to_group_demand(struct gpu_demand *demand, struct shape *shape)
{
    struct usable_gpus usable = usable_by(demand, shape);
    for (size_t group = 0; group < demand->gpus.groups.count; group++) {
        struct group_demand *others = &demand->by_group[group];
        if (!could_claim(&demand->gpus.groups.items[group], usable) || others->order_matters)
            continue;

        enum cause cause = query_cause(demand->scheduler, shape->number);
        bool is_like_the_others =
            !others->kinds || (others->cause == cause && others->kinds == usable.kinds);
        others->order_matters = !is_like_the_others || !is_uniform(demand, shape);
        others->kinds = usable.kinds;
        others->cause = cause;
    }
}

static void find_where_order_matters(struct gpu_demand *demand)
{
    // With fewer idle GPUs than classes, a walk in order ends sooner than this search would.
    bool walk_is_short = demand->gpus.unclaimed < (int64_t)demand->classes.count * WHOLE;
    for (size_t group = 0; group < demand->gpus.groups.count; group++)
        demand->by_group[group] = (struct group_demand){.order_matters = walk_is_short};
    if (walk_is_short)
        return;

    for (size_t index = 0; index < demand->classes.count; index++)
        add_to_group_demand(demand, class_queue_at(demand, index)->shape);
}

static bool must_claim_in_order(const struct gpu_demand *demand, struct shape *shape)
{
    struct usable_gpus usable = usable_by(demand, shape);
    for (size_t group = 0; group < demand->gpus.groups.count; group++)
        if (demand->by_group[group].order_matters &&
            could_claim(&demand->gpus.groups.items[group], usable))
            return true;
    return false;
}

static void claim_in_queue_order(struct gpu_demand *demand, double by_cause[SCHEDULER_CAUSES])
{
    const struct queue *queue = &demand->scheduler->queue;
    while (demand->gpus.unclaimed > 0 && !queue_walk_is_done(&demand->walk)) {
        uint32_t ticket = queue_walk_next(&demand->walk);
        struct shape *shape = queue_shape_of(queue, ticket);
        struct gpu_claim claim =
            idle_gpus_claim(&demand->gpus, usable_by(demand, shape), shape->min_total.gpus);
        if (claim.gpus > 0)
            by_cause[query_cause(demand->scheduler, shape->number)] += claim.gpus;

        // A job that got less than it asked for has left nothing for the rest of its class.
        if (claim.is_whole)
            queue_walk_continue_class(&demand->walk, ticket);
    }
}

void gpu_demand_claim_for_queue(struct gpu_demand *demand, double by_cause[SCHEDULER_CAUSES])
{
    if (demand->gpus.unclaimed == 0)
        return;
    find_where_order_matters(demand);

    queue_walk_begin_empty(&demand->walk, &demand->scheduler->queue);
    for (size_t index = 0; index < demand->classes.count; index++) {
        const struct class_queue *class_queue = class_queue_at(demand, index);
        if (must_claim_in_order(demand, class_queue->shape)) {
            queue_walk_add(&demand->walk, class_queue->first);
            continue;
        }
        double claimed =
            gpu_demand_claim(demand, class_queue->shape->number, class_queue->job_count);
        if (claimed > 0)
            by_cause[query_cause(demand->scheduler, class_queue->shape->number)] += claimed;
    }
    claim_in_queue_order(demand, by_cause);
}

// Neither a job that is held, nor one that names its nodes, gains by further nodes. Nor does one
// for which the pools that scale have room.
static bool would_gain_by_more_gpus(const struct gpu_demand *demand, struct shape *shape)
{
    if (shape_names_hosts(shape))
        return false;
    if (idle_gpus_bookable(&demand->gpus, usable_by(demand, shape)) >= shape->min_total.gpus)
        return false;

    struct scheduler *scheduler = demand->scheduler;
    if (scheduler->nodes.absent_count > 0 && query_cause(scheduler, shape->number) == CAUSE_BOOT)
        return false;
    return scheduler_may_start(scheduler, shape);
}

void gpu_demand_list_shortages(struct gpu_demand *demand, gpu_shortage_list *shortages)
{
    for (size_t index = 0; index < demand->classes.count; index++) {
        const struct class_queue *class_queue = class_queue_at(demand, index);
        if (!would_gain_by_more_gpus(demand, class_queue->shape))
            continue;

        struct gpu_shortage shortage = {.shape = shape_original(class_queue->shape)->number,
                                        .usable = usable_by(demand, class_queue->shape).kinds,
                                        .gpus = (double)class_queue->shape->min_total.gpus *
                                                class_queue->job_count};
        array_push(shortages, shortage);
    }
}
