// These checks report only what is certain. Where the schedule does not show which job was first in
// the queue, or the auditor cannot tell whether it fits (as with bundles), they stay silent, and
// count the instant as unjudged.
#include "sim/audit/order_checks.h"

#include "sim/audit/fair_share.h"
#include "sim/audit/limits.h"
#include "sim/audit/reference.h"
#include "sim/audit/rights.h"

// With accounts, fair share compares whole branches of their tree, which the auditor does not do.
static bool knows_order(const struct audit_replay *replay)
{
    if (replay->guarantees.order == QUEUE_ORDER_FAIR_SHARE)
        return replay->auditor->config->policy->accounts.association_count == 0;
    return replay->guarantees.order != QUEUE_ORDER_UNSTATED;
}

void audit_order_begin(struct audit_replay *replay)
{
    struct policy_guarantees guarantees = replay->guarantees;
    if (!knows_order(replay) && !guarantees.starts_all_that_fit)
        return;
    if (!guarantees.passes_at_each_event || replay->auditor->has_grace)
        return;

    replay->auditor->findings.order_is_checked = true;
    replay->queue = audit_queue_create(replay->auditor);
    replay->forecasts = audit_forecasts_create(replay->auditor);
    replay->order_unknown_at = NEVER;
    replay->last_unjudged = NEVER;
    if (guarantees.order == QUEUE_ORDER_FAIR_SHARE && knows_order(replay))
        replay->fair_share = audit_fair_share_create(replay->auditor);
}

void audit_order_end(struct audit_replay *replay)
{
    audit_queue_destroy(replay->queue);
    audit_forecasts_destroy(replay->forecasts);
    audit_fair_share_destroy(replay->fair_share);
    array_free(&replay->backfilled);
}

static void count_unjudged(struct audit_replay *replay, int64_t now)
{
    if (replay->last_unjudged != now)
        replay->auditor->findings.unjudged_instants++;
    replay->last_unjudged = now;
}

static void note_opening(const struct audit_replay *replay)
{
    audit_queue_note_opening(replay->queue);
    audit_forecasts_note_opening(replay->forecasts);
}

static bool is_eviction(const struct auditor *auditor, const struct replay_event *event)
{
    return event->kind == REPLAY_END &&
           auditor_attempt(auditor, event->subject)->interruption == INTERRUPTION_EVICTION;
}

// A node that takes no time to boot is up only after a pass, and one that is drained goes after
// one.
static bool follows_a_pass(const struct auditor *auditor, const struct replay_event *event)
{
    if (!replay_event_is_of_instance(event))
        return false;

    const struct instance *instance = &auditor->schedule->instances.items[event->subject];
    if (event->kind == REPLAY_INSTANCE_REMOVED && instance->removal == REMOVAL_DRAINED)
        return true;
    return instance->launched == event->time && !instance->is_initial;
}

void audit_order_before_instant(struct audit_replay *replay, struct replay_instant instant)
{
    size_t join_count = 0;
    bool has_late_release = false;
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        join_count += event->kind >= REPLAY_RELEASE && event->kind <= REPLAY_LATE_RELEASE;
        has_late_release |= event->kind == REPLAY_LATE_RELEASE;

        // Such a job is in the queue only after others have started.
        if (event->kind == REPLAY_LATE_RELEASE || is_eviction(replay->auditor, event))
            replay->order_unknown_at = instant.time;
        if (follows_a_pass(replay->auditor, event))
            replay->order_unknown_at = instant.time;
    }
    replay->joins_are_in_doubt = has_late_release && join_count > 1;

    if (instant.time >= replay->next_reservation_change) {
        note_opening(replay);
        replay->next_reservation_change =
            audit_next_reservation_change(replay->auditor, instant.time);
    }
}

// Whether the auditor's "it fits" is certain for a waiting job.
static bool fit_is_certain(const struct audit_replay *replay, uint32_t job, int64_t now)
{
    const struct sim_config *config = replay->auditor->config;
    const struct request *request = auditor_request(replay->auditor, job);
    int64_t waited = now - audit_queue_joined_at(replay->queue, job);
    return audit_fit_is_exact(replay->auditor, request) &&
           waited >= reference_switch_wait(config->policy, request);
}

