// Conservative backfill goes once through the first so many waiting jobs, in order. Each starts now
// if that delays none of those before it, and otherwise gets a reservation. The result is as if
// the reservations were made afresh in each pass; planner/plan.h says how that work is saved.
//
// Slurm's backfill (`whole-node`) is the same method, with coarser reservations.
#include "base/util/memory.h"
#include "scheduler/core/preempt.h"
#include "scheduler/planner/backfill_depth.h"
#include "scheduler/planner/plan.h"
#include "scheduler/policies/builtin_rules.h"

struct conservative_backfill {
    struct plan plan;
    struct backfill_depth listed;
    bool preempts;
};

static struct region_plan *region_of_group(struct conservative_backfill *backfill, uint32_t group)
{
    return plan_for_class(&backfill->plan, backfill->listed.order.groups.items[group].root);
}

// Whether such a job can preempt depends on the age of the running jobs. So its region must be
// looked at again in the next pass.
static bool might_preempt(struct pass *pass, struct conservative_backfill *backfill,
                          struct shape *shape)
{
    if (!backfill->preempts || !pass_might_preempt(pass, shape))
        return false;

    plan_for_class(&backfill->plan, shape->job_class->number)->is_stale = true;
    return true;
}

// A class that is deeper in its group than the depth has no job that is listed.
static bool group_has_candidate(struct pass *pass, struct conservative_backfill *backfill,
                                uint32_t group)
{
    const struct class_order *order = &backfill->listed.order;
    uint32_t number = class_order_first(order, group);
    for (int64_t count = 0; count < backfill->listed.depth && number != NO_INDEX; count++) {
        struct shape *smallest = pass->queue->classes.items[number].shape->job_class->smallest;
        if (plan_fits_now(&backfill->plan, smallest) || might_preempt(pass, backfill, smallest))
            return true;
        number = order->entries.items[number].next;
    }
    return false;
}

// Chooses the regions in which a job might start, and marks their groups as wanted. The others are
// settled. Returns whether any is wanted.
static bool choose_regions(struct pass *pass, struct conservative_backfill *backfill)
{
    struct class_order *order = &backfill->listed.order;
    class_order_update(order, pass->queue);
    if (pass->nodes->checks_caches)
        class_order_check(order, pass->queue);

    for (size_t index = 0; index < order->occupied.count; index++)
        region_of_group(backfill, order->occupied.items[index])->has_candidate = false;

    bool wants_some = false;
    for (size_t index = 0; index < order->occupied.count; index++) {
        uint32_t group = order->occupied.items[index];
        struct region_plan *region = region_of_group(backfill, group);
        if (!region->is_settled && !region->has_candidate)
            region->has_candidate = group_has_candidate(pass, backfill, group);
        wants_some |= region->has_candidate;
    }

    // Where a start can change the order, it may bring any region's jobs within the depth. Those
    // that were within it before must then have had their turns.
    bool wants_all = (wants_some && pass_starts_reorder(pass)) || pass->nodes->checks_caches;

    for (size_t index = 0; index < order->occupied.count; index++) {
        uint32_t group = order->occupied.items[index];
        struct region_plan *region = region_of_group(backfill, group);
        backfill->listed.groups.items[group].is_wanted = region->has_candidate || wants_all;
        region->is_settled = !region->has_candidate;
    }
    return wants_some || wants_all;
}

// Whether the start of this job has filled a quota, a throttle or a limit for jobs that wait.
static bool start_holds_others(struct pass *pass, uint32_t ticket)
{
    bool has_throttle = queue_shape_of(pass->queue, ticket)->attrs.max_running > 0;
    if (pass->policy->quota_count == 0 && !has_throttle && !pass_has_limits(pass))
        return false;

    uint64_t changes_before = pass->queue->hold_changes;
    pass_refresh_queue(pass);
    return pass->queue->hold_changes != changes_before;
}

