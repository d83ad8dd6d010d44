// Slurm's two schedulers. The main one runs on the second after something has happened, and serves
// each partition strictly in order. Backfill runs on a timer of its own.
//
// Neither runs while nothing has changed, so an idle year costs nothing.
#include "base/util/memory.h"
#include "scheduler/core/preempt.h"
#include "scheduler/policies/builtin_rules.h"
#include "scheduler/policies/cycle_open_nodes.h"
#include "scheduler/policies/serve_queue.h"
#include "scheduler/queue/class_order.h"

struct slurm_timers {
    bool has_new_event;  // which the times below do not yet allow for
    int64_t main_at;     // NEVER while no main pass is due
    int64_t backfill_at; // NEVER while no backfill is due
    int64_t last_main;
    int64_t last_backfill;
};

struct slurm_cycle {
    struct slurm_timers timers;
    struct open_nodes open_nodes;
    struct class_order order;
    struct queue_walk walk;
};

static void begin_main_pass(struct pass *pass, struct slurm_cycle *cycle)
{
    pass_refresh_queue(pass);
    open_nodes_begin(&cycle->open_nodes, pass->nodes);

    const struct queue *queue = pass->queue;
    class_order_update(&cycle->order, queue);
    if (pass->nodes->checks_caches)
        class_order_check(&cycle->order, queue);

    queue_walk_begin_empty(&cycle->walk, queue);
    if (queue->active.count > 0)
        class_order_begin_walk(&cycle->order, &cycle->walk, 0);

    for (size_t index = 0; pass->policy->slurm.limits_block && index < queue->held.count; index++)
        queue_walk_add(&cycle->walk, queue->classes.items[queue->held.items[index].number].first);
}

// Returns whether the job has left the queue. If it does not fit, it may preempt on the open nodes,
// so the first blocked job of each partition does.
static bool start_on_open_nodes(struct pass *pass, struct slurm_cycle *cycle, uint32_t ticket)
{
    struct shape *shape = queue_shape_of(pass->queue, ticket);
    const struct avail_view *view = open_nodes_view(&cycle->open_nodes, shape);
    if (!view)
        return false;

    if (!shape_fits(pass->fitter, shape, view)) {
        if (!pass_preempt_in(pass, ticket, view))
            return false;
    } else if (!pass_preempt_for_higher_tier(pass, ticket, view)) {
        pass_start(pass, ticket, view);
        queue_walk_continue_class(&cycle->walk, ticket);
        return true;
    }

    // The evicted jobs may have joined the queue.
    begin_main_pass(pass, cycle);
    return true;
}

// Looks at no more than `depth` jobs. Returns whether it got to the end of what can start.
static bool run_main_pass(struct pass *pass, struct slurm_cycle *cycle, int64_t depth)
{
    pass_prepare_order(pass);
    serve_claims(pass, &cycle->walk);
    begin_main_pass(pass, cycle);

    size_t starts_before = pass_start_count(pass);
    while (!queue_walk_is_done(&cycle->walk)) {
        uint32_t ticket = queue_walk_next(&cycle->walk);
        struct shape *shape = queue_shape_of(pass->queue, ticket);
        bool is_held = queue_class_of(pass->queue, ticket)->is_held;
        if (!is_held)
            class_order_continue_walk(&cycle->order, &cycle->walk, ticket);

        // The queue was refreshed before the starts of this pass.
        if (!is_held && pass_start_count(pass) > starts_before)
            is_held = !pass_may_start_job(pass, shape);
        if (is_held && !(pass->policy->slurm.limits_block && pass_is_over_limit(pass, shape)))
            continue;

        if (depth == 0 || !pass_may_start_more(pass))
            return false;
        depth--;

        if (!is_held && start_on_open_nodes(pass, cycle, ticket))
            continue;
        if (!open_nodes_close_for(&cycle->open_nodes, shape))
            break;
    }
    return true;
}

// The first multiple of `period` that is not before `time`. The period may be NEVER.
static int64_t round_up(int64_t time, int64_t period)
{
    if (period == NEVER)
        return NEVER;
    return (time + period - 1) / period * period;
}

static int64_t backfill_period(const struct pass *pass)
{
    if (!pass->rules->backfill->start_jobs)
        return NEVER;
    return pass->policy->slurm.backfill_interval;
}