// The first job in the queue. NO_INDEX if all are held, or if the auditor cannot judge its turn.
static uint32_t first_job(struct audit_replay *replay, int64_t now)
{
    audit_queue_refresh(replay->queue, now);
    struct audit_turn turn;
    if (replay->fair_share)
        turn = audit_fair_share_first(replay, now);
    else
        turn = audit_queue_first(replay->queue, 0, now);

    if (turn.job == NO_INDEX)
        return NO_INDEX;
    if (turn.is_in_doubt || !fit_is_certain(replay, turn.job, now)) {
        count_unjudged(replay, now);
        return NO_INDEX;
    }
    return turn.job;
}

// For a waiting job that the policy would have started if it could.
static void check_cannot_start(void *context, uint32_t job, int64_t now)
{
    struct audit_replay *replay = context;
    if (now < replay->next_start || !fit_is_certain(replay, job, now))
        return;
    if (audit_fits_now(replay->forecasts, job, now))
        auditor_report(replay->auditor, job, now, AUDIT_WAITS_BUT_FITS);
}

// What the events of one instant mean for the first job, which is still waiting after them.
struct instant_summary {
    const struct replay_event *last_backfilled; // NULL if no job passed it
    bool had_privileged_start; // of a job that may go ahead of it whatever the order
    bool had_several_passes;
    bool has_held_jobs_ahead; // whose limits the instant's starts count towards
};

// A job that starts in the same instant may have been the first in the queue before that.
static bool may_have_gone_ahead(const struct auditor *auditor, struct replay_instant instant,
                                uint32_t job, uint32_t first)
{
    bool may = audit_may_go_ahead(auditor, job, first);
    if (auditor->config->policy->preemption.basis == PREEMPT_BY_PRIORITY)
        return may;

    for (const struct replay_event *event = instant.begin; event < instant.end && !may; event++)
        may = replay_event_is_start(event) && audit_may_go_ahead(auditor, job, event->job);
    return may;
}

// Also lists the attempts that passed the first job, and still run, in the replay's `backfilled`.
static struct instant_summary summarise(struct audit_replay *replay, struct replay_instant instant,
                                        uint32_t first)
{
    const struct auditor *auditor = replay->auditor;
    struct instant_summary summary = {0};
    replay->backfilled.count = 0;

    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        // A job of no length frees its resources at once, and that sets off another pass.
        if (event->kind == REPLAY_ZERO_LENGTH_RUN)
            summary.had_several_passes = true;

        // A job that was running when its trace began did not go through the queue.
        if (!replay_event_is_start(event) || auditor_job(auditor, event->job)->already_running)
            continue;

        const struct attempt *attempt = auditor_attempt(auditor, event->subject);
        summary.has_held_jobs_ahead |= audit_queue_is_held_ahead(replay->queue, first, attempt);
        if (audit_queue_precedes(replay->queue, first, event->job)) {
            summary.last_backfilled = event;
            summary.had_privileged_start |=
                may_have_gone_ahead(auditor, instant, event->job, first);
            if (event->kind == REPLAY_START)
                array_push(&replay->backfilled, (uint32_t)event->subject);
        }
    }
    return summary;
}

// Checks the instant's starts under an order that does not change while jobs wait.
static void check_backfilled_starts(struct audit_replay *replay, struct replay_instant instant,
                                    uint32_t first)
{
    struct auditor *auditor = replay->auditor;
    struct instant_summary summary = summarise(replay, instant, first);
    if (!summary.last_backfilled)
        return;

    // In an earlier pass, a job of no length may have filled one of the first job's limits.
    bool may_have_been_held = summary.had_several_passes && audit_has_limits(auditor, first);
    if (replay->order_unknown_at == instant.time || summary.had_privileged_start ||
        may_have_been_held) {
        count_unjudged(replay, instant.time);
        return;
    }

    if (replay->guarantees.never_backfills)
        auditor_report(auditor, summary.last_backfilled->job, instant.time, AUDIT_OUT_OF_TURN);
    if (!replay->guarantees.protects_first_job)
        return;

    // Another job may have been first, and have had the reservation: in an earlier pass, or before
    // it came to be held.
    if (summary.had_several_passes || summary.has_held_jobs_ahead)
        count_unjudged(replay, instant.time);
    else if (audit_is_delayed_by(replay->forecasts, first, instant.time, replay->backfilled.items,
                                 replay->backfilled.count))
        auditor_report(auditor, first, instant.time, AUDIT_FIRST_JOB_DELAYED);
}

