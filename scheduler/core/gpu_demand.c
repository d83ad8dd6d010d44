// What the waiting jobs want of the GPUs: which idle ones they could use, and where they lack some.
#include "scheduler/query.h"

#include "base/util/memory.h"
#include "scheduler/core/eligible_pools.h"
#include "scheduler/core/idle_gpus.h"

// The waiting jobs that could use a group of devices.
struct contest {
    const uint8_t *kinds; // the GPUs that one of them could use; NULL if there is no such job
    enum cause cause;     // of that one
    bool order_matters;
};

struct gpu_demand {
    struct scheduler *scheduler;
    struct idle_gpus gpus;
    class_queue_list lanes; // those with waiting jobs that want GPUs
    struct heap walk;
    struct contest *contests; // by group of devices
};

struct gpu_demand *gpu_demand_create(struct scheduler *scheduler)
{
    struct gpu_demand *demand = memory_zeroed(1, sizeof *demand);
    demand->scheduler = scheduler;
    idle_gpus_init(&demand->gpus, scheduler);
    demand->contests = memory_zeroed(demand->gpus.groups.count, sizeof *demand->contests);
    return demand;
}

void gpu_demand_destroy(struct gpu_demand *demand)
{
    idle_gpus_free(&demand->gpus);
    array_free(&demand->lanes);
    heap_free(&demand->walk);
    free(demand->contests);
    free(demand);
}

static void list_lanes(struct gpu_demand *demand, const busy_list *lanes)
{
    for (size_t index = 0; index < lanes->count; index++)
        if (lanes->items[index].gpus > 0)
            array_push(&demand->lanes, lanes->items[index].lane);
}

void gpu_demand_update(struct gpu_demand *demand)
{
    idle_gpus_begin(&demand->gpus);
    demand->lanes.count = 0;
    list_lanes(demand, &demand->scheduler->queue.busy);
    list_lanes(demand, &demand->scheduler->queue.held);
}

static const struct class_queue *class_queue_at(const struct gpu_demand *demand, size_t index)
{
    return &demand->scheduler->queue.lanes.items[demand->lanes.items[index]];
}

static struct usable_gpus usable_by(const struct gpu_demand *demand, struct shape *shape)
{
    return (struct usable_gpus){.kinds = shape_usable_gpus(demand->scheduler, shape),
                                .nodes =
                                    shape->constraints ? shape->constraints->suits_node : NULL};
}

double gpu_demand_claim(struct gpu_demand *demand, uint32_t number, size_t jobs)
{
    struct shape *shape = demand->scheduler->queue.shapes.items[number];
    wide_int asked = (wide_int)shape->least.gpus * jobs;
    int64_t wanted = asked < demand->gpus.unclaimed ? (int64_t)asked : demand->gpus.unclaimed;
    return idle_gpus_claim(&demand->gpus, usable_by(demand, shape), wanted).gpus;
}

static bool could_claim(const struct device_group *group, struct usable_gpus usable)
{
    return group->idle > 0 && device_group_is_usable(group, usable);
}

// Whether the lane's jobs all have one cause, and take any device of a group that suits them.
static bool is_uniform(struct gpu_demand *demand, const struct shape *shape)
{
    if (shape->next || (shape->constraints && shape->constraints->suits_node))
        return false;
    return query_cause(demand->scheduler, shape->job_class->lightest->number) ==
           query_cause(demand->scheduler, shape->job_class->heaviest->number);
}

// Queue order is of no account among jobs that have one cause and could use just the same devices.
static void enter_contests(struct gpu_demand *demand, struct shape *shape)
{
    struct usable_gpus usable = usable_by(demand, shape);
    for (size_t group = 0; group < demand->gpus.groups.count; group++) {
        struct contest *contest = &demand->contests[group];
        if (!could_claim(&demand->gpus.groups.items[group], usable) || contest->order_matters)
            continue;

        enum cause cause = query_cause(demand->scheduler, shape->number);
        bool is_like_the_others =
            !contest->kinds || (contest->cause == cause && contest->kinds == usable.kinds);
        contest->order_matters = !is_like_the_others || !is_uniform(demand, shape);
        contest->kinds = usable.kinds;
        contest->cause = cause;
    }
}

