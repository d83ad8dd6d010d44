// Brings the queue up to date during a pass. It moves each class to where the order rule now wants
// it. It also holds the classes that must not block others: those that are over a quota or a
// throttle, and those that could not run on the nodes that are up even if these were empty.
//
// It costs O(log classes) for each class that has jobs. Under a plain policy no class can ever move
// or be held, and it does nothing.
#include "base/util/memory.h"
#include "scheduler/core/state.h"

static bool scan_up_nodes(struct scheduler *scheduler, const struct shape *shape)
{
    struct nodes *nodes = &scheduler->nodes;
    overlay_begin(&scheduler->overlay, nodes_empty_view(nodes));
    for (size_t index = 0; index < nodes->not_up.count; index++) {
        uint32_t node = nodes->not_up.items[index];
        overlay_set(&scheduler->overlay, node, &nodes->avail[node]);
    }
    return fit_scan(&scheduler->fitter, shape, &scheduler->overlay.view);
}

static bool fits_up_nodes(struct scheduler *scheduler, struct shape *shape)
{
    const struct nodes *nodes = &scheduler->nodes;
    if (nodes->not_up.count == 0)
        return true;

    struct shape_cache *cache = &shape->cache;
    if (cache->fits_up_nodes_as_of != nodes->state_changes) {
        cache->fits_up_nodes = scan_up_nodes(scheduler, shape);
        cache->fits_up_nodes_as_of = nodes->state_changes;
    } else if (nodes->checks_caches) {
        bool fits = scan_up_nodes(scheduler, shape);
        INVARIANT(fits == cache->fits_up_nodes);
    }
    return cache->fits_up_nodes;
}

static void refresh_class(struct scheduler *scheduler, const struct order_context *context,
                          uint32_t number)
{
    const struct order_rule *order = scheduler->rules.order;
    const struct class_queue *class_queue = &scheduler->queue.classes.items[number];
    struct shape *shape = class_queue->shape;
    bool is_held = !scheduler_may_start(scheduler, shape) ||
                   !fits_up_nodes(scheduler, shape->job_class->smallest);
    if (!order->moves_classes && is_held == class_queue->is_held)
        return;

    int64_t bias = class_queue->bias;
    int64_t ceiling = class_queue->ceiling;
    if (order->moves_classes && order->bias)
        bias = order->bias(context, shape);
    if (order->moves_classes && order->ceiling)
        ceiling = order->ceiling(context, shape);
    queue_update_class(&scheduler->queue, number, bias, ceiling, is_held);
}

void pass_refresh_queue(struct pass *pass)
{
    struct scheduler *scheduler = pass->scheduler;
    if (!scheduler->queue_needs_refresh)
        return;

    // A class that changes lists is appended to the other, and replaced by the last of its own. So
    // going backwards, from the counts as they are now, meets each class once.
    const struct queue *queue = &scheduler->queue;
    struct order_context context = scheduler_order_context(scheduler);
    size_t held = queue->held.count;
    for (size_t count = queue->active.count; count > 0; count--)
        refresh_class(scheduler, &context, queue->active.items[count - 1].number);
    for (size_t count = held; count > 0; count--)
        refresh_class(scheduler, &context, queue->held.items[count - 1].number);
}
