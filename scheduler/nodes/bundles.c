#include "scheduler/nodes/bundles.h"

static double part_left(int64_t free, int64_t asked)
{
    return asked ? (double)(free - asked) / (double)free : 0;
}

double bundle_score(const struct node_avail *room, const struct shape *shape)
{
    double score = part_left(room->cpus, shape->cpus) + part_left(room->memory, shape->memory) +
                   (shape->gpus ? part_left(avail_free_gpus(room), shape->gpus) : 0);
    for (size_t index = 0; shape->resources && index < room->resource_count; index++)
        score += part_left(room->resources[index], shape->resources[index]);
    return score;
}

static bool is_used(const struct bundler *bundler, uint32_t node)
{
    return bundler->overlay.own[node] && bundler->overlay.seen[node] == bundler->overlay.own[node];
}

// NO_INDEX if none has room.
static uint32_t best_node(const struct bundler *bundler, const struct shape *group,
                          bool only_unused)
{
    uint32_t best = NO_INDEX;
    double highest = -1;
    for (uint32_t node = 0; node < bundler->overlay.view.count; node++) {
        const struct node_avail *room = view_room(&bundler->overlay.view, node);
        if (avail_slots(room, group) > 0 && !(only_unused && is_used(bundler, node)) &&
            bundle_score(room, group) > highest) {
            best = node;
            highest = bundle_score(room, group);
        }
    }
    return best;
}

static void put(struct bundler *bundler, const struct shape *group, uint32_t node,
                int64_t max_tasks)
{
    struct node_avail *room = overlay_room(&bundler->overlay, node);
    int64_t tasks = min_i64(avail_slots(room, group), max_tasks);
    if (tasks > 0)
        avail_take(room, allocation_add(&bundler->placed, group, tasks, room, room));
    bundler->left.items[group->part] -= tasks;
}

// Whether that was all of them.
static bool fill(struct bundler *bundler, const struct shape *shape, uint32_t node)
{
    bool is_done = true;
    for (const struct shape *group = shape; group; group = group->next) {
        put(bundler, group, node, bundler->left.items[group->part]);
        is_done &= bundler->left.items[group->part] == 0;
    }
    return is_done;
}

static void begin(struct bundler *bundler, const struct shape *shape)
{
    size_t bundles = 0;
    size_t shares = 0;
    bundler->left.count = 0;
    for (const struct shape *group = shape; group; group = group->next) {
        array_push(&bundler->left, group->tasks);
        bundles += (size_t)group->tasks;
        shares += (size_t)(group->tasks *
                           min_i64((group->gpus + WHOLE - 1) / WHOLE, CLUSTER_MAX_GPUS_PER_NODE));
    }
    allocation_begin(&bundler->placed, bundles, shares);
}

static bool place_on_one(struct bundler *bundler, const struct shape *shape,
                         const struct avail_view *view)
{
    uint32_t best = NO_INDEX;
    double highest = -1;
    for (uint32_t node = 0; node < view->count; node++) {
        const struct node_avail *room = view_room(view, node);
        if (room->cpus < shape->least.cpus || avail_slots(room, shape) == 0)
            continue;
        double score =
            part_left(room->cpus, shape->least.cpus) +
            (shape->least.gpus ? part_left(avail_free_gpus(room), shape->least.gpus) : 0);
        begin(bundler, shape);
        if (score > highest && fill(bundler, shape, node)) {
            best = node;
            highest = score;
        }
    }
    overlay_begin(&bundler->overlay, view);
    begin(bundler, shape);
    return best != NO_INDEX && fill(bundler, shape, best);
}

bool bundler_place(struct bundler *bundler, const struct shape *shape,
                   const struct avail_view *view)
{
    overlay_begin(&bundler->overlay, view);
    if (shape->strategy == STRATEGY_STRICT_PACK)
        return place_on_one(bundler, shape, view);
    begin(bundler, shape);
    bool packs = shape->strategy == STRATEGY_PACK;
    for (const struct shape *group = shape; group; group = group->next) {
        while (bundler->left.items[group->part] > 0) {
            uint32_t node = best_node(bundler, group, !packs);
            if (node == NO_INDEX && shape->strategy == STRATEGY_SPREAD)
                node = best_node(bundler, group, false);
            if (node == NO_INDEX)
                return false;
            if (packs)
                fill(bundler, group, node);
            else
                put(bundler, group, node, 1);
        }
    }
    return true;
}

void bundler_free(struct bundler *bundler)
{
    allocation_free(&bundler->placed);
    overlay_free(&bundler->overlay);
    array_free(&bundler->left);
}
