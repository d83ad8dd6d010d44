#include "scheduler/nodes/idle_gpus.h"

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
    gpus->max_kinds = (size_t)max_i64((int64_t)gpus->max_kinds, kinds);
}

void idle_gpus_init(struct idle_gpus *gpus, const struct nodes *nodes)
{
    const struct cluster *cluster = nodes->catalog->cluster;
    *gpus = (struct idle_gpus){.nodes = nodes};
    gpus->first_groups = memory_zeroed(cluster->pools.count + 1, sizeof *gpus->first_groups);
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        add_groups(gpus, &cluster->pools.items[pool]);
        gpus->first_groups[pool + 1] = gpus->groups.count;
    }
    gpus->counts = memory_zeroed(cluster->nodes.count * gpus->max_kinds, sizeof *gpus->counts);
}

void idle_gpus_free(struct idle_gpus *gpus)
{
    array_free(&gpus->groups);
    free(gpus->first_groups);
    free(gpus->counts);
}

static struct device_count *count_of(const struct idle_gpus *gpus, uint32_t node, uint8_t kind)
{
    return &gpus->counts[node * gpus->max_kinds + kind];
}

static struct device_count count_devices(const struct node_avail *avail, uint8_t kind)
{
    struct device_count count = {0};
    for (int32_t device = 0; device < avail->device_count; device++) {
        if (avail->spec->kind_of && avail->spec->kind_of[device] != kind)
            continue;

        int64_t booked = avail->bookable - avail->device_free[device];
        count.idle += max_i64(WHOLE - booked, 0);
        if (!avail->is_closed)
            count.bookable += avail->device_free[device];
    }
    return count;
}

// Returns whether any of the node's counts was out of date.
static bool recount_node(struct idle_gpus *gpus, uint32_t node)
{
    const struct node_avail *avail = &gpus->nodes->avail[node];
    bool has_changed = false;

    size_t end = gpus->first_groups[avail->pool + 1];
    for (size_t index = gpus->first_groups[avail->pool]; index < end; index++) {
        struct device_group *group = &gpus->groups.items[index];
        struct device_count *kept = count_of(gpus, node, group->kind);
        struct device_count now = {0};
        if (gpus->nodes->presences[node] == NODE_PRESENT)
            now = count_devices(avail, group->kind);
        if (now.idle == kept->idle && now.bookable == kept->bookable)
            continue;

        group->idle += now.idle - kept->idle;
        group->bookable += now.bookable - kept->bookable;
        *kept = now;
        has_changed = true;
    }
    return has_changed;
}

void idle_gpus_begin(struct idle_gpus *gpus)
{
    const struct nodes *nodes = gpus->nodes;
    struct node_changes changes = nodes_changed_since(nodes, gpus->as_of);
    for (uint32_t node; node_changes_next(&changes, &node);)
        recount_node(gpus, node);
    gpus->as_of = nodes->log_end;

    if (nodes->checks_caches) {
        for (uint32_t node = 0; node < nodes->count; node++) {
            bool was_stale = recount_node(gpus, node);
            INVARIANT(!was_stale);
        }
    }

    gpus->round++;
    gpus->unclaimed = 0;
    for (size_t index = 0; index < gpus->groups.count; index++) {
        struct device_group *group = &gpus->groups.items[index];
        group->unclaimed = group->idle;
        gpus->unclaimed += group->idle;
    }
}

// Takes up to `wanted` of the group's devices on the nodes that are marked in `allowed_nodes`.
static int64_t claim_on_nodes(struct idle_gpus *gpus, const struct device_group *group,
                              const uint8_t *allowed_nodes, int64_t wanted)
{
    int64_t taken = 0;
    for (uint32_t node = 0; node < gpus->nodes->count && taken < wanted; node++) {
        if (!allowed_nodes[node] || gpus->nodes->avail[node].pool != group->pool)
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

struct gpu_claim idle_gpus_claim(struct idle_gpus *gpus, struct usable_gpus usable, int64_t wanted)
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
    return (struct gpu_claim){.gpus = claimed, .is_whole = wanted == 0};
}

int64_t idle_gpus_bookable(const struct idle_gpus *gpus, struct usable_gpus usable)
{
    int64_t bookable = 0;
    for (size_t index = 0; index < gpus->groups.count; index++)
        if (device_group_is_usable(&gpus->groups.items[index], usable))
            bookable += gpus->groups.items[index].bookable;
    return bookable;
}
