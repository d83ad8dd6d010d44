// The calls of scheduler.h that every driver uses: making a scheduler, telling it what happened,
// and asking for a pass.
#include "scheduler/scheduler.h"

#include "base/util/memory.h"
#include "scheduler/core/given_nodes.h"
#include "scheduler/core/preempt_state.h"

static void create_rule_states(struct scheduler *scheduler)
{
    const struct rules *rules = &scheduler->rules;
    if (rules->order->create)
        scheduler->order_state = rules->order->create();
    if (rules->backfill->create)
        scheduler->backfill_state = rules->backfill->create(&scheduler->pass);
    if (rules->cycle->create)
        scheduler->cycle_state = rules->cycle->create();
}

static void destroy_rule_states(struct scheduler *scheduler)
{
    const struct rules *rules = &scheduler->rules;
    if (rules->order->destroy)
        rules->order->destroy(scheduler->order_state);
    if (rules->backfill->destroy)
        rules->backfill->destroy(scheduler->backfill_state);
    if (rules->cycle->destroy)
        rules->cycle->destroy(scheduler->cycle_state);
}

static struct use_measure use_measure_of(const struct scheduler *scheduler)
{
    if (scheduler->rules.order->use_measure)
        return scheduler->rules.order->use_measure(&scheduler->policy);
    return (struct use_measure){.half_life = scheduler->policy.half_life};
}

struct scheduler *scheduler_create(const struct cluster *cluster, const struct policy *policy,
                                   uint64_t seed)
{
    struct scheduler *scheduler = memory_zeroed(1, sizeof *scheduler);
    scheduler->policy = *policy;
    scheduler->rules = rules_of(policy);
    scheduler->seed = mix64(seed);
    scheduler->preemption = preemption_create(&scheduler->policy);
    scheduler->own = own_state_create(policy);

    const struct order_rule *order = scheduler->rules.order;
    scheduler->queue_needs_refresh =
        policy->quota_count > 0 || order->moves_classes || order->is_own;
    if (order->is_own)
        scheduler->queue.floor = INT64_MIN; // its keys may be negative

    scheduler->job_classes.keeps_memory_apart = policy_ranks_by_memory(policy);
    request_set_init(&scheduler->requests, cluster, policy);
    catalog_init(&scheduler->catalog, cluster, policy_respects_gpu_memory(policy));
    users_init(&scheduler->users, &scheduler->policy, cluster, use_measure_of(scheduler));

    nodes_init(&scheduler->nodes, &scheduler->catalog, scheduler->rules.backfill->uses_limits);
    scheduler->nodes.checks_caches = policy->checks_caches;
    fitter_init(&scheduler->fitter, &scheduler->nodes);
    scheduler->fitter.permits = permits_allow_fit;
    scheduler->fitter.permits_context = scheduler;
    limit_table_init(&scheduler->limits, &scheduler->policy.accounts, &scheduler->policy.pod_rules,
                     cluster);
    reservation_table_init(&scheduler->reservations, cluster, &scheduler->policy.accounts);
    placer_init(&scheduler->placer, scheduler->rules.placement,
                &scheduler->policy.pod_rules.scoring, &scheduler->fitter);
    scheduler->placer.search.rank_node = own_rank_node;
    scheduler->placer.search.rank_context = scheduler;

    scheduler->pass = (struct pass){.policy = &scheduler->policy,
                                    .rules = &scheduler->rules,
                                    .nodes = &scheduler->nodes,
                                    .queue = &scheduler->queue,
                                    .fitter = &scheduler->fitter,
                                    .starts_reorder = order->moves_classes && !order->version,
                                    .scheduler = scheduler};
    create_rule_states(scheduler);
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;

    destroy_rule_states(scheduler);
    own_state_destroy(scheduler);
    preemption_destroy(scheduler->preemption);
    scheduler_free_jobs(scheduler);
    array_free(&scheduler->decisions.starts);
    array_free(&scheduler->decisions.evictions);

    for (uint32_t number = 0; number < scheduler->queue.shapes.count; number++)
        shape_free_caches(scheduler_shape_at(scheduler, number));
    queue_free(&scheduler->queue);
    users_free(&scheduler->users);

    class_holds_free(&scheduler->holds);
    permits_free(&scheduler->permits);
    variants_free(&scheduler->variants);
    reservation_table_free(&scheduler->reservations);
    limit_table_free(&scheduler->limits);

    overlay_free(&scheduler->overlay);
    placer_free(&scheduler->placer);
    fitter_free(&scheduler->fitter);
    nodes_free(&scheduler->nodes);

    job_classes_free(&scheduler->job_classes);
    catalog_free(&scheduler->catalog);
    request_set_free(&scheduler->requests);
    arena_free(&scheduler->arena);
    free(scheduler);
}

