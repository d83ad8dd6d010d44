#include "scheduler/planner/plan.h"

#include "base/util/memory.h"
#include "scheduler/limits/limits.h"

// One job for two partitions joins their regions. So they are separated again after so many passes.
enum { PASSES_BETWEEN_SEPARATIONS = 4096 };

enum { MAX_JOBS_COMPARED = 16 };

static size_t pool_count(const struct plan *plan)
{
    return plan->regions.pool_count;
}

// Takes the region's reservations out of the profile. Its jobs stay in the plan.
static void drop_reservations(struct plan *plan, uint32_t region)
{
    for (uint32_t pool = 0; pool < pool_count(plan); pool++) {
        if (plan->regions.of_pool[pool] == region)
            profile_drop_pool(&plan->planner.profile, pool);
    }

    struct region_plan *part = &plan->by_region[region];
    plan->drops++;
    part->number = plan->drops;
    part->reserved = 0;
    part->expires = NEVER;
}

static void drop_region(struct plan *plan, uint32_t region)
{
    drop_reservations(plan, region);
    plan->by_region[region].jobs.count = 0;
    plan->by_region[region].turns = 0;
    plan->by_region[region].is_settled = false;
    plan->by_region[region].is_stale = false;
}

static void drop_all(struct plan *plan)
{
    for (uint32_t region = 0; region < pool_count(plan); region++)
        drop_region(plan, region);
}

void plan_init(struct plan *plan, struct fitter *fitter, const struct queue *queue,
               struct reservation_precision precision)
{
    *plan = (struct plan){.precision = precision, .queue = queue};
    planner_init(&plan->planner, fitter);
    regions_init(&plan->regions, fitter->nodes);
    plan->by_region = memory_zeroed(pool_count(plan), sizeof *plan->by_region);
    drop_all(plan);
}

void plan_free(struct plan *plan)
{
    for (size_t region = 0; region < pool_count(plan); region++)
        array_free(&plan->by_region[region].jobs);
    free(plan->by_region);
    array_free(&plan->too_long);
    regions_free(&plan->regions);
    planner_free(&plan->planner);
}

// Whether a job that does not fit some view is sure not to fit one with less. That is not so for
// the heuristic that places bundles, for the binding of sockets, or where limits choose among
// places.
static bool fits_monotonically(const struct shape *shape)
{
    for (const struct shape *option = shape; option; option = option->alternative) {
        if (shape_is_placed_by_fit(option) || shape_binds_sockets(option))
            return false;
        if (option->limits && (shape->alternative || option->limits->depends_on_place))
            return false;
    }
    return true;
}

// Whether the later job can start at no time at which the earlier one could not.
static bool is_no_easier(const struct planned_job *later, const struct planned_job *earlier)
{
    const struct shape *a = earlier->shape;
    const struct shape *b = later->shape;
    if (later->limit < earlier->limit || a->suits_pool != b->suits_pool)
        return false;
    if (b->cpus < a->cpus || b->gpus < a->gpus || b->memory < a->memory)
        return false;
    if (a->constraints != b->constraints || a->resources != b->resources ||
        a->gpu_memory != b->gpu_memory || a->network != b->network)
        return false;

    bool has_same_tasks = a->tasks == b->tasks && a->max_per_node == b->max_per_node &&
                          a->min_nodes == b->min_nodes && a->max_nodes == b->max_nodes;
    return (has_same_tasks || a->tasks == 1) && !b->alternative && fits_monotonically(a) &&
           fits_monotonically(b);
}

// A time before which the job cannot start, by the starts of the last few jobs that are no harder.
static int64_t bound_by_earlier_jobs(const struct plan *plan, const struct region_plan *part,
                                     const struct planned_job *job)
{
    // The search of a single node gains nothing by it, unless it can be left out altogether.
    bool has_window = plan->precision.window != NEVER;
    if (part->reserved == 0 || (!has_window && shape_runs_on_one_node(job->shape)))
        return 0;

    int64_t bound = 0;
    uint32_t index = (uint32_t)part->reserved - 1;
    for (int compared = 0; compared < MAX_JOBS_COMPARED && index != NO_INDEX; compared++) {
        const struct planned_job *earlier = &part->jobs.items[index];
        if (earlier->start > bound && is_no_easier(job, earlier)) {
            bound = earlier->start;
            if (earlier->first_node == NO_INDEX || earlier->shape == job->shape)
                break;
        }
        index = earlier->last_other;
    }
    return bound;
}

static uint32_t find_last_other(const struct region_plan *part, const struct planned_job *job)
{
    if (part->reserved == 0)
        return NO_INDEX;

    const struct planned_job *previous = job - 1;
    if (previous->shape == job->shape && previous->limit == job->limit)
        return previous->last_other;
    return (uint32_t)part->reserved - 1;
}

