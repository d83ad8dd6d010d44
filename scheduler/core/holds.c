// Sets aside the jobs that must not block others: those over a quota, and those that need a node
// that is down.
#include "scheduler/core/state.h"

// The rooms share their pool's lists, so they are only to be read.
static struct avail_view blank_view(struct scheduler *scheduler)
{
    struct avail_view view = {
        .cpus = INT64_MAX, .gpus = INT64_MAX, .count = scheduler->nodes.count};
    struct node_avail *rooms = arena_zeroed(&scheduler->arena, view.count, sizeof *rooms);
    for (uint32_t node = 0; node < view.count; node++) {
        rooms[node] = scheduler->empty_rooms[scheduler->nodes.rooms[node].pool];
        rooms[node].node = node;
    }
    view.rooms = rooms;
    return view;
}

const struct avail_view *scheduler_blank(struct scheduler *scheduler)
{
    if (!scheduler->blank.rooms)
        scheduler->blank = blank_view(scheduler);
    return &scheduler->blank;
}

void scheduler_note_down(struct scheduler *scheduler, uint32_t node, bool is_down)
{
    nodes_set_down(&scheduler->nodes, &scheduler_blank(scheduler)->rooms[node], is_down);
    for (size_t index = 0; index < scheduler->down.count; index++)
        if (scheduler->down.items[index] == node)
            scheduler->down.items[index] = scheduler->down.items[--scheduler->down.count];
    if (is_down)
        array_push(&scheduler->down, node);
    scheduler->down_changes++;
    scheduler->is_changeable = true;
}

static bool fits_up_nodes(struct scheduler *scheduler, struct shape *shape)
{
    if (scheduler->down.count == 0)
        return true;
    if (shape->memo.up_as_of != scheduler->down_changes) {
        overlay_begin(&scheduler->overlay, scheduler_blank(scheduler));
        for (size_t index = 0; index < scheduler->down.count; index++) {
            uint32_t node = scheduler->down.items[index];
            overlay_show(&scheduler->overlay, node, &scheduler->nodes.rooms[node]);
        }
        shape->memo.fits_up_nodes =
            fitter_scan(&scheduler->fitter, shape, &scheduler->overlay.view);
        shape->memo.up_as_of = scheduler->down_changes;
    }
    return shape->memo.fits_up_nodes;
}

static void review_lane(struct scheduler *scheduler, uint32_t number)
{
    const struct order *order = scheduler->rules.order;
    struct class_queue *lane = &scheduler->queue.lanes.items[number];
    bool is_held = !accounts_allow(&scheduler->accounts, &lane->shape->attrs) ||
                   !fits_up_nodes(scheduler, lane->shape->job_class->lightest);
    if (order->ceiling)
        lane->ceiling = order->ceiling(scheduler, lane->shape);
    if (order->moves || order->prepare)
        queue_revise(&scheduler->queue, number, order->bias(scheduler, lane->shape), is_held);
    else if (is_held != lane->is_held)
        queue_revise(&scheduler->queue, number, lane->bias, is_held);
}

void scheduler_review(struct scheduler *scheduler)
{
    // Backwards, for a lane that changes lists is replaced by the last.
    const struct queue *queue = &scheduler->queue;
    size_t held = queue->held.count;
    for (size_t index = queue->busy.count; index-- > 0;)
        review_lane(scheduler, queue->busy.items[index].lane);
    while (held-- > 0)
        review_lane(scheduler, queue->held.items[held].lane);
}
