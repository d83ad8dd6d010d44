// Each of the first so many jobs starts now if that delays none before it, or else gets a
// reservation. Slurm's backfill is the same, but for how coarse its reservations are.
#include "scheduler/state.h"

// Lists the jobs to look at; none, if no waiting job fits now.
static void list_jobs(struct scheduler *scheduler, int64_t depth)
{
    lane_list *jobs = &scheduler->listed;
    jobs->count = 0;
    const struct view *free = &scheduler->nodes.free;
    const lane_list *lanes = queue_lanes_within(&scheduler->queue, false, free->cpus, free->gpus);
    size_t lane = 0;
    while (lane < lanes->count &&
           !shape_fits(&scheduler->fitter,
                       scheduler->queue.lanes.items[lanes->items[lane]].shape->kin->lightest, free))
        lane++;
    if (lane == lanes->count)
        return;
    queue_walk(&scheduler->queue, &scheduler->walk);
    for (uint32_t ticket;
         depth-- > 0 && (ticket = queue_walk_next(&scheduler->walk)) != NO_INDEX;) {
        array_push(jobs, ticket);
        queue_walk_on(&scheduler->queue, &scheduler->walk, ticket);
    }
}

// Drops jobs from the end of the list that cannot start as the plan stands, for it only fills up.
static void trim(struct scheduler *scheduler, size_t first)
{
    lane_list *jobs = &scheduler->listed;
    for (; jobs->count > first; jobs->count--) {
        uint32_t ticket = array_last(jobs);
        struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
        if (shape_fits(&scheduler->fitter, shape, &scheduler->nodes.free) &&
            (shape->is_bundled ||
             shape_fits(
                 &scheduler->fitter, shape,
                 plan_view(&scheduler->plan, shape, scheduler->queue.entries.items[ticket].limit))))
            return;
    }
}

// Whether a start has filled a quota for waiting jobs. Their reservations must then go.
static bool holds_more(struct scheduler *scheduler, const struct shape *started)
{
    size_t before = scheduler->queue.held.count;
    if (scheduler->policy.quota_count > 0 || started->claimant.most_running != INT64_MAX)
        scheduler_review(scheduler);
    return scheduler->queue.held.count > before;
}

static bool walk(struct scheduler *scheduler, int64_t depth, struct grain grain)
{
    struct plan *plan = &scheduler->plan;
    plan_begin(plan, scheduler->now, grain);
    list_jobs(scheduler, depth);
    for (size_t index = 0; scheduler_may_start(scheduler); index++) {
        trim(scheduler, index);
        if (index >= scheduler->listed.count)
            break;
        uint32_t ticket = scheduler->listed.items[index];
        struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
        int64_t limit = scheduler->queue.entries.items[ticket].limit;
        const struct view *view = shape_fits(&scheduler->fitter, shape, &scheduler->nodes.free)
                                      ? plan_view(plan, shape, limit)
                                      : NULL;
        if (view && shape_fits(&scheduler->fitter, shape, view)) {
            scheduler_start(scheduler, ticket, view);
            plan_note_start(plan, scheduler->running.items[ticket]);
            if (holds_more(scheduler, shape))
                return true;
        } else {
            plan_reserve(plan, shape, limit);
        }
    }
    return false;
}

bool backfill_conservative(struct scheduler *scheduler)
{
    return walk(scheduler, scheduler->policy.depth, EXACT_GRAIN);
}

bool backfill_whole_node(struct scheduler *scheduler)
{
    const struct slurm_tuning *tuning = &scheduler->policy.slurm;
    return walk(scheduler, tuning->backfill_depth,
                (struct grain){true, tuning->window, tuning->resolution});
}
