// A schedule says what happened at each instant, but not in which order within it. So the replay
// applies all the events of an instant, and only then asks whether they can be explained.
#include "sim/audit/replay.h"

#include "sim/audit/fair_share.h"
#include "sim/audit/order_checks.h"
#include "sim/audit/sharing_checks.h"

static void report(struct auditor *auditor, const struct replay_event *event,
                   enum audit_fault fault)
{
    auditor_report(auditor, event->job, event->time, fault);
}

static bool runs_on(const struct auditor *auditor, const struct attempt *attempt, uint32_t node)
{
    for (size_t index = 0; index < attempt->attempt_node_count; index++)
        if (auditor_node_alloc(auditor, attempt, index)->node == node)
            return true;
    return false;
}

static void apply_node_change(struct audit_replay *replay, const struct replay_event *event)
{
    struct auditor *auditor = replay->auditor;
    struct downtime change = auditor->schedule->history.downtimes.items[event->subject];

    auditor->nodes[change.node].is_down = change.is_down;
    auditor->empty_nodes[change.node].is_down = change.is_down;
    if (change.is_down)
        replay->down_node_count++;
    else
        replay->down_node_count--;

    // This instant's ends have been applied, so the node must be empty whichever way it changes.
    if (auditor->nodes[change.node].allocation_count == 0)
        return;
    for (size_t index = 0; index < replay->running.entries.count; index++) {
        const struct attempt *attempt =
            auditor_attempt(auditor, replay->running.entries.items[index].item);
        if (runs_on(auditor, attempt, change.node))
            auditor_report(auditor, attempt->job, change.time, AUDIT_ON_DOWN_NODE);
    }
}

static void apply_start(struct audit_replay *replay, const struct replay_event *event)
{
    struct auditor *auditor = replay->auditor;
    int64_t planned_end = event->time + audit_planned_runtime(replay, event->job);
    heap_remove(&replay->waiting, event->job);
    heap_set(&replay->running, (uint32_t)event->subject, planned_end, event->subject);

    bool fits = auditor_acquire(auditor, event->subject);
    if (!fits)
        report(auditor, event, AUDIT_OVERBOOKED);
    if (!auditor_limits_are_kept(auditor, event->job))
        report(auditor, event, AUDIT_OVER_QUOTA);

    const struct attempt *attempt = auditor_attempt(auditor, event->subject);
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        uint32_t node = auditor_node_alloc(auditor, attempt, index)->node;
        if (auditor->nodes[node].is_down)
            report(auditor, event, AUDIT_ON_DOWN_NODE);
    }

    // A job that overflows a device must end at once.
    if (event->kind == REPLAY_START && audit_gpu_memory_overflows(auditor, event->subject))
        report(auditor, event, AUDIT_GPU_MEMORY_OVERFULL);
}

static void apply_end(struct audit_replay *replay, const struct replay_event *event)
{
    heap_remove(&replay->running, (uint32_t)event->subject);
    audit_work_done(replay->auditor, event->subject, event->time);
    auditor_release(replay->auditor, event->subject);
}

static void apply_event(struct audit_replay *replay, const struct replay_event *event)
{
    switch (event->kind) {
    case REPLAY_START_GAP_OVER: // it only makes an instant at which the order is checked
        break;
    case REPLAY_END:
        apply_end(replay, event);
        break;
    case REPLAY_NODE_CHANGE:
        apply_node_change(replay, event);
        break;
    case REPLAY_ENQUEUE:
        heap_set(&replay->waiting, event->job, audit_queue_key(replay, event->job), event->job);
        break;
    case REPLAY_DEQUEUE:
        heap_remove(&replay->waiting, event->job);
        break;
    case REPLAY_ZERO_LENGTH_RUN:
        apply_start(replay, event);
        apply_end(replay, event);
        break;
    case REPLAY_START:
        apply_start(replay, event);
        break;
    }
}

// Under fair share every start changes the order, so each is judged against the queue before it.
static void apply_event_under_fair_share(struct audit_replay *replay,
                                         const struct replay_event *event)
{
    uint32_t passed_job = NO_INDEX;
    if (replay_event_is_start(event))
        passed_job = audit_order_before_start(replay, event);

    apply_event(replay, event);
    audit_fair_share_apply(replay, event);

    if (passed_job != NO_INDEX)
        audit_order_after_backfill(replay, event, passed_job);
}

static int64_t priority_of(const struct auditor *auditor, uint32_t job)
{
    return request_ext(auditor_request(auditor, job))->queue.priority;
}

// Whether an event of the same instant explains why the attempt was interrupted.
static bool explains_interruption(const struct auditor *auditor, const struct replay_event *event,
                                  const struct attempt *attempt)
{
    if (attempt->interruption == INTERRUPTION_EVICTION) {
        int64_t ran = attempt->end - attempt->start;
        if (!replay_event_is_start(event) || ran < auditor->config->policy->min_runtime)
            return false;
        return priority_of(auditor, event->job) > priority_of(auditor, attempt->job);
    }

    if (event->kind != REPLAY_NODE_CHANGE)
        return false;
    struct downtime change = auditor->schedule->history.downtimes.items[event->subject];
    return change.is_down && runs_on(auditor, attempt, change.node);
}

static bool interruption_has_cause(const struct auditor *auditor, struct replay_instant instant,
                                   const struct attempt *attempt)
{
    for (const struct replay_event *event = instant.begin; event < instant.end; event++)
        if (explains_interruption(auditor, event, attempt))
            return true;
    return false;
}

