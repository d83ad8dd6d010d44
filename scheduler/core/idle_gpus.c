#include "scheduler/core/idle_gpus.h"

#include "base/util/memory.h"

static void add_groups(struct idle_gpus *gpus, const struct pool *pool)
{
    if (pool->gpus == 0)
        return;

    int32_t kinds = pool->kinds ? pool->kind_count : 1;
    for (int32_t kind = 0; kind < kinds; kind++) {
        struct device_group group = {.pool = pool->number, .kind = (uint8_t)kind, .part = 1};
        if (pool->kinds)
            group.part = pool->kinds[kind].part;
        array_push(&gpus->groups, group);
    }
    gpus->most_kinds = (size_t)max_i64((int64_t)gpus->most_kinds, kinds);
}

void idle_gpus_init(struct idle_gpus *gpus, const struct scheduler *scheduler)
{
    const struct cluster *cluster = scheduler->catalog.cluster;
    *gpus = (struct idle_gpus){.nodes = &scheduler->nodes};
    gpus->first_groups = memory_zeroed(cluster->pools.count + 1, sizeof *gpus->first_groups);
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        add_groups(gpus, &cluster->pools.items[pool]);
        gpus->first_groups[pool + 1] = gpus->groups.count;
    }
    gpus->counts = memory_zeroed(cluster->nodes.count * gpus->most_kinds, sizeof *gpus->counts);
}

void idle_gpus_free(struct idle_gpus *gpus)
{
    array_free(&gpus->groups);
    free(gpus->first_groups);
    free(gpus->counts);
}

static struct device_count *count_of(const struct idle_gpus *gpus, uint32_t node, uint8_t kind)
{
    return &gpus->counts[node * gpus->most_kinds + kind];
}

static void recount_node(struct idle_gpus *gpus, uint32_t node)
{
    const struct node_avail *room = &gpus->nodes->rooms[node];
    bool is_down = room->cpus < 0;
    size_t end = gpus->first_groups[room->pool + 1];
    for (size_t index = gpus->first_groups[room->pool]; index < end; index++) {
        struct device_group *group = &gpus->groups.items[index];
        int64_t idle = 0;
        int64_t bookable = 0;
        for (int32_t device = 0; device < room->gpu_count; device++) {
            if (room->kind_of && room->kind_of[device] != group->kind)
                continue;
            int64_t booked = is_down ? 0 : room->bookable - room->shares[device];
            idle += max_i64(WHOLE - booked, 0);
            bookable += room->shares[device];
        }

        struct device_count *count = count_of(gpus, node, group->kind);
        group->idle += idle - count->idle;
        group->bookable += bookable - count->bookable;
        count->idle = idle;
        count->bookable = bookable;
    }
}

void idle_gpus_begin(struct idle_gpus *gpus)
{
    const struct nodes *nodes = gpus->nodes;
    if (nodes_can_catch_up(nodes, gpus->as_of)) {
        for (uint64_t position = gpus->as_of; position < nodes->changes; position++)
            if (nodes_is_last_change(nodes, position))
                recount_node(gpus, nodes_changed_at(nodes, position));
    } else {
        for (uint32_t node = 0; node < nodes->count; node++)
            recount_node(gpus, node);
    }
    gpus->as_of = nodes->changes;

    gpus->round++;
    gpus->unclaimed = 0;
    for (size_t index = 0; index < gpus->groups.count; index++) {
        struct device_group *group = &gpus->groups.items[index];
        group->unclaimed = group->idle;
        gpus->unclaimed += group->idle;
    }
}

// Takes up to `wanted` of the group's devices on the nodes that are marked in `named`.
static int64_t claim_on_nodes(struct idle_gpus *gpus, const struct device_group *group,
                              const uint8_t *named, int64_t wanted)
{
    int64_t taken = 0;
    for (uint32_t node = 0; node < gpus->nodes->count && taken < wanted; node++) {
        if (!named[node] || gpus->nodes->rooms[node].pool != group->pool)
            continue;

        struct device_count *count = count_of(gpus, node, group->kind);
        if (count->claimed_in != gpus->round) {
            count->claimed = 0;
            count->claimed_in = gpus->round;
        }
        int64_t amount = min_i64(count->idle - count->claimed, wanted - taken);
        count->claimed += amount;
        taken += amount;
    }
    return taken;
}

struct claim idle_gpus_claim(struct idle_gpus *gpus, struct usable_gpus usable, int64_t wanted)
{
    double claimed = 0;
    for (size_t index = 0; index < gpus->groups.count && wanted > 0; index++) {
        struct device_group *group = &gpus->groups.items[index];
        if (group->unclaimed == 0 || !device_group_is_usable(group, usable))
            continue;

        int64_t taken = min_i64(wanted, group->unclaimed);
        if (usable.nodes)
            taken = claim_on_nodes(gpus, group, usable.nodes, taken);
        group->unclaimed -= taken;
        gpus->unclaimed -= taken;
        wanted -= taken;
        claimed += (double)taken * group->part;
    }
    return (struct claim){.gpus = claimed, .is_whole = wanted == 0};
}

int64_t idle_gpus_bookable(const struct idle_gpus *gpus, struct usable_gpus usable)
{
    int64_t bookable = 0;
    for (size_t index = 0; index < gpus->groups.count; index++)
        if (device_group_is_usable(&gpus->groups.items[index], usable))
            bookable += gpus->groups.items[index].bookable;
    return bookable;
}
