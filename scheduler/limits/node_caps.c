#include "scheduler/limits/node_caps.h"

#include "base/util/memory.h"
#include "scheduler/limits/whole_nodes.h"

static uint32_t checks_to_look_at(struct node_caps caps)
{
    const struct shape_limits *limits = caps.part->limits;
    if (!limits || !limits->depends_on_place)
        return 0;
    return limits->count;
}

// A limit on a count of nodes is left to node_limits.h, as nodes may be counted already.
static bool caps_nodes(const struct limit_check *check)
{
    return check->decides && check->per_node > 0 && !limit_counts_nodes(check->limit);
}

static int64_t nodes_within(struct node_caps caps, const struct limit_check *check, int64_t each)
{
    int64_t room = limits_room(caps.table, check, caps.part, caps.now);
    return max_i64(room - check->of_tasks, 0) / each;
}

const struct limit_check *node_caps_binding(struct node_caps caps)
{
    for (uint32_t index = 0; index < checks_to_look_at(caps); index++) {
        const struct limit_check *check = &caps.part->limits->checks[index];
        if (caps_nodes(check) &&
            nodes_within(caps, check, check->per_node) < shape_most_nodes(caps.part))
            return check;
    }
    return NULL;
}

// With `pool` NULL, that of the pool with the largest nodes.
static int64_t cap_of_pool(struct node_caps caps, const struct pool *pool)
{
    int64_t cap = shape_most_nodes(caps.part);
    for (uint32_t index = 0; index < checks_to_look_at(caps); index++) {
        const struct limit_check *check = &caps.part->limits->checks[index];
        if (!caps_nodes(check))
            continue;

        int64_t each = check->per_node;
        if (pool && check->takes_whole_nodes)
            each = whole_nodes_each(caps.part, pool, check->limit->tres);
        if (each < 0)
            return 0;
        if (each > 0)
            cap = min_i64(cap, nodes_within(caps, check, each));
    }
    return cap;
}

int64_t node_caps_next(struct node_caps caps, int64_t previous)
{
    const struct cluster *cluster = caps.table->cluster;
    int64_t next = 0;
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        int64_t cap = cap_of_pool(caps, &cluster->pools.items[pool]);
        if (cap > previous && cap >= caps.part->min_nodes && (next == 0 || cap < next))
            next = cap;
    }
    return next;
}

int64_t node_caps_lowest(struct node_caps caps)
{
    return cap_of_pool(caps, NULL);
}

void node_caps_close_pools(struct node_caps caps, int64_t cap, struct overlay *overlay)
{
    if (cap <= node_caps_lowest(caps))
        return;

    const struct cluster *cluster = caps.table->cluster;
    bool *is_too_large = memory_zeroed(cluster->pools.count, sizeof *is_too_large);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        is_too_large[pool] = cap_of_pool(caps, &cluster->pools.items[pool]) < cap;

    for (uint32_t node = view_first(&overlay->view); node < overlay->view.count;
         node = view_next(&overlay->view, node)) {
        if (is_too_large[cluster->nodes.items[node].pool])
            overlay_close(overlay, node);
    }
    free(is_too_large);
}