static void set_timers_after_event(const struct pass *pass, struct slurm_timers *timers)
{
    int64_t earliest_main = max_i64(pass->now, timers->last_main + pass->policy->slurm.delay);
    timers->main_at = min_i64(timers->main_at, round_up(earliest_main, SECOND));

    int64_t earliest_backfill = max_i64(pass->now, timers->last_backfill + 1);
    timers->backfill_at =
        min_i64(timers->backfill_at, round_up(earliest_backfill, backfill_period(pass)));
    timers->has_new_event = false;
}

// A main pass stops at default_queue_depth, except for the full one at each sched_interval.
static void run_main_scheduler(struct pass *pass, struct slurm_cycle *cycle)
{
    const struct slurm_tuning *tuning = &pass->policy->slurm;
    int64_t now = pass->now;
    bool is_full = now > 0 && now % tuning->interval == 0;
    bool is_done = run_main_pass(pass, cycle, is_full ? INT64_MAX : tuning->queue_depth);
    pass_end_serving(pass, false);

    // If it was the caller's cap on starts that cut the pass short, it goes on at once.
    struct slurm_timers *timers = &cycle->timers;
    timers->last_main = now;
    if (is_done)
        timers->main_at = NEVER;
    else if (pass_may_start_more(pass))
        timers->main_at = round_up(now + 1, tuning->interval);
    else
        timers->main_at = now + 1;
}

static void run_backfill_scheduler(struct pass *pass, struct slurm_cycle *cycle)
{
    size_t starts_before = pass_start_count(pass);
    serve_queue(pass, &cycle->walk);

    // Starts may have brought further jobs within the depth that backfill looks at.
    struct slurm_timers *timers = &cycle->timers;
    timers->last_backfill = pass->now;
    timers->backfill_at = NEVER;
    if (pass_start_count(pass) > starts_before)
        timers->backfill_at = round_up(pass->now + 1, backfill_period(pass));
}

static void run(struct pass *pass, void *state)
{
    struct slurm_cycle *cycle = state;
    struct slurm_timers *timers = &cycle->timers;
    if (timers->has_new_event)
        set_timers_after_event(pass, timers);

    if (pass->now >= timers->main_at)
        run_main_scheduler(pass, cycle);
    if (pass->now >= timers->backfill_at && pass_may_start_more(pass))
        run_backfill_scheduler(pass, cycle);

    // Preemption may have asked for a pass of its own, and that is a main pass.
    timers->main_at = min_i64(timers->main_at, pass_next_time(pass));
    if (pass_next_time(pass) != NEVER && pass_backfill_preempts(pass))
        timers->backfill_at =
            min_i64(timers->backfill_at, round_up(pass_next_time(pass), backfill_period(pass)));

    int64_t next = min_i64(timers->main_at, timers->backfill_at);
    pass_set_next_time(pass, max_i64(next, pass->now + 1));
}

static void note_event(void *state, bool ends_idle_time)
{
    struct slurm_timers *timers = &((struct slurm_cycle *)state)->timers;
    timers->has_new_event = true;

    // Whatever came due while nothing waited has lapsed.
    if (ends_idle_time) {
        timers->main_at = NEVER;
        timers->backfill_at = NEVER;
    }
}

// The main pass comes after its delay, on the next whole second.
static int64_t max_delay(const struct policy *policy)
{
    return policy->slurm.delay + SECOND;
}

static void *create(void)
{
    struct slurm_cycle *cycle = memory_zeroed(1, sizeof *cycle);
    cycle->timers =
        (struct slurm_timers){.main_at = NEVER, .backfill_at = NEVER, .last_main = -DURATION_MAX};
    return cycle;
}

static void destroy(void *state)
{
    struct slurm_cycle *cycle = state;
    open_nodes_free(&cycle->open_nodes);
    class_order_free(&cycle->order);
    queue_walk_free(&cycle->walk);
    free(cycle);
}

static void carry_over(void *to, const void *from)
{
    struct slurm_cycle *cycle = to;
    const struct slurm_cycle *old = from;
    cycle->timers = old->timers;
}

const struct cycle_rule CYCLE_SLURM = {
    .run = run,
    .create = create,
    .destroy = destroy,
    .carry_over = carry_over,
    .note_event = note_event,
    .max_delay = max_delay,
    .has_main_pass = true,
    .follows_slurm_conf = true,
};
