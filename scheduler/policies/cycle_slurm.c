// Slurm's two schedulers. The main one is strict within each partition, and runs on the second
// after something has happened; backfill runs on a timer of its own.
#include <string.h>

#include "scheduler/core/state.h"

static const struct node_avail CLOSED = {.cpus = -1};

static int64_t rounded_up(int64_t time, int64_t step)
{
    return step == NEVER ? NEVER : (time + step - 1) / step * step;
}

// A blocked job keeps later ones off its partition, or off the nodes that it names.
// False if that leaves none.
static bool close_for(struct scheduler *scheduler, const struct shape *shape)
{
    const struct nodes *nodes = &scheduler->nodes;
    for (; shape; shape = shape->is_bundled ? NULL : shape->next) {
        const uint8_t *pools = shape->attrs.partition.pools;
        const uint8_t *hosts = shape->constraints && shape->constraints->names_hosts
                                   ? shape->constraints->suits_node
                                   : NULL;
        if (!hosts && (!pools || !memchr(pools, 0, scheduler->catalog.cluster->pools.count)))
            return false;
        for (uint32_t node = 0; node < nodes->count; node++)
            if (hosts ? hosts[node] : pools[nodes->rooms[node].pool])
                overlay_show(&scheduler->openings, node, &CLOSED);
    }
    return scheduler->openings.changed.count < nodes->count;
}

// Whether it got to the end of what can start.
static bool run_main(struct scheduler *scheduler, int64_t depth)
{
    struct queue *queue = &scheduler->queue;
    struct overlay *openings = &scheduler->openings;
    if (scheduler->rules.order->prepare)
        scheduler->rules.order->prepare(scheduler);
    scheduler_review(scheduler);
    overlay_begin(openings, &scheduler->nodes.free);
    queue_walk(queue, &scheduler->walk);
    for (uint32_t ticket; (ticket = queue_walk_next(&scheduler->walk)) != NO_INDEX;) {
        struct shape *shape = queue_shape_of(queue, ticket);
        if (!accounts_allow(&scheduler->accounts, &shape->attrs))
            continue;
        if (depth-- == 0 || !scheduler_may_start(scheduler))
            return false;
        if (shape_fits(&scheduler->fitter, shape, &openings->view)) {
            scheduler_start(scheduler, ticket, &openings->view);
            queue_walk_on(queue, &scheduler->walk, ticket);
        } else if (scheduler->policy.min_runtime != NEVER && openings->changed.count == 0 &&
                   scheduler_preempt(scheduler, ticket)) {
            scheduler_review(scheduler);
            overlay_begin(openings, &scheduler->nodes.free);
            queue_walk(queue, &scheduler->walk);
        } else if (heap_is_empty(&scheduler->walk) || !close_for(scheduler, shape)) {
            break;
        }
    }
    return true;
}

void cycle_slurm(struct scheduler *scheduler)
{
    const struct slurm_tuning *tuning = &scheduler->policy.slurm;
    struct slurm_timers *table = &scheduler->slurm_timers;
    struct decisions *decisions = &scheduler->decisions;
    int64_t now = scheduler->now;
    int64_t period = scheduler->rules.backfill->advance ? tuning->backfill_interval : NEVER;
    if (table->is_dirty) {
        table->main_at = min_i64(
            table->main_at, rounded_up(max_i64(now, table->last_main + tuning->delay), SECOND));
        table->backfill_at =
            min_i64(table->backfill_at, rounded_up(max_i64(now, table->last_backfill + 1), period));
        table->is_dirty = false;
    }
    if (now >= table->main_at) {
        int64_t next_full = rounded_up(now + 1, tuning->interval);
        bool is_full = now > 0 && now % tuning->interval == 0;
        bool is_done = run_main(scheduler, is_full ? INT64_MAX : tuning->queue_depth);
        table->last_main = now;
        table->main_at = is_done ? NEVER : scheduler_may_start(scheduler) ? next_full : now + 1;
        scheduler->blocked_head = NULL;
        queue_settle(&scheduler->queue);
    }
    if (now >= table->backfill_at && scheduler_may_start(scheduler)) {
        size_t starts = decisions->starts.count;
        cycle_instant(scheduler);
        table->last_backfill = now;
        table->backfill_at = decisions->starts.count > starts ? rounded_up(now + 1, period) : NEVER;
    }
    table->main_at = min_i64(table->main_at, decisions->wake);
    decisions->wake = max_i64(min_i64(table->main_at, table->backfill_at), now + 1);
}
