// Each of the first so many jobs starts now if that delays none before it, or else gets a
// reservation. Slurm's backfill is the same, but for how coarse its reservations are.
#include "scheduler/core/state.h"

static bool any_job_fits_now(struct scheduler *scheduler)
{
    const struct avail_view *free = &scheduler->nodes.free;
    const class_queue_list *lanes =
        queue_lanes_within(&scheduler->queue, false, free->cpus, free->gpus);
    for (size_t index = 0; index < lanes->count; index++) {
        const struct class_queue *lane = &scheduler->queue.lanes.items[lanes->items[index]];
        if (shape_fits(&scheduler->fitter, lane->shape->job_class->lightest, free))
            return true;
    }
    return false;
}

static bool may_start_as_planned(struct scheduler *scheduler, uint32_t ticket)
{
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (!shape_fits(&scheduler->fitter, shape, &scheduler->nodes.free))
        return false;
    if (shape->is_bundled)
        return true;
    int64_t limit = scheduler->queue.entries.items[ticket].limit;
    return shape_fits(&scheduler->fitter, shape, plan_view(&scheduler->plan, shape, limit));
}

// Whether the job started.
static bool start_or_reserve(struct scheduler *scheduler, uint32_t ticket)
{
    struct plan *plan = &scheduler->plan;
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    int64_t limit = scheduler->queue.entries.items[ticket].limit;
    if (shape_fits(&scheduler->fitter, shape, &scheduler->nodes.free)) {
        const struct avail_view *view = plan_view(plan, shape, limit);
        if (shape_fits(&scheduler->fitter, shape, view)) {
            scheduler_start(scheduler, ticket, view);
            plan_note_start(plan, scheduler->running.items[ticket]);
            return true;
        }
    }
    plan_reserve(plan, shape, limit);
    return false;
}

// Whether a start has filled a quota for waiting jobs. Their reservations must then go.
static bool holds_more(struct scheduler *scheduler, const struct shape *started)
{
    size_t before = scheduler->queue.held.count;
    if (scheduler->policy.quota_count > 0 || started->attrs.max_running != INT64_MAX)
        scheduler_review(scheduler);
    return scheduler->queue.held.count > before;
}

enum progress { NONE_STARTED, SOME_STARTED, MUST_BEGIN_AGAIN };

// Takes the listed jobs in turn from `*next` on, and leaves that at the first which it did not
// take. The plan only fills up, so it stops at the last job that might still start.
static enum progress take_listed(struct scheduler *scheduler, size_t *next)
{
    const class_queue_list *jobs = &scheduler->listed;
    enum progress progress = NONE_STARTED;
    size_t end = jobs->count;
    while (scheduler_may_start(scheduler)) {
        while (end > *next && !may_start_as_planned(scheduler, jobs->items[end - 1]))
            end--;
        if (end == *next)
            break;

        uint32_t ticket = jobs->items[(*next)++];
        if (!start_or_reserve(scheduler, ticket))
            continue;
        if (holds_more(scheduler, queue_shape_of(&scheduler->queue, ticket)))
            return MUST_BEGIN_AGAIN;
        progress = SOME_STARTED;
    }
    return progress;
}

// With `is_by_class`, the depth counts for each class of jobs, and one that starts leaves its place
// to the next. Without, it is the number of jobs that a pass may look at in all.
static bool walk(struct scheduler *scheduler, int64_t depth, bool is_by_class, struct grain grain)
{
    plan_begin(&scheduler->plan, scheduler->now, grain);
    backfill_depth_begin(scheduler, depth, is_by_class);

    size_t next = 0;
    while (scheduler_may_start(scheduler) && any_job_fits_now(scheduler)) {
        backfill_depth_list(scheduler);
        enum progress progress = take_listed(scheduler, &next);
        if (progress == MUST_BEGIN_AGAIN)
            return true;
        if (progress == NONE_STARTED || !is_by_class || !scheduler->plan.depth.left_some_out)
            break;

        // Under fair share, the starts have changed the order.
        if (scheduler->is_changeable)
            scheduler_review(scheduler);
    }
    return false;
}

bool backfill_conservative(struct scheduler *scheduler)
{
    return walk(scheduler, scheduler->policy.depth, true, EXACT_GRAIN);
}

// Whether the cluster is a bare number of processors, as the machine of an SWF log is. Its one
// "node" then stands for many, and a reservation must not close them all.
static bool is_pool_of_processors(const struct cluster *cluster)
{
    if (cluster->nodes.count != 1)
        return false;
    const struct pool *pool = cluster_pool_of(cluster, 0);
    return pool->gpus == 0 && !pool->partitions;
}

bool backfill_whole_node(struct scheduler *scheduler)
{
    const struct slurm_tuning *tuning = &scheduler->policy.slurm;
    struct grain grain = {
        .takes_whole_nodes = true, .window = tuning->window, .resolution = tuning->resolution};

    // Rounded down, a reservation would begin while the processors that it waits for are busy, and
    // would be charged to the free ones.
    if (is_pool_of_processors(scheduler->catalog.cluster)) {
        grain.takes_whole_nodes = false;
        grain.resolution = 1;
    }

    // Slurm's bf_max_job_test counts the jobs of all partitions together, and its main pass serves
    // the idle ones. Under any other cycle there is no such pass.
    bool has_main_pass = scheduler->rules.cycle->run == cycle_slurm;
    return walk(scheduler, tuning->backfill_depth, !has_main_pass, grain);
}
