// A schedule says what happened at each instant, but not in which order within it. So the replay
// applies all the events of an instant, and only then asks whether they can be explained.
#include "sim/audit/replay.h"

#include <string.h>

#include "sim/audit/holds.h"
#include "sim/audit/interruption_checks.h"
#include "sim/audit/limits.h"
#include "sim/audit/order_checks.h"
#include "sim/audit/place_checks.h"
#include "sim/audit/range_checks.h"
#include "sim/audit/reference.h"
#include "sim/audit/rights.h"
#include "sim/audit/sharing_checks.h"

// Between two events, the queue is checked at no more than so many changes of reservations, since
// those may recur for ever.
enum { MAX_QUIET_CHANGES = 16 };

static void report(struct auditor *auditor, const struct replay_event *event,
                   enum audit_fault fault)
{
    auditor_report(auditor, event->job, event->time, fault);
}

// `change` is 1 as something begins to keep jobs off a node, and -1 as it ends.
static void count_closure(struct audit_nodes *nodes, int64_t change, int64_t now)
{
    nodes->closure_count += change;
    if (change > 0)
        nodes->last_closed_at = now;
}

static void apply_node_change(struct auditor *auditor, const struct replay_event *event)
{
    struct downtime change = auditor->schedule->history.downtimes.items[event->subject];
    struct audit_node *node = auditor_node(auditor, change.node);
    node->is_down = change.is_down;
    if (change.is_down)
        node->went_down_at = change.time;
    count_closure(auditor->nodes, change.is_down ? 1 : -1, change.time);

    // This instant's ends have been applied, so the node must be empty whichever way it changes.
    for (size_t index = 0; index < node->holdings.count; index++) {
        uint32_t job = auditor_attempt(auditor, node->holdings.items[index].attempt)->job;
        auditor_report(auditor, job, change.time, AUDIT_ON_DOWN_NODE);
    }
}

static void apply_drain(const struct auditor *auditor, const struct replay_event *event)
{
    int64_t change = event->kind == REPLAY_DRAIN_BEGINS ? 1 : -1;
    auditor_node(auditor, event->subject)->drain_count += change;
    count_closure(auditor->nodes, change, event->time);
}

static void apply_instance_change(const struct auditor *auditor, const struct replay_event *event)
{
    const struct instance *instance = &auditor->schedule->instances.items[event->subject];
    struct audit_node *node = auditor_node(auditor, instance->node);
    node->needs_boot = event->kind != REPLAY_INSTANCE_UP;
    if (event->kind == REPLAY_INSTANCE_REMOVED && instance->removal != REMOVAL_IDLE)
        node->went_down_at = event->time;
    array_push(&auditor->nodes->changes, instance->node);
}

static void apply_start(struct audit_replay *replay, const struct replay_event *event)
{
    struct auditor *auditor = replay->auditor;
    const struct attempt *attempt = auditor_attempt(auditor, event->subject);
    replay->running_count++;
    audit_credit_work(auditor, attempt, event->time);

    if (!audit_nodes_acquire(auditor, (uint32_t)event->subject))
        report(auditor, event, AUDIT_OVERBOOKED);

    enum audit_fault fault = audit_limits_acquire(auditor, attempt);
    if (fault == AUDIT_OK)
        fault = audit_places(auditor, attempt);
    if (fault != AUDIT_OK)
        report(auditor, event, fault);

    // A job that overflows a device must end at once.
    if (event->kind == REPLAY_START && audit_gpu_memory_overflows(auditor, event->subject))
        report(auditor, event, AUDIT_GPU_MEMORY_OVERFULL);
}

static void apply_end(struct audit_replay *replay, const struct replay_event *event)
{
    struct auditor *auditor = replay->auditor;
    const struct attempt *attempt = auditor_attempt(auditor, event->subject);
    replay->running_count--;
    audit_credit_work(auditor, attempt, event->time);
    audit_work_done(auditor, event->subject, event->time);

    audit_nodes_release(auditor, (uint32_t)event->subject);
    audit_limits_release(auditor, attempt);
}