void audit_order_after_instant(struct audit_replay *replay, struct replay_instant instant)
{
    if (audit_queue_is_empty(replay->queue))
        return;

    if (replay->guarantees.starts_all_that_fit) {
        audit_queue_refresh(replay->queue, instant.time);
        audit_queue_visit_groups(replay->queue, instant.time, check_cannot_start, replay);
        return;
    }
    if (replay->fair_share && replay->guarantees.backfills_in_order &&
        replay->order_unknown_at == instant.time)
        return;

    uint32_t first = first_job(replay, instant.time);
    if (first == NO_INDEX)
        return;
    check_cannot_start(replay, first, instant.time);

    // Under fair share, each start has been checked on its own.
    if (!replay->fair_share)
        check_backfilled_starts(replay, instant, first);
}

static void give_up_instant(struct audit_replay *replay, int64_t now)
{
    replay->order_unknown_at = now;
    count_unjudged(replay, now);
}

// Under fair share every start changes the order, so each is judged against the queue before it.
uint32_t audit_order_before_event(struct audit_replay *replay, const struct replay_event *event)
{
    struct auditor *auditor = replay->auditor;
    int64_t now = event->time;
    if (!replay->fair_share || !replay_event_is_start(event))
        return NO_INDEX;
    if (auditor_job(auditor, event->job)->already_running)
        return NO_INDEX;

    // A job of no length hides where one pass ended and the next began.
    if (event->kind == REPLAY_ZERO_LENGTH_RUN || replay->order_unknown_at == now) {
        give_up_instant(replay, now);
        return NO_INDEX;
    }

    uint32_t first = first_job(replay, now);
    if (first == event->job)
        return NO_INDEX;

    // Once past the first job, such a pass goes on in the order that it found, although its starts
    // change the scores.
    if (replay->guarantees.backfills_in_order)
        replay->order_unknown_at = now;
    if (first == NO_INDEX || audit_may_go_ahead(auditor, event->job, first))
        return NO_INDEX;

    if (replay->guarantees.never_backfills || audit_fits_now(replay->forecasts, first, now)) {
        auditor_report(auditor, event->job, now, AUDIT_OUT_OF_TURN);
        return NO_INDEX;
    }
    return first;
}

static bool takes_job_from_queue(const struct auditor *auditor, const struct replay_event *event)
{
    return replay_event_is_start(event) &&
           !audit_never_left_queue(auditor, auditor_attempt(auditor, event->subject));
}

static void update_queue(struct audit_replay *replay, const struct replay_event *event)
{
    const struct auditor *auditor = replay->auditor;
    if (event->kind == REPLAY_ARRIVE)
        audit_queue_join(replay->queue, event->job, auditor_job(auditor, event->job)->submit,
                         replay->joins_are_in_doubt);
    if (event->kind == REPLAY_LATE_RELEASE)
        audit_queue_leave(replay->queue, event->job);
    if (event->kind == REPLAY_RELEASE || event->kind == REPLAY_LATE_RELEASE)
        audit_queue_join(replay->queue, event->job, event->time, replay->joins_are_in_doubt);
    if (event->kind == REPLAY_RESUME)
        audit_queue_resume(replay->queue, event->job);
    if (event->kind == REPLAY_DEQUEUE || takes_job_from_queue(auditor, event))
        audit_queue_leave(replay->queue, event->job);
    if (event->kind == REPLAY_END)
        audit_queue_note_end(replay->queue, auditor_attempt(auditor, event->subject));
    if (event->kind == REPLAY_NODE_CHANGE || event->kind == REPLAY_DRAIN_ENDS)
        note_opening(replay);
}

void audit_order_after_event(struct audit_replay *replay, const struct replay_event *event,
                             uint32_t passed_job)
{
    update_queue(replay, event);
    if (replay->fair_share)
        audit_fair_share_apply(replay, event);
    if (passed_job == NO_INDEX || !replay->guarantees.protects_first_job)
        return;

    uint32_t attempt = (uint32_t)event->subject;
    if (audit_is_delayed_by(replay->forecasts, passed_job, event->time, &attempt, 1))
        auditor_report(replay->auditor, passed_job, event->time, AUDIT_FIRST_JOB_DELAYED);
}