static void note_event(struct scheduler *scheduler, bool ends_idle_time)
{
    if (scheduler->rules.cycle->note_event)
        scheduler->rules.cycle->note_event(scheduler->cycle_state, ends_idle_time);
}

bool scheduler_has_waiting(const struct scheduler *scheduler)
{
    if (scheduler->preemption && grace_is_running(scheduler))
        return true;
    return scheduler->queue.active.count + scheduler->queue.held.count > 0;
}

uint32_t scheduler_submit(struct scheduler *scheduler, const struct submission *job)
{
    INVARIANT(!scheduler_rejection(scheduler, job->shape));
    note_event(scheduler, !scheduler_has_waiting(scheduler));

    uint32_t ticket = scheduler_register_job(scheduler, job);
    scheduler_enqueue(scheduler, ticket, max_i64(job->time, scheduler->pass.now));
    return ticket;
}

// Returns whether the ticket was in the list of those that were taken out, and takes it off.
static bool unlist_taken_out(struct scheduler *scheduler, uint32_t ticket)
{
    number_list *list = &scheduler->taken_out;
    for (size_t index = 0; index < list->count; index++) {
        if (list->items[index] == ticket) {
            list->items[index] = array_last(list);
            list->count--;
            return true;
        }
    }
    return false;
}

void scheduler_remove(struct scheduler *scheduler, uint32_t ticket, int64_t now)
{
    if (scheduler->running_by_ticket.items[ticket]) {
        struct running_job *record = scheduler_release(scheduler, ticket, now);
        array_push(&scheduler->unused_records, record);
    } else if (!unlist_taken_out(scheduler, ticket)) {
        queue_remove(&scheduler->queue, ticket);
        heap_remove(&scheduler->variants.timers, ticket);
    }
    if (scheduler->has_limits)
        limits_count_submitted(&scheduler->limits, scheduler_original_of(scheduler, ticket)->limits,
                               -1);

    array_push(&scheduler->unused_tickets, ticket);
    note_event(scheduler, false);
}

// Drops the last decisions, which the caller may have been reading until now.
static void begin_decisions(struct scheduler *scheduler, int64_t now)
{
    scheduler->pass.now = now;
    scheduler->decisions.starts.count = 0;
    scheduler->decisions.evictions.count = 0;
    scheduler->decisions.next_pass = NEVER;

    for (size_t index = 0; index < scheduler->evicted.count; index++)
        array_push(&scheduler->unused_records, scheduler->evicted.items[index]);
    scheduler->evicted.count = 0;
}

// Takes in what the clock alone has changed: the jobs' variants, and limits on minutes.
static void follow_clock(struct scheduler *scheduler)
{
    struct class_holds *holds = &scheduler->holds;
    bool has_changed = variants_update(scheduler, scheduler->pass.now);
    if (holds->room_at > 0 && holds->room_at <= scheduler->pass.now) {
        holds->room_at = 0;
        has_changed = true;
    }

    if (has_changed) {
        scheduler->blocked_shape = NULL;
        note_event(scheduler, false);
    }
}

// Adds the times that reservations and limits set to the decisions.
static void add_deadlines(struct scheduler *scheduler)
{
    struct decisions *decisions = &scheduler->decisions;
    for (size_t index = 0; index < decisions->starts.count; index++) {
        struct start *start = &decisions->starts.items[index];
        const struct shape *shape = queue_shape_of(&scheduler->queue, start->ticket);
        start->deadline = variants_deadline(scheduler, shape, scheduler->pass.now);
    }

    decisions->next_pass = min_i64(decisions->next_pass, heap_min_key(&scheduler->variants.timers));
    if (scheduler->holds.room_at > 0)
        decisions->next_pass = min_i64(decisions->next_pass, scheduler->holds.room_at);
}