// The other kinds of event concern only the queue.
static void apply_event(struct audit_replay *replay, const struct replay_event *event)
{
    if (event->kind == REPLAY_NODE_CHANGE)
        apply_node_change(replay->auditor, event);
    if (event->kind == REPLAY_DRAIN_BEGINS || event->kind == REPLAY_DRAIN_ENDS)
        apply_drain(replay->auditor, event);
    if (replay_event_is_of_instance(event))
        apply_instance_change(replay->auditor, event);
    if (replay_event_is_start(event))
        apply_start(replay, event);
    if (event->kind == REPLAY_END || event->kind == REPLAY_ZERO_LENGTH_RUN)
        apply_end(replay, event);
}

// Why the event's job failed as it started, or FAILURE_NONE if this is no such event.
static enum failure failure_at_start(const struct auditor *auditor,
                                     const struct replay_event *event)
{
    if (event->kind != REPLAY_ZERO_LENGTH_RUN || auditor_did_all_work(auditor, event->job))
        return FAILURE_NONE;
    return auditor_failure(auditor, event->job);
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
                                uint32_t attempt)
{
    for (const struct replay_event *event = instant.begin; event < instant.end; event++)
        if (ran_briefly(auditor, event))
            audit_nodes_acquire(auditor, (uint32_t)event->subject);
    audit_nodes_acquire(auditor, attempt);

    bool overflows = audit_gpu_memory_overflows(auditor, attempt);

    audit_nodes_release(auditor, attempt);
    for (const struct replay_event *event = instant.begin; event < instant.end; event++)
        if (ran_briefly(auditor, event))
            audit_nodes_release(auditor, (uint32_t)event->subject);
    return overflows;
}

static void check_gpu_memory_failures(struct auditor *auditor, struct replay_instant instant)
{
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        if (failure_at_start(auditor, event) != FAILURE_GPU_MEMORY)
            continue;

        // A policy that respects GPU memory lets the job wait, and never fails it.
        bool should_have_waited = policy_respects_gpu_memory(auditor->config->policy);
        if (should_have_waited || !may_have_overflowed(auditor, instant, (uint32_t)event->subject))
            report(auditor, event, AUDIT_FAILED_WITH_GPU_MEMORY_FREE);
    }
}

static void check_head_model(struct audit_replay *replay, struct replay_instant instant)
{
    struct auditor *auditor = replay->auditor;
    int64_t max_running = auditor->head.max_running;

    int64_t running = replay->running_count;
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

static void apply_events_in_order(struct audit_replay *replay, struct replay_instant instant)
{
    audit_order_before_instant(replay, instant);
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        uint32_t passed_job = audit_order_before_event(replay, event);
        apply_event(replay, event);
        audit_order_after_event(replay, event, passed_job);
    }
}

