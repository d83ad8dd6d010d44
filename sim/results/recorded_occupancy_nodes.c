// The occupancy of any cluster. It keeps what is free in each unit: a node, if the trace names the
// nodes of its jobs, and else a whole pool. A job's totals are spread evenly over its nodes. A job
// without any takes the first units that have room.
//
// Waiting jobs with the same demand form a queue, which counts the slots that they have. It counts
// only as many of the first units as it takes to have room, so a job that waits on an idle cluster
// costs no pass over all nodes. Each change of a unit costs one step for each queue that has jobs.
#include "sim/results/recorded_occupancy.h"

#include <math.h>

#include "base/util/memory.h"
#include "sim/results/recorded_demands.h"
#include "sim/results/recorded_nodes.h"

struct unit {
    struct room_amounts spare; // below 0 where the log has more in use than there is
    uint32_t pool;
    uint32_t nodes;
};

struct demand_queue {
    const struct demand *demand;
    size_t waiting; // jobs
    size_t place;   // in the occupancy's `nonempty_queues`, while some wait
    size_t counted; // units
    int64_t slots;  // in those

    // It has had room for `clock`, and for the time since `room_since` unless that is NEVER.
    int64_t clock;
    int64_t room_since;
};

// What a running job has in one unit.
struct holding {
    uint32_t unit;
    struct room_amounts amounts;
};

typedef ARRAY(struct holding) holding_list;

struct node_occupancy {
    struct occupancy base;
    const struct cluster *cluster;
    const struct workload *workload;
    struct demand_table demands;
    struct job_nodes job_nodes;
    bool is_by_node;

    ARRAY(struct unit) units;
    struct demand_queue *queues; // by demand
    ARRAY(struct demand_queue *) nonempty_queues;
    holding_list *holdings; // by job
};

static int64_t slots_in(const struct demand *demand, const struct unit *unit)
{
    if (!demand->pools[unit->pool])
        return 0;
    return demand_slots(demand, &unit->spare, unit->nodes);
}

static int64_t read_clock(const struct demand_queue *queue, int64_t now)
{
    if (queue->room_since == NEVER)
        return queue->clock;
    return queue->clock + now - queue->room_since;
}

// Counts further units if the slots so far are too few, and starts or stops the clock.
static void update_queue(const struct node_occupancy *occupancy, struct demand_queue *queue,
                         int64_t now)
{
    while (queue->slots < queue->demand->pieces && queue->counted < occupancy->units.count) {
        queue->slots += slots_in(queue->demand, &occupancy->units.items[queue->counted]);
        queue->counted++;
    }

    queue->clock = read_clock(queue, now);
    queue->room_since = queue->slots >= queue->demand->pieces ? now : NEVER;
}

// `sign` is 1 to free the holding, and -1 to take it.
static void change_unit(struct node_occupancy *occupancy, struct holding holding, double sign,
                        int64_t now)
{
    struct unit *unit = &occupancy->units.items[holding.unit];
    struct unit before = *unit;
    for (size_t resource = 0; resource < ROOM_RESOURCES; resource++)
        unit->spare.of[resource] += sign * holding.amounts.of[resource];

    for (size_t index = 0; index < occupancy->nonempty_queues.count; index++) {
        struct demand_queue *queue = occupancy->nonempty_queues.items[index];
        if (holding.unit >= queue->counted)
            continue;

        int64_t gained = slots_in(queue->demand, unit) - slots_in(queue->demand, &before);
        queue->slots += gained;
        if (gained != 0)
            update_queue(occupancy, queue, now);
    }
}

static struct demand_queue *queue_of(const struct node_occupancy *occupancy, uint32_t job)
{
    return &occupancy->queues[occupancy->demands
                                  .by_request[occupancy->workload->jobs.items[job].request]];
}

