// Brings the queue up to date during a pass. It moves each class to where the order rule now wants
// it. It also holds the classes that must not block others: those that are over a quota, a throttle
// or a limit, and those that could not run on the nodes that are up even if these were empty.
//
// It looks only at the classes that may have changed, at O(log classes) each. Under a plain policy
// no class can ever move or be held, and it does nothing.
#include "base/util/memory.h"
#include "scheduler/core/state.h"

static bool scan_up_nodes(struct scheduler *scheduler, const struct shape *shape)
{
    struct nodes *nodes = &scheduler->nodes;
    overlay_begin(&scheduler->overlay, nodes_empty_view(nodes));
    scheduler->overlay.view.unlisted_until = nodes->unlisted_until;
    for (size_t index = 0; index < nodes->not_up.count; index++) {
        uint32_t node = nodes->not_up.items[index];
        overlay_set(&scheduler->overlay, node, &nodes->avail[node]);
    }
    return fit_scan(&scheduler->fitter, shape, &scheduler->overlay.view);
}

bool scheduler_fits_up_nodes(struct scheduler *scheduler, struct shape *shape)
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

static bool must_be_held(struct scheduler *scheduler, const struct class_queue *class_queue)
{
    struct shape *shape = class_queue->shape;

    // The jobs of accounts with nominal quotas have their turns by other rules: see cohort_state.h.
    return shape->charges || !scheduler_may_start(scheduler, shape) ||
           !scheduler_fits_up_nodes(scheduler, shape->job_class->smallest);
}

static void refresh_hold(struct scheduler *scheduler, uint32_t number)
{
    const struct class_queue *class_queue = &scheduler->queue.classes.items[number];
    if (class_queue->job_count == 0)
        return;

    bool is_held = must_be_held(scheduler, class_queue);
    if (is_held != class_queue->is_held)
        queue_update_class(&scheduler->queue, number, class_queue->bias, class_queue->ceiling,
                           is_held);
}

// Returns whether the class has moved.
static bool refresh_rank(struct scheduler *scheduler, uint32_t number)
{
    struct queue *queue = &scheduler->queue;
    const struct order_rule *order = scheduler->rules.order;
    const struct class_queue *class_queue = &queue->classes.items[number];
    if (!order->moves_classes || class_queue->job_count == 0)
        return false;

    struct order_context context = scheduler_order_context(scheduler);
    int64_t bias = class_queue->bias;
    int64_t ceiling = class_queue->ceiling;
    if (order->bias)
        bias = order->bias(&context, class_queue->shape);
    if (order->ceiling)
        ceiling = order->ceiling(&context, class_queue->shape);

    if (bias == class_queue->bias && ceiling == class_queue->ceiling)
        return false;
    queue_update_class(queue, number, bias, ceiling, class_queue->is_held);
    return true;
}

// Holds and releases change the queue's own lists, so the classes are gone through in a copy.
static const number_list *list_all_classes(struct queue *queue)
{
    number_list *list = &queue->refreshed.scratch;
    list->count = 0;
    for (size_t index = 0; index < queue->active.count; index++)
        array_push(list, queue->active.items[index].number);
    for (size_t index = 0; index < queue->held.count; index++)
        array_push(list, queue->held.items[index].number);
    return list;
}

// The classes whose jobs have changed since the last refresh.
static void refresh_changed_classes(struct scheduler *scheduler)
{
    struct queue *queue = &scheduler->queue;
    number_list *list = &queue->refreshed.scratch;
    list->count = 0;
    for (uint32_t number = NO_INDEX; queue_changed_since(queue, queue->refreshed.as_of, &number);)
        array_push(list, number);

    for (size_t index = 0; index < list->count; index++) {
        uint32_t number = list->items[index];
        refresh_rank(scheduler, number);
        refresh_hold(scheduler, number);

        struct class_queue *class_queue = &queue->classes.items[number];
        bool needs_watch =
            scheduler->policy.quota_count > 0 || class_queue->shape->attrs.max_running > 0;
        if (needs_watch && !class_queue->is_watched) {
            class_queue->is_watched = true;
            array_push(&queue->refreshed.watched, number);
        }
    }
}