static void replay_one_instant(struct audit_replay *replay, struct replay_instant instant)
{
    if (replay->queue) {
        apply_events_in_order(replay, instant);
    } else {
        for (const struct replay_event *event = instant.begin; event < instant.end; event++)
            apply_event(replay, event);
    }

    audit_interruptions(replay->auditor, instant);
    check_gpu_memory_failures(replay->auditor, instant);
    check_head_model(replay, instant);
    if (replay->queue)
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

// A waiting job may become free to start when a reservation begins or ends, with no other event.
static void replay_reservation_changes(struct audit_replay *replay, int64_t before)
{
    for (int count = 0; count < MAX_QUIET_CHANGES; count++) {
        int64_t time = replay->next_reservation_change;
        bool is_due = time < before && time <= replay->auditor->config->until;
        if (!replay->queue || !is_due || audit_queue_is_empty(replay->queue))
            return;
        replay_one_instant(replay, (struct replay_instant){.time = time});
    }
}

// Attempts that still run when the clock stops must have work left.
static void check_unfinished_work(struct auditor *auditor)
{
    for (size_t index = 0; index < auditor->schedule->history.attempts.count; index++)
        if (auditor_attempt(auditor, index)->end == NEVER)
            audit_work_done(auditor, index, auditor->schedule->makespan);
}

// Kubernetes' autoscaler adds no node for a pod of so low a priority.
static bool is_expendable(const struct auditor *auditor, const struct request *request)
{
    enum { EXPENDABLE_BELOW = -10 };
    const char *rule = policy_rule_name(auditor->config->policy, POLICY_AUTOSCALER);
    return strcmp(rule, "kubernetes") == 0 && audit_priority(auditor, request) < EXPENDABLE_BELOW;
}

// Ray's autoscaler adds up a group's fractions of GPUs, and so may launch too few nodes for it.
static bool is_misjudged_by_ray(const struct auditor *auditor, const struct request *request)
{
    const char *rule = policy_rule_name(auditor->config->policy, POLICY_AUTOSCALER);
    bool is_group = request->tasks > 1 || request_ext(request)->next_group;
    if (strcmp(rule, "ray") != 0 || !is_group)
        return false;

    for (const struct request *part = request; part; part = request_ext(part)->next_group)
        if (part->gpus % WHOLE != 0)
            return true;
    return false;
}

// Whether a job could surely start on the cluster as the replay has left it, which is for good.
static bool is_free_to_start(const struct auditor *auditor, uint32_t job)
{
    const struct request *request = auditor_request(auditor, job);
    int64_t end = auditor->schedule->makespan;
    if (audit_release_of(auditor, job).moment.time == NEVER ||
        !audit_fit_is_exact(auditor, request))
        return false;
    if (reference_switch_wait(auditor->config->policy, request) == NEVER ||
        audit_may_exceed_scaled_nodes(auditor, request) || is_expendable(auditor, request))
        return false;
    if (is_misjudged_by_ray(auditor, request))
        return false;

    struct audit_hold hold = audit_hold_of(auditor, job, end);
    bool reservations_change = audit_access_of(auditor, job, end)->until != NEVER;
    return !hold.charge && !hold.is_possible && !reservations_change &&
           audit_could_fit(auditor, job, end);
}

// Under any policy, a run that ends of itself leaves no job waiting that could run.
static void check_stranded_jobs(struct auditor *auditor)
{
    const struct schedule *schedule = auditor->schedule;

    // Deadlocked jobs keep their nodes for ever.
    for (size_t job = 0; job < schedule->submitted; job++)
        if (schedule->states[job] == JOB_RUNNING)
            return;

    for (uint32_t job = 0; job < schedule->submitted && !schedule->cut_off; job++)
        if (schedule->states[job] == JOB_PENDING && is_free_to_start(auditor, job))
            auditor_report(auditor, job, NEVER, AUDIT_LEFT_WAITING);
}

void audit_replay(struct auditor *auditor)
{
    struct audit_replay replay = {
        .auditor = auditor,
        .guarantees = policy_guarantees(auditor->config->policy),
    };
    audit_order_begin(&replay);

    replay_event_array events = audit_list_events(auditor);
    for (size_t next = 0; next < events.count;) {
        struct replay_instant instant = instant_at(&events, next);
        replay_reservation_changes(&replay, instant.time);
        replay_one_instant(&replay, instant);
        next += (size_t)(instant.end - instant.begin);
    }

    // After the end of the run, it is not known which instances would still have been there.
    const struct schedule *schedule = auditor->schedule;
    replay_reservation_changes(&replay, schedule->instances.count > 0 ? schedule->makespan : NEVER);
    check_unfinished_work(auditor);
    check_stranded_jobs(auditor);

    array_free(&events);
    if (replay.queue)
        audit_order_end(&replay);
}