// Lets the job that has just had its turn preempt, on the nodes that no earlier job has reserved.
// `failed` is the last job that could not, or NO_INDEX.
static bool preempt_in_turn(struct pass *pass, struct conservative_backfill *backfill,
                            uint32_t ticket, uint32_t *failed)
{
    const struct queue *queue = pass->queue;
    struct shape *shape = queue_shape_of(queue, ticket);
    if (*failed != NO_INDEX && queue_shape_of(queue, *failed) == shape &&
        queue_limit_of(queue, *failed) <= queue_limit_of(queue, ticket))
        return false;
    if (!might_preempt(pass, backfill, shape))
        return false;

    *failed = ticket;
    return pass_preempt_in(pass, ticket, plan_unreserved_nodes(&backfill->plan, ticket));
}

enum turns_result {
    NONE_STARTED,
    SOME_STARTED,
    MUST_BEGIN_AGAIN, // the jobs that have had their turns are no longer the first in the queue
};

static enum turns_result give_turns(struct pass *pass, struct conservative_backfill *backfill)
{
    const number_list *jobs = &backfill->listed.jobs;
    enum turns_result result = NONE_STARTED;
    uint32_t failed_preemptor = NO_INDEX;

    for (size_t index = 0; index < jobs->count; index++) {
        uint32_t ticket = jobs->items[index];
        const struct avail_view *view = plan_take_turn(&backfill->plan, ticket);
        if (!view) {
            if (backfill->preempts && preempt_in_turn(pass, backfill, ticket, &failed_preemptor))
                return MUST_BEGIN_AGAIN;
            continue;
        }

        int64_t planned_end = pass->now + queue_limit_of(pass->queue, ticket);
        plan_note_start(&backfill->plan, ticket, pass_start(pass, ticket, view), planned_end);
        if (start_holds_others(pass, ticket) || !pass_may_start_more(pass))
            return MUST_BEGIN_AGAIN;
        result = SOME_STARTED;
    }
    return result;
}

// With a depth for each node group, a job that starts leaves its place to the next of its group.
// Otherwise the depth is the number of jobs that a pass may look at in all.
static bool run_backfill(struct pass *pass, void *state)
{
    struct conservative_backfill *backfill = state;
    struct backfill_depth *listed = &backfill->listed;
    plan_begin(&backfill->plan, pass->now);
    backfill_depth_begin(listed);

    while (choose_regions(pass, backfill)) {
        backfill_depth_list(listed);
        enum turns_result result = give_turns(pass, backfill);
        if (result == MUST_BEGIN_AGAIN)
            return true;

        if (!backfill_depth_is_contested(listed))
            plan_settle(&backfill->plan);
        if (result == NONE_STARTED || !listed->is_by_group || !listed->left_some_out)
            break;

        // Under fair share, the starts have changed the order.
        pass_refresh_queue(pass);
        plan_follow_queue(&backfill->plan);
    }
    return false;
}

static struct conservative_backfill *
create(struct pass *pass, struct reservation_precision precision, int64_t depth, bool is_by_group)
{
    struct conservative_backfill *backfill = memory_zeroed(1, sizeof *backfill);
    backfill->preempts = pass_backfill_preempts(pass);
    plan_init(&backfill->plan, pass->fitter, pass->queue, precision);
    backfill_depth_init(&backfill->listed, pass->queue, pass->nodes, depth, is_by_group);
    return backfill;
}

static void destroy(void *state)
{
    struct conservative_backfill *backfill = state;
    plan_free(&backfill->plan);
    backfill_depth_free(&backfill->listed);
    free(backfill);
}

static void *create_conservative(struct pass *pass)
{
    return create(pass, EXACT_RESERVATIONS, pass->policy->depth, true);
}

const struct backfill_rule BACKFILL_CONSERVATIVE = {
    .start_jobs = run_backfill,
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

    // Slurm's bf_max_job_test counts the jobs of all partitions together, and relies on its main
    // pass to serve the idle partitions. Under a cycle without such a pass, it must count by node
    // group.
    bool is_by_group = !pass->rules->cycle->has_main_pass;
    struct conservative_backfill *backfill =
        create(pass, precision, tuning->backfill_depth, is_by_group);
    profile_foresee(&backfill->plan.planner.profile, pass_reservations(pass));
    return backfill;
}

const struct backfill_rule BACKFILL_WHOLE_NODE = {
    .start_jobs = run_backfill,
    .create = create_whole_node,
    .destroy = destroy,
    .uses_limits = true,
    .is_slurm_backfill = true,
    .backfills_in_order = true,
};
