// The room meter of any cluster. It keeps what is free in each unit: a node, if the trace names the
// nodes of its jobs, and else a whole pool. A job's totals are spread evenly over its nodes. A job
// without any takes the first units that have room.
//
// Waiting jobs with the same need share a watch, which counts the slots that they have. It counts
// only as many of the first units as it takes to have room, so a job that waits on an idle cluster
// costs no pass over all nodes. Each change of a unit costs one step for each watch in use.
#include "sim/results/recorded_meter.h"

#include <math.h>

#include "base/util/memory.h"
#include "sim/results/recorded_needs.h"
#include "sim/results/recorded_nodes.h"

struct unit {
    struct room_amounts spare; // below 0 where the log has more in use than there is
    uint32_t pool;
    uint32_t nodes;
};

struct watch {
    const struct need *need;
    size_t waiting; // jobs
    size_t place;   // in the meter's `watching`, while some wait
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

struct node_meter {
    struct room_meter meter;
    const struct cluster *cluster;
    const struct workload *workload;
    struct needs needs;
    struct job_nodes job_nodes;
    bool is_by_node;

    ARRAY(struct unit) units;
    struct watch *watches; // by need
    ARRAY(struct watch *) watching;
    holding_list *holdings; // by job
};

static int64_t slots_in(const struct need *need, const struct unit *unit)
{
    if (!need->pools[unit->pool])
        return 0;
    return need_slots(need, &unit->spare, unit->nodes);
}

static int64_t read_clock(const struct watch *watch, int64_t now)
{
    if (watch->room_since == NEVER)
        return watch->clock;
    return watch->clock + now - watch->room_since;
}

// Counts further units if the slots so far are too few, and starts or stops the clock.
static void update_watch(const struct node_meter *meter, struct watch *watch, int64_t now)
{
    while (watch->slots < watch->need->pieces && watch->counted < meter->units.count) {
        watch->slots += slots_in(watch->need, &meter->units.items[watch->counted]);
        watch->counted++;
    }

    watch->clock = read_clock(watch, now);
    watch->room_since = watch->slots >= watch->need->pieces ? now : NEVER;
}

// `sign` is 1 to free the holding, and -1 to take it.
static void change_unit(struct node_meter *meter, struct holding holding, double sign, int64_t now)
{
    struct unit *unit = &meter->units.items[holding.unit];
    struct unit before = *unit;
    for (size_t resource = 0; resource < ROOM_RESOURCES; resource++)
        unit->spare.of[resource] += sign * holding.amounts.of[resource];

    for (size_t index = 0; index < meter->watching.count; index++) {
        struct watch *watch = meter->watching.items[index];
        if (holding.unit >= watch->counted)
            continue;

        int64_t gained = slots_in(watch->need, unit) - slots_in(watch->need, &before);
        watch->slots += gained;
        if (gained != 0)
            update_watch(meter, watch, now);
    }
}

static struct watch *watch_of(const struct node_meter *meter, uint32_t job)
{
    return &meter->watches[meter->needs.by_request[meter->workload->jobs.items[job].request]];
}

static int64_t begin_wait(struct room_meter *base, uint32_t job, int64_t now)
{
    struct node_meter *meter = (struct node_meter *)base;
    struct watch *watch = watch_of(meter, job);
    if (watch->waiting == 0) {
        *watch = (struct watch){
            .need = watch->need, .place = meter->watching.count, .room_since = NEVER};
        array_push(&meter->watching, watch);
        update_watch(meter, watch, now);
    }
    watch->waiting++;
    return read_clock(watch, now);
}

static int64_t end_wait(struct room_meter *base, uint32_t job, int64_t now)
{
    struct node_meter *meter = (struct node_meter *)base;
    struct watch *watch = watch_of(meter, job);
    watch->waiting--;
    if (watch->waiting == 0) {
        struct watch *last = array_pop(&meter->watching);
        last->place = watch->place;
        meter->watching.items[last->place] = last;
    }
    return read_clock(watch, now);
}

// What `pieces` of the need take, if they are spread over so many nodes.
static struct room_amounts amounts_of(const struct need *need, int64_t pieces, size_t nodes)
{
    struct room_amounts amounts = need->piece;
    for (size_t resource = 0; resource < ROOM_RESOURCES; resource++)
        amounts.of[resource] = floor(amounts.of[resource] * (double)pieces / (double)nodes);
    return amounts;
}

static uint32_t unit_of_node(const struct node_meter *meter, uint32_t node)
{
    return meter->is_by_node ? node : meter->cluster->nodes.items[node].pool;
}

static void hold_recorded_nodes(const struct node_meter *meter, const struct need *need,
                                struct node_list list, holding_list *holdings)
{
    struct room_amounts amounts = amounts_of(need, need->pieces, list.named);
    for (size_t index = 0; index < list.count; index++) {
        uint32_t unit = unit_of_node(meter, list.nodes[index]);
        array_push(holdings, (struct holding){.unit = unit, .amounts = amounts});
    }
}

// The job did run, so what finds no room still goes to the first unit that suits it.
static void hold_any_units(const struct node_meter *meter, const struct need *need,
                           holding_list *holdings)
{
    int64_t left = need->pieces;
    uint32_t first_suitable = NO_INDEX;
    for (uint32_t index = 0; index < meter->units.count && left > 0; index++) {
        const struct unit *unit = &meter->units.items[index];
        if (first_suitable == NO_INDEX && need->pools[unit->pool] && unit->nodes > 0)
            first_suitable = index;

        int64_t pieces = min_i64(slots_in(need, unit), left);
        if (pieces > 0)
            array_push(holdings,
                       (struct holding){.unit = index, .amounts = amounts_of(need, pieces, 1)});
        left -= pieces;
    }

    if (left > 0 && first_suitable != NO_INDEX)
        array_push(holdings,
                   (struct holding){.unit = first_suitable, .amounts = amounts_of(need, left, 1)});
}

static void start_job(struct room_meter *base, uint32_t job, int64_t now)
{
    struct node_meter *meter = (struct node_meter *)base;
    const struct need *need = watch_of(meter, job)->need;
    holding_list *holdings = &meter->holdings[job];
    if (meter->job_nodes.by_job && meter->job_nodes.by_job[job].count > 0)
        hold_recorded_nodes(meter, need, meter->job_nodes.by_job[job], holdings);
    else
        hold_any_units(meter, need, holdings);

    for (size_t index = 0; index < holdings->count; index++)
        change_unit(meter, holdings->items[index], -1, now);
}

static void end_job(struct room_meter *base, uint32_t job, int64_t now)
{
    struct node_meter *meter = (struct node_meter *)base;
    holding_list *holdings = &meter->holdings[job];
    for (size_t index = 0; index < holdings->count; index++)
        change_unit(meter, holdings->items[index], 1, now);
    array_free(holdings);
    *holdings = (holding_list){0};
}

static void set_node(struct room_meter *base, uint32_t node, bool is_up, int64_t now)
{
    struct node_meter *meter = (struct node_meter *)base;
    struct holding whole = {.unit = unit_of_node(meter, node),
                            .amounts = room_of_node(cluster_pool_of(meter->cluster, node))};
    if (isinf(whole.amounts.of[ROOM_MEMORY]))
        whole.amounts.of[ROOM_MEMORY] = 0;
    change_unit(meter, whole, is_up ? 1 : -1, now);
}

static void destroy(struct room_meter *base)
{
    struct node_meter *meter = (struct node_meter *)base;
    for (size_t job = 0; job < meter->workload->jobs.count; job++)
        array_free(&meter->holdings[job]);
    free(meter->holdings);
    free(meter->watches);
    array_free(&meter->watching);
    array_free(&meter->units);
    job_nodes_free(&meter->job_nodes);
    needs_free(&meter->needs);
    free(meter);
}

static bool knows_most_nodes(const struct node_meter *meter)
{
    if (!meter->job_nodes.by_job)
        return false;

    size_t started = 0;
    size_t known = 0;
    for (size_t job = 0; job < meter->workload->jobs.count; job++) {
        if (meter->workload->jobs.items[job].recorded_wait == NEVER)
            continue;
        started++;
        if (meter->job_nodes.by_job[job].count > 0)
            known++;
    }
    return 2 * known > started;
}

static void add_units(struct node_meter *meter)
{
    const struct cluster *cluster = meter->cluster;
    size_t count = meter->is_by_node ? cluster->nodes.count : cluster->pools.count;
    for (uint32_t index = 0; index < count; index++) {
        uint32_t pool = meter->is_by_node ? cluster->nodes.items[index].pool : index;
        array_push(&meter->units, (struct unit){.pool = pool});
    }

    for (uint32_t node = 0; node < cluster->nodes.count; node++) {
        struct unit *unit = &meter->units.items[unit_of_node(meter, node)];
        struct room_amounts amounts = room_of_node(cluster_pool_of(cluster, node));
        for (size_t resource = 0; resource < ROOM_RESOURCES; resource++)
            unit->spare.of[resource] += amounts.of[resource];
        unit->nodes++;
    }
}

struct room_meter *node_meter_create(const struct cluster *cluster, const struct workload *workload,
                                     bool *is_by_node)
{
    struct node_meter *meter = memory_zeroed(1, sizeof *meter);
    *meter = (struct node_meter){
        .meter = {.begin_wait = begin_wait,
                  .end_wait = end_wait,
                  .start_job = start_job,
                  .end_job = end_job,
                  .set_node = set_node,
                  .destroy = destroy},
        .cluster = cluster,
        .workload = workload,
        .holdings = memory_zeroed(workload->jobs.count, sizeof *meter->holdings),
    };
    needs_find(&meter->needs, cluster, workload);
    job_nodes_find(&meter->job_nodes, cluster, workload);
    meter->is_by_node = knows_most_nodes(meter);
    add_units(meter);

    size_t need_count = intern_count(&meter->needs.items);
    meter->watches = memory_zeroed(need_count, sizeof *meter->watches);
    for (size_t index = 0; index < need_count; index++)
        meter->watches[index].need = intern_at(&meter->needs.items, index);

    *is_by_node = meter->is_by_node;
    return &meter->meter;
}