static int64_t begin_wait(struct occupancy *base, uint32_t job, int64_t now)
{
    struct node_occupancy *occupancy = (struct node_occupancy *)base;
    struct demand_queue *queue = queue_of(occupancy, job);
    if (queue->waiting == 0) {
        *queue = (struct demand_queue){.demand = queue->demand,
                                       .place = occupancy->nonempty_queues.count,
                                       .room_since = NEVER};
        array_push(&occupancy->nonempty_queues, queue);
        update_queue(occupancy, queue, now);
    }
    queue->waiting++;
    return read_clock(queue, now);
}

static int64_t end_wait(struct occupancy *base, uint32_t job, int64_t now)
{
    struct node_occupancy *occupancy = (struct node_occupancy *)base;
    struct demand_queue *queue = queue_of(occupancy, job);
    queue->waiting--;
    if (queue->waiting == 0) {
        struct demand_queue *last = array_pop(&occupancy->nonempty_queues);
        last->place = queue->place;
        occupancy->nonempty_queues.items[last->place] = last;
    }
    return read_clock(queue, now);
}

// What `pieces` of the demand take, if they are spread over so many nodes.
static struct room_amounts amounts_of(const struct demand *demand, int64_t pieces, size_t nodes)
{
    struct room_amounts amounts = demand->piece;
    for (size_t resource = 0; resource < ROOM_RESOURCES; resource++)
        amounts.of[resource] = floor(amounts.of[resource] * (double)pieces / (double)nodes);
    return amounts;
}

static uint32_t unit_of_node(const struct node_occupancy *occupancy, uint32_t node)
{
    return occupancy->is_by_node ? node : occupancy->cluster->nodes.items[node].pool;
}

static void hold_recorded_nodes(const struct node_occupancy *occupancy, const struct demand *demand,
                                struct node_list list, holding_list *holdings)
{
    struct room_amounts amounts = amounts_of(demand, demand->pieces, list.named);
    for (size_t index = 0; index < list.count; index++) {
        uint32_t unit = unit_of_node(occupancy, list.nodes[index]);
        array_push(holdings, (struct holding){.unit = unit, .amounts = amounts});
    }
}

// The job did run, so what finds no room still goes to the first unit that suits it.
static void hold_any_units(const struct node_occupancy *occupancy, const struct demand *demand,
                           holding_list *holdings)
{
    int64_t left = demand->pieces;
    uint32_t first_suitable = NO_INDEX;
    for (uint32_t index = 0; index < occupancy->units.count && left > 0; index++) {
        const struct unit *unit = &occupancy->units.items[index];
        if (first_suitable == NO_INDEX && demand->pools[unit->pool] && unit->nodes > 0)
            first_suitable = index;

        int64_t pieces = min_i64(slots_in(demand, unit), left);
        if (pieces > 0)
            array_push(holdings,
                       (struct holding){.unit = index, .amounts = amounts_of(demand, pieces, 1)});
        left -= pieces;
    }

    if (left > 0 && first_suitable != NO_INDEX)
        array_push(holdings, (struct holding){.unit = first_suitable,
                                              .amounts = amounts_of(demand, left, 1)});
}

static void start_job(struct occupancy *base, uint32_t job, int64_t now)
{
    struct node_occupancy *occupancy = (struct node_occupancy *)base;
    const struct demand *demand = queue_of(occupancy, job)->demand;
    holding_list *holdings = &occupancy->holdings[job];
    if (occupancy->job_nodes.by_job && occupancy->job_nodes.by_job[job].count > 0)
        hold_recorded_nodes(occupancy, demand, occupancy->job_nodes.by_job[job], holdings);
    else
        hold_any_units(occupancy, demand, holdings);

    for (size_t index = 0; index < holdings->count; index++)
        change_unit(occupancy, holdings->items[index], -1, now);
}

