// Makes a shape for each distinct request, and finds out whether it can ever run.
#include "base/util/memory.h"
#include "scheduler/core/preempt.h"
#include "scheduler/core/preempt_state.h"
#include "scheduler/nodes/rejection.h"

static void reject(struct scheduler *scheduler, struct shape *shape, const struct error *why)
{
    shape->rejection = intern_text(&scheduler->catalog.lists, why->text);
}

// An original shape is what its jobs are left with once they no longer wait for few switches.
static const struct request *without_lapsing_switches(struct scheduler *scheduler,
                                                      const struct request *request)
{
    struct request_ext ext = *request_ext(request);
    if (ext.queue.variant || !switches_lapse(&ext))
        return request;

    scheduler->has_variants = true;
    ext.layout.max_switches = 0;
    struct request changed = *request;
    changed.ext = arena_copy(&scheduler->arena, &ext, sizeof ext);
    return arena_copy(&scheduler->arena, &changed, sizeof changed);
}

// Gives one part its limits, and returns whether a job could ever be within them.
static bool apply_limits(struct scheduler *scheduler, struct shape *part, struct error *why_not)
{
    const struct variant *variant = variant_of(&scheduler->variants, part);
    if (!limits_resolve(&scheduler->limits, part, variant ? variant->withheld : NULL, why_not))
        return false;
    if (pass_has_cohorts(&scheduler->pass) &&
        !cohorts_resolve(&scheduler->preemption->cohorts->table, part, why_not))
        return false;
    return part->attrs.limit == 0 || limits_allow_time(part, part->attrs.limit, why_not);
}

static bool part_is_admitted(struct scheduler *scheduler, struct shape *part, bool is_later_group,
                             struct error *why_not)
{
    // A job that is too large for the cluster is told that, rather than that it is over a limit.
    struct fitter *fitter = &scheduler->fitter;
    if (!part_can_ever_run(fitter, &scheduler->nodes, part, part->request, why_not))
        return false;

    // The first group of bundles answers for all.
    if (is_later_group)
        return true;
    if (!reservations_admit(&scheduler->reservations, part, why_not))
        return false;

    int64_t max_nodes = part->max_nodes;
    int64_t max_per_node = part->max_per_node;
    if (!apply_limits(scheduler, part, why_not))
        return false;

    bool is_narrowed = part->max_nodes != max_nodes || part->max_per_node != max_per_node;
    if (!is_narrowed || part_can_ever_run(fitter, &scheduler->nodes, part, part->request, why_not))
        return true;
    error_append(why_not, ", within its limits on nodes and for each node");
    return false;
}

// Makes this part of a request and all after it, and returns the first of their chain.
static struct shape *make_chain(struct scheduler *scheduler, const struct request *request,
                                uint32_t part, bool is_later_group)
{
    request = without_lapsing_switches(scheduler, request);
    struct shape *shape = arena_zeroed(&scheduler->arena, 1, sizeof *shape);
    *shape = shape_from_request(&scheduler->catalog, request);
    shape->number = (uint32_t)scheduler->queue.shapes.count;
    shape->part = part;
    if (shape->attrs.variant)
        shape->original = variant_of(&scheduler->variants, shape)->original;
    shape->accounting = accounts_of_request(&scheduler->policy.accounts, request);
    users_adopt_shape(&scheduler->users, shape, request);

    struct error why;
    if (!part_is_admitted(scheduler, shape, is_later_group, &why))
        reject(scheduler, shape, &why);

    // A job needs every one of its groups.
    const struct request_ext *ext = request_ext(request);
    if (ext->next_group) {
        struct shape *rest = make_chain(scheduler, ext->next_group, part + 1, true);
        if (!rest->rejection)
            shape->next_group = rest;
        else if (!shape->rejection)
            shape->rejection = rest->rejection;
    }

    // Alternatives that can never run are left out. If all are so, the first one's reason is given.
    if (ext->alternative) {
        struct shape *rest = make_chain(scheduler, ext->alternative, part + 1, false);
        if (!rest->rejection && shape->rejection)
            return rest;
        if (!rest->rejection)
            shape->alternative = rest;
    }

    shape_set_min_total(shape);
    return shape;
}

static bool whole_job_can_ever_run(struct scheduler *scheduler, const struct shape *shape,
                                   struct error *why_not)
{
    if (!parts_can_run_together(&scheduler->fitter, &scheduler->nodes, shape, why_not))
        return false;
    return users_can_ever_run(&scheduler->users, shape, why_not);
}

static int64_t first_bias(struct scheduler *scheduler, const struct shape *shape)
{
    if (!scheduler->rules.order->bias)
        return 0;

    struct order_context context = scheduler_order_context(scheduler);
    return scheduler->rules.order->bias(&context, shape);
}

// The shape points into the request, which must live as long as the scheduler.
static void add_shape(struct scheduler *scheduler, const struct request *request)
{
    struct shape *shape = make_chain(scheduler, request, 0, false);
    struct error why;
    if (!shape->rejection && !whole_job_can_ever_run(scheduler, shape, &why))
        reject(scheduler, shape, &why);

    if (shape_has_limits(shape))
        scheduler->has_limits = true;
    if (scheduler->has_limits || scheduler->catalog.cluster->reservation_count > 0 ||
        scheduler->policy.slurm.size_is_relative_to_time)
        scheduler->has_variants = true;
    if (shape->attrs.max_running > 0 || scheduler->has_variants)
        scheduler->queue_needs_refresh = true;

    job_classes_add(&scheduler->job_classes, shape, &scheduler->nodes);
    queue_add_shape(&scheduler->queue, shape, first_bias(scheduler, shape));
}

uint32_t scheduler_shape_for(struct scheduler *scheduler, const struct request *request)
{
    uint32_t number = request_set_add(&scheduler->requests, request);
    INVARIANT(number <= scheduler->queue.shapes.count);
    if (number == scheduler->queue.shapes.count)
        add_shape(scheduler, request_set_at(&scheduler->requests, number));
    return number;
}

uint32_t scheduler_shape_of(const struct scheduler *scheduler, uint32_t ticket)
{
    return scheduler_original_of(scheduler, ticket)->number;
}

const char *scheduler_rejection(const struct scheduler *scheduler, uint32_t shape)
{
    return scheduler_shape_at(scheduler, shape)->rejection;
}

void scheduler_expect_jobs(struct scheduler *scheduler, uint32_t shape, int64_t jobs)
{
    placer_learn(&scheduler->placer, scheduler_shape_at(scheduler, shape), jobs);
    scheduler->knows_mix_in_advance = true;
}
