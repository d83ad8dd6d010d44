#include "scheduler/core/closed_nodes.h"

#include "base/util/sort.h"

// How many more nodes of the pools that scale may be up; INT64_MAX if they have no common maximum.
static int64_t room_under_maximum(const struct scheduler *scheduler)
{
    const struct cluster *cluster = scheduler->catalog.cluster;
    if (cluster->max_scaled_nodes == 0)
        return INT64_MAX;

    int64_t up = -(int64_t)scheduler->nodes.absent_count;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        if (cluster->pools.items[index].autoscale.is_on)
            up += cluster->pools.items[index].nodes;
    }
    return max_i64(cluster->max_scaled_nodes - up, 0);
}

struct opened_node {
    uint32_t node;
    int64_t slots;
};

static int most_slots_first(const void *first, const void *second)
{
    const struct opened_node *a = first;
    const struct opened_node *b = second;
    if (a->slots != b->slots)
        return compare_i64(b->slots, a->slots);
    return compare_i64(a->node, b->node);
}

// Shows at most so many absent nodes as if they had booted: those that hold most of the shape's
// tasks. Nodes cannot be ranked so for a shape of several parts, which gets all of them or none.
static void open_absent_nodes(struct scheduler *scheduler, const struct shape *shape, int64_t most)
{
    const struct nodes *nodes = &scheduler->nodes;
    const struct avail_view *view = &nodes->free;
    overlay_begin(&scheduler->overlay, view);
    if (nodes->absent_count == 0 || most == 0)
        return;

    bool must_choose = most < nodes->absent_count && !shape_next_part(shape);
    ARRAY(struct opened_node) opened = {0};
    for (uint32_t node = view_first(view); node < view->count; node = view_next(view, node)) {
        if (!nodes_is_expected(nodes, node))
            continue;

        struct node_avail *avail = overlay_edit(&scheduler->overlay, node);
        avail->is_closed = false;
        if (must_choose)
            array_push(&opened, (struct opened_node){node, .slots = avail_slots(avail, shape)});
    }

    array_sort(&opened, most_slots_first);
    for (size_t rank = (size_t)most; rank < opened.count; rank++)
        overlay_edit(&scheduler->overlay, opened.items[rank].node)->is_closed = true;
    array_free(&opened);
}

static bool fits_with_absent_nodes(struct scheduler *scheduler, const struct shape *shape,
                                   int64_t most)
{
    if (scheduler->nodes.absent_count == 0)
        return false;

    open_absent_nodes(scheduler, shape, most);
    return fit_scan(&scheduler->fitter, shape, &scheduler->overlay.view);
}

bool closed_nodes_fit_after_boots(struct scheduler *scheduler, const struct shape *shape)
{
    return fits_with_absent_nodes(scheduler, shape, room_under_maximum(scheduler));
}

bool closed_nodes_fit_after_repairs(struct scheduler *scheduler, const struct shape *shape)
{
    const struct nodes *nodes = &scheduler->nodes;
    if (nodes->not_up.count == 0)
        return false;

    open_absent_nodes(scheduler, shape, room_under_maximum(scheduler));
    for (size_t index = 0; index < nodes->not_up.count; index++)
        overlay_edit(&scheduler->overlay, nodes->not_up.items[index])->is_closed = false;
    return fit_scan(&scheduler->fitter, shape, &scheduler->overlay.view);
}

bool closed_nodes_exceed_maximum(struct scheduler *scheduler, const struct shape *shape)
{
    return scheduler->catalog.cluster->max_scaled_nodes > 0 &&
           !closed_nodes_fit_after_boots(scheduler, shape) &&
           fits_with_absent_nodes(scheduler, shape, INT64_MAX);
}