static void refresh_watched_classes(struct scheduler *scheduler)
{
    number_list *watched = &scheduler->queue.refreshed.watched;
    size_t kept = 0;
    for (size_t index = 0; index < watched->count; index++) {
        uint32_t number = watched->items[index];
        refresh_hold(scheduler, number);

        struct class_queue *class_queue = &scheduler->queue.classes.items[number];
        class_queue->is_watched = class_queue->job_count > 0;
        if (class_queue->is_watched) {
            watched->items[kept] = number;
            kept++;
        }
    }
    watched->count = kept;
}

static void refresh_holds(struct scheduler *scheduler)
{
    struct queue_refresh *seen = &scheduler->queue.refreshed;
    seen->scratch.count = 0;
    if (seen->node_state_changes != scheduler->nodes.state_changes)
        list_all_classes(&scheduler->queue);
    seen->node_state_changes = scheduler->nodes.state_changes;

    if (scheduler->has_variants)
        scheduler_list_changed_holds(scheduler, &seen->scratch);
    for (size_t index = 0; index < seen->scratch.count; index++)
        refresh_hold(scheduler, seen->scratch.items[index]);

    refresh_watched_classes(scheduler);
}

static void refresh_ranks(struct scheduler *scheduler)
{
    const struct order_rule *order = scheduler->rules.order;
    if (!order->moves_classes)
        return;

    if (order->version) {
        struct order_context context = scheduler_order_context(scheduler);
        uint64_t version = order->version(&context);
        if (version == scheduler->queue.refreshed.order_version)
            return;
        scheduler->queue.refreshed.order_version = version;
    }

    const number_list *classes = list_all_classes(&scheduler->queue);
    for (size_t index = 0; index < classes->count; index++)
        refresh_rank(scheduler, classes->items[index]);
}

// A new floor moves the classes whose first job is beneath it.
static void follow_floor(struct queue *queue)
{
    bool may_move_some = queue->floor != queue->refreshed.floor && queue->floor > queue->lowest_key;
    queue->refreshed.floor = queue->floor;
    if (!may_move_some)
        return;

    queue->lowest_key = INT64_MAX;
    const number_list *classes = list_all_classes(queue);
    for (size_t index = 0; index < classes->count; index++) {
        const struct class_queue *class_queue = &queue->classes.items[classes->items[index]];
        int64_t key = queue->entries.items[class_queue->first].key;
        queue->lowest_key = min_i64(queue->lowest_key, key);
        if (key < queue->floor)
            queue_update_class(queue, classes->items[index], class_queue->bias,
                               class_queue->ceiling, class_queue->is_held);
    }
}

// No class that was passed over may have needed a look.
static void check_refreshed(struct scheduler *scheduler)
{
    const number_list *classes = list_all_classes(&scheduler->queue);
    for (size_t index = 0; index < classes->count; index++) {
        uint32_t number = classes->items[index];
        const struct class_queue *class_queue = &scheduler->queue.classes.items[number];
        bool is_held = must_be_held(scheduler, class_queue);
        bool has_moved = refresh_rank(scheduler, number);
        INVARIANT(is_held == class_queue->is_held && !has_moved);
    }
}

void pass_refresh_queue(struct pass *pass)
{
    struct scheduler *scheduler = pass->scheduler;
    if (!scheduler->queue_needs_refresh)
        return;

    if (scheduler->rules.order->is_own)
        own_rank_jobs(scheduler);
    refresh_changed_classes(scheduler);
    refresh_holds(scheduler);
    refresh_ranks(scheduler);
    follow_floor(&scheduler->queue);
    scheduler->queue.refreshed.as_of = scheduler->queue.log_end;

    if (scheduler->nodes.checks_caches)
        check_refreshed(scheduler);
}