static void end_job(struct occupancy *base, uint32_t job, int64_t now)
{
    struct node_occupancy *occupancy = (struct node_occupancy *)base;
    holding_list *holdings = &occupancy->holdings[job];
    for (size_t index = 0; index < holdings->count; index++)
        change_unit(occupancy, holdings->items[index], 1, now);
    array_free(holdings);
    *holdings = (holding_list){0};
}

static void set_node(struct occupancy *base, uint32_t node, bool is_up, int64_t now)
{
    struct node_occupancy *occupancy = (struct node_occupancy *)base;
    struct holding whole = {.unit = unit_of_node(occupancy, node),
                            .amounts = room_of_node(cluster_pool_of(occupancy->cluster, node))};
    if (isinf(whole.amounts.of[ROOM_MEMORY]))
        whole.amounts.of[ROOM_MEMORY] = 0;
    change_unit(occupancy, whole, is_up ? 1 : -1, now);
}

static void destroy(struct occupancy *base)
{
    struct node_occupancy *occupancy = (struct node_occupancy *)base;
    for (size_t job = 0; job < occupancy->workload->jobs.count; job++)
        array_free(&occupancy->holdings[job]);
    free(occupancy->holdings);
    free(occupancy->queues);
    array_free(&occupancy->nonempty_queues);
    array_free(&occupancy->units);
    job_nodes_free(&occupancy->job_nodes);
    demand_table_free(&occupancy->demands);
    free(occupancy);
}

static bool knows_most_nodes(const struct node_occupancy *occupancy)
{
    if (!occupancy->job_nodes.by_job)
        return false;

    size_t started = 0;
    size_t known = 0;
    for (size_t job = 0; job < occupancy->workload->jobs.count; job++) {
        if (occupancy->workload->jobs.items[job].recorded_wait == NEVER)
            continue;
        started++;
        if (occupancy->job_nodes.by_job[job].count > 0)
            known++;
    }
    return 2 * known > started;
}

static void add_units(struct node_occupancy *occupancy)
{
    const struct cluster *cluster = occupancy->cluster;
    size_t count = occupancy->is_by_node ? cluster->nodes.count : cluster->pools.count;
    for (uint32_t index = 0; index < count; index++) {
        uint32_t pool = occupancy->is_by_node ? cluster->nodes.items[index].pool : index;
        array_push(&occupancy->units, (struct unit){.pool = pool});
    }

    for (uint32_t node = 0; node < cluster->nodes.count; node++) {
        struct unit *unit = &occupancy->units.items[unit_of_node(occupancy, node)];
        struct room_amounts amounts = room_of_node(cluster_pool_of(cluster, node));
        for (size_t resource = 0; resource < ROOM_RESOURCES; resource++)
            unit->spare.of[resource] += amounts.of[resource];
        unit->nodes++;
    }
}

struct occupancy *node_occupancy_create(const struct cluster *cluster,
                                        const struct workload *workload, bool *is_by_node)
{
    struct node_occupancy *occupancy = memory_zeroed(1, sizeof *occupancy);
    *occupancy = (struct node_occupancy){
        .base = {.begin_wait = begin_wait,
                 .end_wait = end_wait,
                 .start_job = start_job,
                 .end_job = end_job,
                 .set_node = set_node,
                 .destroy = destroy},
        .cluster = cluster,
        .workload = workload,
        .holdings = memory_zeroed(workload->jobs.count, sizeof *occupancy->holdings),
    };
    demand_table_find(&occupancy->demands, cluster, workload);
    job_nodes_find(&occupancy->job_nodes, cluster, workload);
    occupancy->is_by_node = knows_most_nodes(occupancy);
    add_units(occupancy);

    size_t demand_count = intern_count(&occupancy->demands.items);
    occupancy->queues = memory_zeroed(demand_count, sizeof *occupancy->queues);
    for (size_t index = 0; index < demand_count; index++)
        occupancy->queues[index].demand = intern_at(&occupancy->demands.items, index);

    *is_by_node = occupancy->is_by_node;
    return &occupancy->base;
}
