// Makes a shape for each distinct request, and finds out whether it can ever run.
#include "base/util/memory.h"
#include "scheduler/core/state.h"
#include "scheduler/nodes/rejection.h"

static void reject(struct scheduler *scheduler, struct shape *shape, const struct error *why)
{
    shape->rejection = intern_text(&scheduler->catalog.lists, why->text);
}

// Makes this part of a request and all after it, and returns the first of their chain.
static struct shape *make_chain(struct scheduler *scheduler, const struct request *request,
                                uint32_t part)
{
    struct shape *shape = arena_zeroed(&scheduler->arena, 1, sizeof *shape);
    *shape = shape_from_request(&scheduler->catalog, request);
    shape->number = (uint32_t)scheduler->queue.shapes.count;
    shape->part = part;
    shape->accounting = accounts_of_request(&scheduler->policy.accounts, request);
    users_adopt_shape(&scheduler->users, shape, request);

    struct error why;
    if (!part_can_ever_run(&scheduler->fitter, &scheduler->nodes, shape, request, &why))
        reject(scheduler, shape, &why);

    // A job needs every one of its groups.
    const struct request_ext *ext = request_ext(request);
    if (ext->next_group) {
        struct shape *rest = make_chain(scheduler, ext->next_group, part + 1);
        if (!rest->rejection)
            shape->next_group = rest;
        else if (!shape->rejection)
            shape->rejection = rest->rejection;
    }

    // Alternatives that can never run are left out. If all are so, the first one's reason is given.
    if (ext->alternative) {
        struct shape *rest = make_chain(scheduler, ext->alternative, part + 1);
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
    struct shape *shape = make_chain(scheduler, request, 0);
    struct error why;
    if (!shape->rejection && !whole_job_can_ever_run(scheduler, shape, &why))
        reject(scheduler, shape, &why);

    scheduler->lowest_priority = min_i64(scheduler->lowest_priority, shape->attrs.priority);
    if (shape->attrs.max_running > 0)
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
    return scheduler->queue.entries.items[ticket].shape;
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