static void check_interruptions(struct auditor *auditor, struct replay_instant instant)
{
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        if (event->kind != REPLAY_END)
            continue;

        const struct attempt *attempt = auditor_attempt(auditor, event->subject);
        if (attempt->interruption && !interruption_has_cause(auditor, instant, attempt))
            report(auditor, event, AUDIT_INTERRUPTED_WITHOUT_CAUSE);
    }
}

// Why the event's job failed as it started, or FAILURE_NONE if this is no such event.
static enum failure failure_at_start(const struct auditor *auditor,
                                     const struct replay_event *event)
{
    const struct schedule *schedule = auditor->schedule;
    if (event->kind != REPLAY_ZERO_LENGTH_RUN || schedule->states[event->job] != JOB_FAILED)
        return FAILURE_NONE;
    return schedule->failures[event->job];
}

// Whether an attempt of no length did run. It may have been in the way of another start at the same
// instant, although the replay has already released it.
static bool ran_briefly(const struct auditor *auditor, const struct replay_event *event)
{
    return event->kind == REPLAY_ZERO_LENGTH_RUN &&
           failure_at_start(auditor, event) == FAILURE_NONE;
}

// Whether the attempt overflows a device if it is counted with all that ran at its instant.
static bool may_have_overflowed(struct auditor *auditor, struct replay_instant instant,
                                size_t attempt)
{
    for (const struct replay_event *event = instant.begin; event < instant.end; event++)
        if (ran_briefly(auditor, event))
            auditor_acquire(auditor, event->subject);
    auditor_acquire(auditor, attempt);

    bool overflows = audit_gpu_memory_overflows(auditor, attempt);

    auditor_release(auditor, attempt);
    for (const struct replay_event *event = instant.begin; event < instant.end; event++)
        if (ran_briefly(auditor, event))
            auditor_release(auditor, event->subject);
    return overflows;
}

static void check_gpu_memory_failures(struct auditor *auditor, struct replay_instant instant)
{
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        if (failure_at_start(auditor, event) != FAILURE_GPU_MEMORY)
            continue;

        // A policy that respects GPU memory lets the job wait, and never fails it.
        bool should_have_waited = policy_respects_gpu_memory(auditor->config->policy);
        if (should_have_waited || !may_have_overflowed(auditor, instant, event->subject))
            report(auditor, event, AUDIT_FAILED_WITH_GPU_MEMORY_FREE);
    }
}

static void check_head_model(struct audit_replay *replay, struct replay_instant instant)
{
    struct auditor *auditor = replay->auditor;
    int64_t max_running = auditor->head.max_running;

    int64_t running = (int64_t)replay->running.entries.count;
    int64_t peak_running = running;
    for (const struct replay_event *event = instant.begin; event < instant.end; event++)
        if (ran_briefly(auditor, event))
            peak_running++;

    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        if (!replay_event_is_start(event))
            continue;

        if (event->time < replay->next_start)
            report(auditor, event, AUDIT_STARTS_TOO_CLOSE);
        replay->next_start = event->time + auditor->head.start_gap;

        if (running > max_running)
            report(auditor, event, AUDIT_HEAD_MEMORY_OVERFULL);
        if (failure_at_start(auditor, event) == FAILURE_HEAD_MEMORY && peak_running < max_running)
            report(auditor, event, AUDIT_FAILED_WITH_HEAD_MEMORY_FREE);
    }
}

static void replay_one_instant(struct audit_replay *replay, struct replay_instant instant)
{
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        if (replay->fair_share)
            apply_event_under_fair_share(replay, event);
        else
            apply_event(replay, event);
    }

    check_interruptions(replay->auditor, instant);
    check_gpu_memory_failures(replay->auditor, instant);
    check_head_model(replay, instant);
    audit_order_after_instant(replay, instant);
}

// The instant that begins with the event of this index.
static struct replay_instant instant_at(const replay_event_array *events, size_t first)
{
    int64_t time = events->items[first].time;
    size_t end = first;
    while (end < events->count && events->items[end].time == time)
        end++;
    return (struct replay_instant){
        .time = time,
        .begin = &events->items[first],
        .end = &events->items[end],
    };
}

static void replay_events(struct audit_replay *replay, const replay_event_array *events)
{
    struct auditor *auditor = replay->auditor;
    int64_t now = 0;
    size_t next = 0;
    while (next < events->count) {
        struct replay_instant instant = instant_at(events, next);
        audit_credit_work(auditor, &replay->running, instant.time - now);
        now = instant.time;
        replay_one_instant(replay, instant);
        next += (size_t)(instant.end - instant.begin);
    }

    // Attempts that still run when the clock stops must have work left.
    int64_t end = auditor->schedule->makespan;
    audit_credit_work(auditor, &replay->running, end - now);
    for (size_t index = 0; index < replay->running.entries.count; index++)
        audit_work_done(auditor, replay->running.entries.items[index].item, end);
}

void audit_replay(struct auditor *auditor)
{
    size_t request_count = intern_count(&auditor->config->workload->requests);
    struct audit_replay replay = {
        .auditor = auditor,
        .guarantees = policy_guarantees(auditor->config->policy),
        .last_tried_at = arena_zeroed(&auditor->arena, request_count, sizeof(int64_t)),
        .order_unknown_at = NEVER,
    };
    for (size_t request = 0; request < request_count; request++)
        replay.last_tried_at[request] = NEVER;
    if (replay.guarantees.order == QUEUE_ORDER_FAIR_SHARE)
        replay.fair_share = audit_fair_share_create(auditor);

    replay_event_array events = audit_list_events(auditor);
    replay_events(&replay, &events);

    array_free(&events);
    audit_fair_share_destroy(replay.fair_share);
    array_free(&replay.looked_past);
    heap_free(&replay.running);
    heap_free(&replay.waiting);
}