// Makes the reservation of the first job that has none.
static void reserve_next(struct plan *plan, struct region_plan *part)
{
    struct planner *planner = &plan->planner;
    struct planned_job *job = &part->jobs.items[part->reserved];
    struct reservation_request request = {.shape = job->shape, .duration = job->limit};
    int64_t bound = bound_by_earlier_jobs(plan, part, job);
    if (!planner->profile.nodes->checks_caches)
        request.not_before = bound;
    job->last_other = find_last_other(part, job);
    part->reserved++;

    job->start = planner_reserve(planner, request, plan->precision);
    job->first_node = NO_INDEX;
    if (planner->found.nodes.count > 0)
        job->first_node = planner->found.nodes.items[0].node;
    else if (plan->precision.window != NEVER)
        part->expires = min_i64(part->expires, job->start - plan->precision.window);
    INVARIANT(job->start >= bound || job->first_node == NO_INDEX);
}

// Reservations that were kept must be the ones that would be made now.
static void check_kept(struct plan *plan, uint32_t region)
{
    struct region_plan *part = &plan->by_region[region];
    size_t kept_count = part->reserved;
    uint64_t number = part->number;
    drop_reservations(plan, region);
    part->number = number;

    for (size_t index = 0; index < kept_count; index++) {
        struct planned_job kept = part->jobs.items[index];
        reserve_next(plan, part);
        INVARIANT(part->jobs.items[index].first_node == kept.first_node);
        INVARIANT(part->jobs.items[index].start == kept.start || kept.first_node == NO_INDEX);
    }
}

static void mark_stale_regions(struct plan *plan, int64_t now)
{
    const struct profile *profile = &plan->planner.profile;
    const struct nodes *nodes = profile->nodes;
    const uint32_t *region_of_pool = plan->regions.of_pool;

    struct node_changes changes = nodes_changed_since(nodes, plan->nodes_as_of);
    for (uint32_t node; node_changes_next(&changes, &node);) {
        if (nodes->last_change[node] >= plan->nodes_as_of)
            plan->by_region[region_of_pool[nodes->avail[node].pool]].is_stale = true;
    }
    plan->nodes_as_of = nodes->log_end;

    for (size_t pool = 0; pool < pool_count(plan); pool++) {
        struct region_plan *part = &plan->by_region[region_of_pool[pool]];
        if (profile->pools[pool].first_change <= now || part->expires <= now)
            part->is_stale = true;
    }
}

// Returns whether that has joined any regions.
static bool add_class(struct plan *plan, uint32_t number)
{
    const struct class_queue *class_queue = &plan->queue->classes.items[number];
    if (!class_is_active(class_queue) || regions_find(&plan->regions, number) != NO_INDEX)
        return false;
    return regions_add(&plan->regions, class_queue->shape);
}

static void separate_regions(struct plan *plan)
{
    regions_separate(&plan->regions);
    for (size_t index = 0; index < plan->queue->active.count; index++)
        add_class(plan, plan->queue->active.items[index].number);
    drop_all(plan);
}

void plan_follow_queue(struct plan *plan)
{
    const struct queue *queue = plan->queue;
    for (uint32_t number = NO_INDEX; queue_changed_since(queue, plan->queue_as_of, &number);) {
        if (add_class(plan, number))
            drop_all(plan);
        if (regions_find(&plan->regions, number) != NO_INDEX)
            plan_for_class(plan, number)->is_settled = false;
    }
}

void plan_begin(struct plan *plan, int64_t now)
{
    while (plan->too_long.count < plan->queue->shapes.count)
        array_push(&plan->too_long, (struct too_long){0});

    plan->passes++;
    if (plan->passes % PASSES_BETWEEN_SEPARATIONS == 0)
        separate_regions(plan);
    plan_follow_queue(plan);
    plan->queue_as_of = plan->queue->log_end;

    profile_set_time(&plan->planner.profile, now);
    mark_stale_regions(plan, now);
    for (uint32_t region = 0; region < pool_count(plan); region++) {
        struct region_plan *part = &plan->by_region[region];
        part->turns = 0;
        part->jobs.count = part->reserved;
        if (part->is_stale)
            drop_region(plan, region);
        else if (plan->planner.profile.nodes->checks_caches)
            check_kept(plan, region);
    }
}

bool plan_fits_now(struct plan *plan, struct shape *shape)
{
    if (!fits_monotonically(shape))
        plan_for_class(plan, shape->job_class->number)->is_stale = true;
    return shape_fits(plan->planner.fitter, shape, &plan->planner.profile.nodes->free);
}