// Finds the groups whose idle devices can be claimed a lane at a time. That spares a walk through
// thousands of jobs at every instant, where as many GPUs are idle beside a long queue.
static void weigh_contests(struct gpu_demand *demand)
{
    bool walk_is_short = demand->gpus.unclaimed < (int64_t)demand->lanes.count * WHOLE;
    for (size_t group = 0; group < demand->gpus.groups.count; group++)
        demand->contests[group] = (struct contest){.order_matters = walk_is_short};
    for (size_t index = 0; index < demand->lanes.count && !walk_is_short; index++)
        enter_contests(demand, class_queue_at(demand, index)->shape);
}

static bool must_claim_in_order(const struct gpu_demand *demand, struct shape *shape)
{
    struct usable_gpus usable = usable_by(demand, shape);
    for (size_t group = 0; group < demand->gpus.groups.count; group++)
        if (demand->contests[group].order_matters &&
            could_claim(&demand->gpus.groups.items[group], usable))
            return true;
    return false;
}

static void claim_in_queue_order(struct gpu_demand *demand, double by_cause[SCHEDULER_CAUSES])
{
    const struct queue *queue = &demand->scheduler->queue;
    while (demand->gpus.unclaimed > 0 && !heap_is_empty(&demand->walk)) {
        uint32_t ticket = queue_walk_next(&demand->walk);
        struct shape *shape = queue_shape_of(queue, ticket);
        struct claim claim =
            idle_gpus_claim(&demand->gpus, usable_by(demand, shape), shape->least.gpus);
        if (claim.gpus > 0)
            by_cause[query_cause(demand->scheduler, shape->number)] += claim.gpus;

        // A job that got less than it asked for has left nothing for the rest of its lane.
        if (claim.is_whole)
            queue_walk_on(queue, &demand->walk, ticket);
    }
}

void gpu_demand_claim_for_queue(struct gpu_demand *demand, double by_cause[SCHEDULER_CAUSES])
{
    if (demand->gpus.unclaimed == 0)
        return;
    weigh_contests(demand);

    heap_clear(&demand->walk);
    for (size_t index = 0; index < demand->lanes.count; index++) {
        const struct class_queue *lane = class_queue_at(demand, index);
        if (must_claim_in_order(demand, lane->shape)) {
            queue_walk_to(&demand->scheduler->queue, &demand->walk, lane->front);
            continue;
        }
        double claimed = gpu_demand_claim(demand, lane->shape->number, lane->jobs);
        if (claimed > 0)
            by_cause[query_cause(demand->scheduler, lane->shape->number)] += claimed;
    }
    claim_in_queue_order(demand, by_cause);
}

// Neither a job over its quota, nor one that names its nodes, gains by further nodes.
static bool would_gain_by_more_gpus(const struct gpu_demand *demand, struct shape *shape)
{
    if (shape->constraints && shape->constraints->names_hosts)
        return false;
    return idle_gpus_bookable(&demand->gpus, usable_by(demand, shape)) < shape->least.gpus &&
           accounts_allow(&demand->scheduler->accounts, &shape->attrs);
}

void gpu_demand_list_shortages(struct gpu_demand *demand, gpu_shortage_list *shortages)
{
    for (size_t index = 0; index < demand->lanes.count; index++) {
        const struct class_queue *lane = class_queue_at(demand, index);
        if (!would_gain_by_more_gpus(demand, lane->shape))
            continue;

        struct gpu_shortage shortage = {.shape = lane->shape->number,
                                        .usable = usable_by(demand, lane->shape).kinds,
                                        .gpus = (double)lane->shape->least.gpus * lane->jobs};
        array_push(shortages, shortage);
    }
}
