#include "scheduler/core/class_holds.h"

#include "scheduler/core/state.h"
#include "scheduler/limits/node_limits.h"
#include "scheduler/pod.h"

void class_holds_free(struct class_holds *holds)
{
    for (size_t index = 0; index < holds->by_counter.count; index++)
        array_free(&holds->by_counter.items[index]);
    array_free(&holds->by_counter);
    array_free(&holds->by_class);
    array_free(&holds->to_check);
}

// Which classes to look at again.

static struct class_watch *watch_of(struct class_holds *holds, uint32_t job_class)
{
    while (holds->by_class.count <= job_class)
        array_push(&holds->by_class, (struct class_watch){0});
    return &holds->by_class.items[job_class];
}

static void check_again(struct class_holds *holds, uint32_t job_class)
{
    struct class_watch *watch = watch_of(holds, job_class);
    if (!watch->is_listed)
        array_push(&holds->to_check, job_class);
    watch->is_listed = true;
}

static void watch_counters(struct class_holds *holds, const struct shape_limits *limits,
                           struct watcher watcher)
{
    for (uint32_t index = 0; limits && index < limits->count; index++) {
        const struct limit_check *check = &limits->checks[index];
        if (!check->decides || check->counter == NO_INDEX || check->counts_from_submit)
            continue;

        while (holds->by_counter.count <= check->counter)
            array_push(&holds->by_counter, (watcher_list){0});
        array_push(&holds->by_counter.items[check->counter], watcher);
    }
}

void class_holds_note_queued(struct scheduler *scheduler, uint32_t ticket)
{
    struct class_holds *holds = &scheduler->holds;
    const struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (!shape->rejection && !shape_has_limits(shape))
        return;

    uint32_t job_class = shape->job_class->number;
    check_again(holds, job_class);

    struct class_watch *watch = watch_of(holds, job_class);
    if (watch->is_watching)
        return;

    watch->is_watching = true;
    for (const struct shape *part = shape; part; part = part->alternative)
        watch_counters(holds, part->limits, (struct watcher){job_class, watch->round});
}

static void check_watchers_again(struct scheduler *scheduler, watcher_list *watchers)
{
    size_t kept = 0;
    for (size_t index = 0; index < watchers->count; index++) {
        struct watcher watcher = watchers->items[index];
        struct class_watch *watch = watch_of(&scheduler->holds, watcher.job_class);
        if (watcher.round != watch->round)
            continue;

        if (scheduler->queue.classes.items[watcher.job_class].job_count == 0) {
            watch->is_watching = false;
            watch->round++;
            continue;
        }
        check_again(&scheduler->holds, watcher.job_class);
        watchers->items[kept] = watcher;
        kept++;
    }
    watchers->count = kept;
}

void scheduler_list_changed_holds(struct scheduler *scheduler, number_list *classes)
{
    struct class_holds *holds = &scheduler->holds;
    struct limit_table *table = &scheduler->limits;
    while (table->changed.count > 0) {
        uint32_t counter = array_pop(&table->changed);
        table->counters.items[counter].is_changed = false;
        if (counter < holds->by_counter.count)
            check_watchers_again(scheduler, &holds->by_counter.items[counter]);
    }

    for (size_t index = 0; index < holds->to_check.count; index++) {
        array_push(classes, holds->to_check.items[index]);
        watch_of(holds, holds->to_check.items[index])->is_listed = false;
    }
    holds->to_check.count = 0;
}

// Whether a job is held.

// Minutes run out by themselves, with no event to say so.
static void note_exceeded(struct scheduler *scheduler, const struct shape *part,
                          const struct limit_check *check, uint32_t job_class)
{
    if (!limit_counts_minutes(check->limit))
        return;

    struct class_holds *holds = &scheduler->holds;
    int64_t time = limits_time_of_room(&scheduler->limits, check, part->attrs.limit);
    if (holds->room_at == 0 || time < holds->room_at)
        holds->room_at = time;
    check_again(holds, job_class);
}

static bool fits_ignoring_limits(struct scheduler *scheduler, struct shape *shape)
{
    scheduler->permits.ignores_limits = true;
    bool fits = pass_fits_now(&scheduler->pass, shape);
    scheduler->permits.ignores_limits = false;
    return fits;
}

bool scheduler_is_within_limits(struct scheduler *scheduler, struct shape *shape)
{
    bool may_wait_for_room = false;
    for (const struct shape *option = shape; option; option = option->alternative) {
        const struct limit_check *exceeded =
            limits_first_exceeded(&scheduler->limits, option, scheduler->pass.now);
        if (exceeded)
            note_exceeded(scheduler, option, exceeded, shape->job_class->number);
        else if (!node_limits_are_full(&scheduler->limits, option))
            may_wait_for_room = true;

        if (exceeded && !shape->alternative)
            return false;
    }
    if (!permits_are_narrow(scheduler, shape))
        return true;

    // The answer now depends on what is free, which changes all the time.
    check_again(&scheduler->holds, shape->job_class->number);
    if (pass_fits_now(&scheduler->pass, shape))
        return true;
    return may_wait_for_room && !fits_ignoring_limits(scheduler, shape);
}

// Only a pod that uses a quota is queued without that having been ruled out.
static bool is_unschedulable(struct scheduler *scheduler, const struct shape *shape)
{
    if (!request_pod(shape->request)->uses_quota_at_submit)
        return false;
    return !fit_scan(&scheduler->fitter, shape, nodes_empty_view(&scheduler->nodes));
}

bool scheduler_may_start(struct scheduler *scheduler, struct shape *shape)
{
    if (shape->rejection || !users_may_start(&scheduler->users, shape_original(shape)))
        return false;
    if (!scheduler->has_limits)
        return true;
    return !is_unschedulable(scheduler, shape) && scheduler_is_within_limits(scheduler, shape);
}