// Whether the job is the next of those whose reservations were kept. If it should be and is not,
// the kept reservations are dropped.
static bool has_kept_reservation(struct plan *plan, uint32_t region, const struct shape *shape,
                                 int64_t limit)
{
    struct region_plan *part = &plan->by_region[region];
    if (part->turns == part->jobs.count)
        return false;

    const struct planned_job *kept = &part->jobs.items[part->turns];
    if (kept->shape == shape && kept->limit == limit)
        return true;

    part->jobs.count = part->turns;
    drop_reservations(plan, region);
    return false;
}

// A view in which the job fits for its whole limit, beside the reservations so far; or NULL.
static const struct avail_view *view_for_start(struct plan *plan, struct shape *shape,
                                               int64_t limit)
{
    const struct avail_view *view = profile_view(&plan->planner.profile, shape, limit);
    if (!shape_fits(plan->planner.fitter, shape, view))
        return NULL;
    return view;
}

// Whether the last reservation could be in the way of a job that starts now.
static bool may_be_in_the_way(const struct planner *planner, const struct shape *shape,
                              int64_t limit)
{
    if (planner->reserved_from >= planner->profile.now + limit)
        return false;

    for (size_t index = 0; index < planner->found.nodes.count; index++) {
        uint32_t node = planner->found.nodes.items[index].node;
        if (shape->alternative || avail_slots(&planner->profile.nodes->avail[node], shape) > 0)
            return true;
    }
    return false;
}

// As view_for_start, but beside the reservations of all the region's jobs. More reservations only
// leave less, so the rest need not be made once the job does not fit.
static const struct avail_view *view_after_reserving(struct plan *plan, struct region_plan *part,
                                                     struct shape *shape, int64_t limit)
{
    bool may_stop_early = fits_monotonically(shape);
    bool must_test = true;
    while (part->reserved < part->jobs.count) {
        if (may_stop_early && must_test && !view_for_start(plan, shape, limit))
            return NULL;

        reserve_next(plan, part);
        must_test = may_be_in_the_way(&plan->planner, shape, limit);
    }
    return view_for_start(plan, shape, limit);
}

static const struct avail_view *try_to_start(struct plan *plan, struct region_plan *part,
                                             struct shape *shape, int64_t limit)
{
    struct fitter *fitter = plan->planner.fitter;
    struct too_long *known = &plan->too_long.items[shape->number];
    if (known->plan == part->number && limit >= known->limit) {
        if (fitter->nodes->checks_caches)
            INVARIANT(!view_for_start(plan, shape, limit));
        return NULL;
    }

    int64_t too_long = 0;
    if (shape_fits(fitter, shape, &fitter->nodes->free)) {
        const struct avail_view *view = view_after_reserving(plan, part, shape, limit);
        if (view)
            return view;
        too_long = limit;
    }

    if (fits_monotonically(shape))
        *known = (struct too_long){.limit = too_long, .plan = part->number};
    else
        part->is_stale = true;
    return NULL;
}

const struct avail_view *plan_take_turn(struct plan *plan, uint32_t ticket)
{
    struct shape *shape = queue_shape_of(plan->queue, ticket);
    int64_t limit = queue_limit_of(plan->queue, ticket);
    uint32_t region = regions_find(&plan->regions, plan->queue->entries.items[ticket].job_class);
    struct region_plan *part = &plan->by_region[region];

    if (!has_kept_reservation(plan, region, shape, limit)) {
        const struct avail_view *view = try_to_start(plan, part, shape, limit);
        if (view)
            return view;
        array_push(&part->jobs, (struct planned_job){.shape = shape, .limit = limit});
    }
    part->turns++;
    return NULL;
}

const struct avail_view *plan_unreserved_nodes(struct plan *plan, uint32_t ticket)
{
    uint32_t region = regions_find(&plan->regions, plan->queue->entries.items[ticket].job_class);
    struct region_plan *part = &plan->by_region[region];
    if (part->reserved >= part->turns) {
        part->jobs.count = part->turns;
        drop_reservations(plan, region);
    }

    while (part->reserved + 1 < part->turns)
        reserve_next(plan, part);
    return profile_close_reserved(&plan->planner.profile, queue_limit_of(plan->queue, ticket));
}

void plan_note_start(struct plan *plan, uint32_t ticket, const struct allocation *allocation,
                     int64_t planned_end)
{
    // With checks_caches, the jobs of settled regions get their turns too.
    INVARIANT(!plan_for_class(plan, plan->queue->entries.items[ticket].job_class)->is_settled);
    profile_note_start(&plan->planner.profile, allocation, planned_end);
}

void plan_settle(struct plan *plan)
{
    for (size_t region = 0; region < pool_count(plan); region++)
        plan->by_region[region].is_settled = true;
}
