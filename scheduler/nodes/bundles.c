#include "scheduler/nodes/bundles.h"

static double part_left(int64_t free, int64_t asked)
{
    if (asked == 0)
        return 0;
    return (double)(free - asked) / (double)free;
}

double bundle_score(const struct node_avail *avail, const struct shape *shape)
{
    double score = part_left(avail->cpus, shape->cpus) + part_left(avail->memory, shape->memory);
    if (shape->gpus)
        score += part_left(avail_free_gpus(avail), shape->gpus);

    if (shape->resources) {
        for (size_t index = 0; index < avail->resource_count; index++)
            score += part_left(avail->resources[index], shape->resources[index]);
    }
    return score;
}

// Counts all bundles as not yet placed.
static void begin_placing(struct bundle_placer *placer, const struct shape *shape)
{
    size_t bundles = 0;
    size_t devices = 0;
    placer->unplaced.count = 0;
    for (const struct shape *group = shape; group; group = group->next_group) {
        int64_t devices_each = min_i64(shape_devices_per_task(group), CLUSTER_MAX_GPUS_PER_NODE);
        array_push(&placer->unplaced, group->tasks);
        bundles += (size_t)group->tasks;
        devices += (size_t)(group->tasks * (devices_each + CLUSTER_MAX_SOCKETS));
    }

    allocation_begin(placer->placed, bundles, devices);
}

static bool is_on_rack(const struct bundle_placer *placer, uint32_t rack)
{
    for (size_t index = 0; index < placer->racks.count; index++) {
        if (placer->racks.items[index] == rack)
            return true;
    }
    return false;
}

static bool switches_allow(const struct bundle_placer *placer, uint32_t node)
{
    const struct network *network = placer->network;
    if (!network)
        return true;
    if (network_tree_of(network, node) != network->switches[placer->racks.items[0]].tree)
        return false;

    bool may_add_rack = placer->racks.count != (size_t)placer->max_racks;
    return may_add_rack || is_on_rack(placer, network->rack_of[node]);
}

static void note_rack(struct bundle_placer *placer, uint32_t node)
{
    if (placer->network && !is_on_rack(placer, placer->network->rack_of[node]))
        array_push(&placer->racks, placer->network->rack_of[node]);
}

// The node with the best score among those that have a slot; NO_INDEX if none has.
static uint32_t best_node(const struct bundle_placer *placer, const struct shape *group,
                          bool must_be_unused)
{
    uint32_t best = NO_INDEX;
    double best_score = -1;
    const struct avail_view *view = &placer->overlay.view;
    for (uint32_t node = view_first(view); node < view->count; node = view_next(view, node)) {
        const struct node_avail *avail = view_node(view, node);
        if (!switches_allow(placer, node) || avail_slots(avail, group) <= 0)
            continue;
        if (must_be_unused && overlay_is_edited(&placer->overlay, node))
            continue;

        double score = bundle_score(avail, group);
        if (score > best_score) {
            best = node;
            best_score = score;
        }
    }
    return best;
}

// Puts as many of the group's bundles on the node as fit, up to `max_bundles`.
static void put_bundles(struct bundle_placer *placer, const struct shape *group, uint32_t node,
                        int64_t max_bundles)
{
    struct node_avail *avail = overlay_edit(&placer->overlay, node);
    int64_t bundles = min_i64(avail_slots(avail, group), max_bundles);
    if (bundles <= 0)
        return;

    const struct node_alloc *alloc = allocation_add(placer->placed, group, bundles, avail, avail);
    avail_take(avail, alloc);
    placer->unplaced.items[group->part] -= bundles;
}

// Puts on the node all that fits of this group and of the later ones. Returns whether none is left.
static bool fill_node(struct bundle_placer *placer, const struct shape *first, uint32_t node)
{
    bool are_all_placed = true;
    for (const struct shape *group = first; group; group = group->next_group) {
        put_bundles(placer, group, node, placer->unplaced.items[group->part]);
        if (placer->unplaced.items[group->part] > 0)
            are_all_placed = false;
    }
    return are_all_placed;
}

// STRICT_PACK: the bundles are scored as one, and all go on a single node.
static bool place_on_one_node(struct bundle_placer *placer, const struct shape *shape,
                              const struct avail_view *view)
{
    overlay_begin(&placer->overlay, view);
    uint32_t best = NO_INDEX;
    double best_score = -1;
    for (uint32_t node = view_first(view); node < view->count; node = view_next(view, node)) {
        const struct node_avail *avail = view_node(view, node);
        if (avail->cpus < shape->min_total.cpus || avail_slots(avail, shape) == 0)
            continue;

        double score = part_left(avail->cpus, shape->min_total.cpus) +
                       part_left(avail_free_gpus(avail), shape->min_total.gpus);
        begin_placing(placer, shape);
        if (score > best_score && fill_node(placer, shape, node)) {
            best = node;
            best_score = score;
        }
    }

    // The trials have left bundles on other nodes.
    overlay_begin(&placer->overlay, view);
    begin_placing(placer, shape);
    return best != NO_INDEX && fill_node(placer, shape, best);
}

// Places at least one more bundle of the group, if any node has a slot that the strategy allows.
static bool place_next_bundle(struct bundle_placer *placer, const struct shape *group,
                              enum strategy strategy)
{
    bool packs = strategy == STRATEGY_PACK;
    uint32_t node = best_node(placer, group, !packs);

    // Unlike STRICT_SPREAD, SPREAD uses a node twice if it has to.
    if (node == NO_INDEX && strategy == STRATEGY_SPREAD)
        node = best_node(placer, group, false);
    if (node == NO_INDEX)
        return false;

    note_rack(placer, node);
    if (packs)
        fill_node(placer, group, node);
    else
        put_bundles(placer, group, node, 1);
    return true;
}

static bool place_one_by_one(struct bundle_placer *placer, const struct shape *shape,
                             const struct avail_view *view)
{
    overlay_begin(&placer->overlay, view);
    begin_placing(placer, shape);
    for (const struct shape *group = shape; group; group = group->next_group) {
        while (placer->unplaced.items[group->part] > 0) {
            if (!place_next_bundle(placer, group, shape->strategy))
                return false;
        }
    }
    return true;
}

static bool place_on_network(struct bundle_placer *placer, const struct shape *shape,
                             const struct avail_view *view)
{
    placer->max_racks = shape_layout(shape)->max_switches;
    for (uint32_t start = 0; start < shape->network->switch_count; start++) {
        const struct switch_place *place = &shape->network->switches[start];
        bool is_start = placer->max_racks > 0 ? place->height == 0 : place->tree == start;
        if (!is_start)
            continue;

        placer->racks.count = 0;
        array_push(&placer->racks, start);
        if (place_one_by_one(placer, shape, view))
            return true;
    }
    return false;
}

bool bundles_place(struct bundle_placer *placer, const struct shape *shape,
                   const struct avail_view *view, struct allocation *placed)
{
    placer->placed = placed;
    placer->network = shape->network;
    if (shape->strategy == STRATEGY_STRICT_PACK)
        return place_on_one_node(placer, shape, view);
    if (shape->network)
        return place_on_network(placer, shape, view);
    return place_one_by_one(placer, shape, view);
}

void bundle_placer_free(struct bundle_placer *placer)
{
    overlay_free(&placer->overlay);
    array_free(&placer->unplaced);
    array_free(&placer->racks);
}