const struct decisions *scheduler_pass(struct scheduler *scheduler, int64_t now, size_t max_starts)
{
    begin_decisions(scheduler, now);
    if (scheduler->own && scheduler->own->has_failed)
        return &scheduler->decisions;
    if (scheduler->has_variants)
        follow_clock(scheduler);

    scheduler->max_starts = max_starts;
    if (scheduler->preemption && preemption_begin_pass(scheduler)) {
        scheduler->blocked_shape = NULL;
        note_event(scheduler, false);
    }

    if (scheduler->own)
        own_begin_pass(scheduler);
    scheduler->rules.cycle->run(&scheduler->pass, scheduler->cycle_state);
    if (scheduler->own)
        own_end_pass(scheduler);

    if (scheduler->preemption)
        scheduler->decisions.next_pass =
            min_i64(scheduler->decisions.next_pass, preemption_next_time(scheduler));
    if (scheduler->has_variants)
        add_deadlines(scheduler);

    if (scheduler->policy.checks_caches)
        scheduler_check(scheduler);
    return &scheduler->decisions;
}

// The job keeps off reserved nodes if it can.
static bool start_if_it_fits(struct scheduler *scheduler, uint32_t ticket)
{
    struct pass *pass = &scheduler->pass;
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (shape->rejection || !pass_fits_now(pass, shape)) {
        if (!shape->original || !pass_fits_now(pass, shape->original))
            return false;
        variants_move(scheduler, ticket, shape->original);
    }

    pass_start(pass, ticket, &scheduler->nodes.free);
    return true;
}

const struct start *scheduler_start_now(struct scheduler *scheduler, uint32_t ticket, int64_t now)
{
    begin_decisions(scheduler, now);
    follow_clock(scheduler);

    // A preemptor has its room promised already.
    if (scheduler->running_by_ticket.items[ticket])
        return NULL;

    if (!users_may_start(&scheduler->users, scheduler_original_of(scheduler, ticket)))
        return NULL;

    scheduler->permits.ignores_limits = true;
    bool has_started = start_if_it_fits(scheduler, ticket);
    scheduler->permits.ignores_limits = false;
    if (!has_started)
        return NULL;

    add_deadlines(scheduler);
    return &array_last(&scheduler->decisions.starts);
}

const struct start *scheduler_start_on(struct scheduler *scheduler, uint32_t ticket,
                                       const struct given_nodes *given, int64_t now)
{
    begin_decisions(scheduler, now);
    follow_clock(scheduler);
    if (scheduler->running_by_ticket.items[ticket] || !given_nodes_start(scheduler, ticket, given))
        return NULL;

    add_deadlines(scheduler);
    return &array_last(&scheduler->decisions.starts);
}

static void take_off_nodes(struct scheduler *scheduler, uint32_t ticket)
{
    if (scheduler->running_by_ticket.items[ticket]->awaits_room)
        grace_withdraw_promise(scheduler, ticket);
    else
        scheduler_evict(scheduler, ticket, PREEMPT_MODE_RESUME);
}

static void evict_jobs_on(struct scheduler *scheduler, uint32_t node)
{
    // Go backwards, because a job that leaves the list is replaced by the last one.
    for (size_t count = scheduler->running.count; count > 0; count--) {
        const struct running_job *job = scheduler->running.items[count - 1];
        if (allocation_uses_node(&job->allocation, node))
            take_off_nodes(scheduler, job->ticket);
    }
}

const struct decisions *scheduler_set_node_state(struct scheduler *scheduler, uint32_t node,
                                                 enum node_state state, int64_t now)
{
    begin_decisions(scheduler, now);
    if (state == NODE_DOWN)
        evict_jobs_on(scheduler, node);

    nodes_set_state(&scheduler->nodes, node, state);
    scheduler->queue_needs_refresh = true;
    note_event(scheduler, false);
    return &scheduler->decisions;
}

void scheduler_set_presence(struct scheduler *scheduler, uint32_t node, enum presence presence)
{
    nodes_set_presence(&scheduler->nodes, node, presence);
    if (presence == NODE_PRESENT)
        note_event(scheduler, false);
}

const struct decisions *scheduler_interrupt(struct scheduler *scheduler, uint32_t ticket,
                                            int64_t now)
{
    begin_decisions(scheduler, now);
    take_off_nodes(scheduler, ticket);
    note_event(scheduler, false);
    return &scheduler->decisions;
}
