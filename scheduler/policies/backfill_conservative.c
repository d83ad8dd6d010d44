// Conservative backfill goes once through the first so many waiting jobs, in order. Each starts now
// if that delays none of those before it, and otherwise gets a reservation. The result is as if
// the reservations were made afresh in each pass; planner/plan.h says how that work is saved.
//
// Slurm's backfill (`whole-node`) is the same method, with coarser reservations.
#include "base/util/memory.h"
#include "scheduler/core/pass.h"
#include "scheduler/planner/backfill_depth.h"
#include "scheduler/planner/plan.h"
#include "scheduler/policies/builtin_rules.h"

struct conservative_backfill {
    struct plan plan;
    struct backfill_depth listed;
    size_t next; // the first of the listed jobs that has not had its turn
    number_list scratch;
};

static bool any_job_fits_now(struct pass *pass, struct conservative_backfill *backfill)
{
    const struct queue *queue = pass->queue;
    number_list *classes = &backfill->scratch;
    struct cpu_gpu_count free = {.cpus = pass->nodes->free.cpus, .gpus = pass->nodes->free.gpus};
    queue_list_classes_within(queue, free, false, classes);

    for (size_t index = 0; index < classes->count; index++) {
        const struct shape *shape = queue->classes.items[classes->items[index]].shape;
        if (pass_fits_now(pass, shape->job_class->smallest))
            return true;
    }
    return false;
}

// Whether the start of this job has filled a quota, a throttle or a limit for jobs that wait.
static bool start_holds_others(struct pass *pass, uint32_t ticket)
{
    bool has_throttle = queue_shape_of(pass->queue, ticket)->attrs.max_running > 0;
    if (pass->policy->quota_count == 0 && !has_throttle && !pass_has_limits(pass))
        return false;

    size_t held_before = pass->queue->held.count;
    pass_refresh_queue(pass);
    return pass->queue->held.count != held_before;
}

enum turns_result {
    NONE_STARTED,
    SOME_STARTED,
    OTHERS_HELD, // the reservations of the jobs that are now held must go
};

static enum turns_result give_turns(struct pass *pass, struct conservative_backfill *backfill)
{
    const number_list *jobs = &backfill->listed.jobs;
    enum turns_result result = NONE_STARTED;

    while (backfill->next < jobs->count) {
        uint32_t ticket = jobs->items[backfill->next];
        backfill->next++;
        const struct avail_view *view = plan_take_turn(&backfill->plan, ticket);
        if (!view)
            continue;

        int64_t planned_end = pass->now + queue_limit_of(pass->queue, ticket);
        plan_note_start(&backfill->plan, pass_start(pass, ticket, view), planned_end);
        if (start_holds_others(pass, ticket))
            return OTHERS_HELD;
        result = SOME_STARTED;
        if (!pass_may_start_more(pass))
            break;
    }
    return result;
}

// With `is_by_group`, the depth counts for each node group, and a job that starts leaves its place
// to the next of its group. Without, it is the number of jobs that a pass may look at in all.
// Returns whether the pass must begin again.
static bool run_backfill(struct pass *pass, struct conservative_backfill *backfill, int64_t depth,
                         bool is_by_group)
{
    plan_begin(&backfill->plan, pass->now);
    backfill_depth_begin(&backfill->listed, pass->queue, pass->nodes, depth, is_by_group);
    backfill->next = 0;

    while (pass_may_start_more(pass) && any_job_fits_now(pass, backfill)) {
        backfill_depth_extend(&backfill->listed);
        enum turns_result result = give_turns(pass, backfill);
        if (result == OTHERS_HELD)
            return true;

        bool has_more_jobs = is_by_group && backfill->listed.left_some_out;
        if (result == NONE_STARTED || !has_more_jobs)
            break;

        // Under fair share, the starts have changed the order.
        pass_refresh_queue(pass);
    }
    return false;
}

static struct conservative_backfill *create(struct pass *pass,
                                            struct reservation_precision precision)
{
    struct conservative_backfill *backfill = memory_zeroed(1, sizeof *backfill);
    plan_init(&backfill->plan, pass->fitter, pass->queue, precision);
    return backfill;
}

static void destroy(void *state)
{
    struct conservative_backfill *backfill = state;
    plan_free(&backfill->plan);
    backfill_depth_free(&backfill->listed);
    array_free(&backfill->scratch);
    free(backfill);
}

static void *create_conservative(struct pass *pass)
{
    return create(pass, EXACT_RESERVATIONS);
}

static bool run_conservative(struct pass *pass, void *state)
{
    return run_backfill(pass, state, pass->policy->depth, true);
}

const struct backfill_rule BACKFILL_CONSERVATIVE = {
    .start_jobs = run_conservative,
    .create = create_conservative,
    .destroy = destroy,
    .uses_limits = true,
    .backfills_in_order = true,
    .protects_first_job = true,
    .keys = {"depth"},
};

// Whether the cluster is a bare number of processors, as the machine of an SWF log is. Its one
// "node" then stands for many, and a reservation must not close them all.
static bool is_pool_of_processors(const struct cluster *cluster)
{
    if (cluster->nodes.count != 1)
        return false;

    const struct pool *pool = cluster_pool_of(cluster, 0);
    return pool->gpus == 0 && !pool->partitions;
}

static void *create_whole_node(struct pass *pass)
{
    const struct slurm_tuning *tuning = &pass->policy->slurm;
    struct reservation_precision precision = {
        .takes_whole_nodes = true, .window = tuning->window, .resolution = tuning->resolution};

    // Rounded down, a reservation would begin while the processors that it waits for are busy, and
    // would be charged to the free ones.
    if (is_pool_of_processors(pass->nodes->catalog->cluster)) {
        precision.takes_whole_nodes = false;
        precision.resolution = 1;
    }
    return create(pass, precision);
}

// Slurm's bf_max_job_test counts the jobs of all partitions together, and relies on its main pass
// to serve the idle partitions. Under a cycle without such a pass, it must count by node group.
static bool run_whole_node(struct pass *pass, void *state)
{
    bool is_by_group = !pass->rules->cycle->has_main_pass;
    return run_backfill(pass, state, pass->policy->slurm.backfill_depth, is_by_group);
}

const struct backfill_rule BACKFILL_WHOLE_NODE = {
    .start_jobs = run_whole_node,
    .create = create_whole_node,
    .destroy = destroy,
    .uses_limits = true,
    .is_slurm_backfill = true,
    .backfills_in_order = true,
};
