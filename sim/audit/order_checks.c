// These checks report only what is certain. Where the schedule does not show which job was first in
// the queue, or the auditor cannot tell whether it fits (as with bundles), they stay silent.
#include "sim/audit/order_checks.h"

#include "sim/audit/fair_share.h"
#include "sim/audit/reference.h"

// The most that a priority counts for, either way, so that a key cannot overflow.
#define MAX_PRIORITY_CREDIT (INT64_MAX / 8)

// The starts of one instant, seen from the first job in the queue, which is still waiting.
struct backfill_check {
    struct audit_replay *replay;
    struct replay_instant instant; // under fair share, it has only the start that is being judged
    uint32_t first_job;
};

// With ageing, each level of priority counts as having been submitted so much earlier.
static int64_t priority_key(const struct auditor *auditor, uint32_t job)
{
    int64_t ageing = auditor->config->policy->ageing;
    int64_t priority = request_ext(auditor_request(auditor, job))->queue.priority;

    wide_int credit = (wide_int)priority * max_i64(ageing, 1);
    if (credit > MAX_PRIORITY_CREDIT)
        credit = MAX_PRIORITY_CREDIT;
    if (credit < -MAX_PRIORITY_CREDIT)
        credit = -MAX_PRIORITY_CREDIT;

    if (ageing == 0)
        return -(int64_t)credit;
    return auditor_job(auditor, job)->submit - (int64_t)credit;
}

int64_t audit_queue_key(const struct audit_replay *replay, uint32_t job)
{
    if (replay->guarantees.order == QUEUE_ORDER_PRIORITY)
        return priority_key(replay->auditor, job);
    if (replay->guarantees.order == QUEUE_ORDER_LIMIT)
        return audit_planned_runtime(replay, job);
    return 0;
}

static bool precedes(const struct audit_replay *replay, uint32_t job, uint32_t other)
{
    int64_t key = audit_queue_key(replay, job);
    int64_t other_key = audit_queue_key(replay, other);
    if (key != other_key)
        return key < other_key;
    return job < other;
}

// The first waiting job that is not held, or NO_INDEX. Some job must be waiting.
static uint32_t first_job_by_key(const struct audit_replay *replay)
{
    uint32_t top = heap_top(&replay->waiting)->item;
    if (!audit_job_is_held(replay, top))
        return top;

    uint32_t first = NO_INDEX;
    for (size_t index = 1; index < replay->waiting.entries.count; index++) {
        uint32_t job = replay->waiting.entries.items[index].item;
        bool is_earlier = first == NO_INDEX || precedes(replay, job, first);
        if (is_earlier && !audit_job_is_held(replay, job))
            first = job;
    }
    return first;
}

// The first job in the queue at the end of an instant, or NO_INDEX if that cannot be told.
static uint32_t first_job_after_instant(const struct audit_replay *replay, int64_t now)
{
    if (replay->guarantees.order == QUEUE_ORDER_UNSTATED)
        return NO_INDEX;
    if (!replay->fair_share)
        return first_job_by_key(replay);

    if (replay->guarantees.backfills_in_order && replay->order_unknown_at == now)
        return NO_INDEX;
    return audit_fair_share_first_job(replay, now);
}

static bool job_fits(struct auditor *auditor, uint32_t job)
{
    return audit_fits(auditor, auditor->nodes, auditor_request(auditor, job));
}

static bool job_is_bundled(const struct auditor *auditor, uint32_t job)
{
    return reference_is_bundled(auditor_request(auditor, job));
}

// For a waiting job that the policy would have started if it could.
static void check_cannot_start(struct audit_replay *replay, uint32_t job, int64_t now)
{
    struct auditor *auditor = replay->auditor;
    if (now < replay->next_start)
        return;

    // Jobs with the same request get the same answer, so one of them is enough.
    int64_t *last_tried_at = &replay->last_tried_at[auditor_job(auditor, job)->request];
    if (*last_tried_at == now)
        return;
    *last_tried_at = now;

    if (!auditor_limits_allow_start(auditor, job) || job_is_bundled(auditor, job))
        return;
    if (job_fits(auditor, job))
        auditor_report(auditor, job, now, AUDIT_WAITS_BUT_FITS);
}

// Whether the attempt started at this instant, ahead of the first job.
static bool is_backfilled(const struct backfill_check *check, size_t index)
{
    const struct audit_replay *replay = check->replay;
    const struct attempt *attempt = auditor_attempt(replay->auditor, index);

    // A job that was running when its trace began did not go through the queue.
    if (auditor_job(replay->auditor, attempt->job)->already_running)
        return false;
    if (replay->fair_share)
        return index == check->instant.begin->subject;
    return attempt->start == check->instant.time &&
           precedes(replay, check->first_job, attempt->job);
}

// Releases each backfilled attempt that is planned to end by `time`. NEVER releases them all.
static void release_backfilled(const struct backfill_check *check, int64_t time)
{
    struct replay_instant instant = check->instant;
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        if (event->kind != REPLAY_START || !is_backfilled(check, event->subject))
            continue;
        if (event->time + audit_planned_runtime(check->replay, event->job) <= time)
            auditor_release(check->replay->auditor, event->subject);
    }
}

// Undoes release_backfilled.
static void acquire_backfilled(const struct backfill_check *check, int64_t time)
{
    struct replay_instant instant = check->instant;
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        if (event->kind != REPLAY_START || !is_backfilled(check, event->subject))
            continue;
        if (event->time + audit_planned_runtime(check->replay, event->job) <= time)
            auditor_acquire(check->replay->auditor, event->subject);
    }
}

// Releases running attempts in the order of their planned ends, until the first job fits. Returns
// that time, which the backfilling papers call the shadow time. The backfilled attempts must have
// been released already.
static int64_t advance_to_shadow_time(const struct backfill_check *check)
{
    struct audit_replay *replay = check->replay;
    int64_t time = check->instant.time;

    while (!heap_is_empty(&replay->running) && !job_fits(replay->auditor, check->first_job)) {
        time = heap_min_key(&replay->running);
        while (heap_min_key(&replay->running) == time) {
            struct heap_entry ended = heap_pop(&replay->running);
            array_push(&replay->looked_past, ended);
            if (!is_backfilled(check, ended.item))
                auditor_release(replay->auditor, ended.item);
        }
    }
    return time;
}

// Undoes advance_to_shadow_time.
static void return_from_shadow_time(const struct backfill_check *check)
{
    struct audit_replay *replay = check->replay;
    while (replay->looked_past.count > 0) {
        struct heap_entry ended = array_pop(&replay->looked_past);
        heap_set(&replay->running, ended.item, ended.key, ended.tie);
        if (!is_backfilled(check, ended.item))
            auditor_acquire(replay->auditor, ended.item);
    }
}

// The first job must still fit at the time when it would have, had nothing been backfilled.
static void check_first_job_not_delayed(const struct backfill_check *check)
{
    struct auditor *auditor = check->replay->auditor;

    release_backfilled(check, NEVER);
    int64_t shadow_time = advance_to_shadow_time(check);
    acquire_backfilled(check, NEVER);

    // Only the backfilled jobs that run past the shadow time can be in its way.
    release_backfilled(check, shadow_time);
    if (!job_fits(auditor, check->first_job))
        auditor_report(auditor, check->first_job, check->instant.time, AUDIT_FIRST_JOB_DELAYED);
    acquire_backfilled(check, shadow_time);

    return_from_shadow_time(check);
}

// Checks the instant's starts under an order that does not change while jobs wait.
static void check_backfilled_starts(const struct backfill_check *check)
{
    struct audit_replay *replay = check->replay;
    struct auditor *auditor = replay->auditor;
    struct replay_instant instant = check->instant;

    // A job of no length frees its resources at once, and that sets off another pass.
    bool had_several_passes = false;
    const struct replay_event *backfilled = NULL;
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        // An evicted job is back in the queue only after others have started.
        if (event->kind == REPLAY_END &&
            auditor_attempt(auditor, event->subject)->interruption == INTERRUPTION_EVICTION)
            return;

        if (event->kind == REPLAY_ZERO_LENGTH_RUN)
            had_several_passes = true;
        if (replay_event_is_start(event) && is_backfilled(check, event->subject))
            backfilled = event;
    }
    if (!backfilled || job_is_bundled(auditor, check->first_job))
        return;

    // In an earlier pass, a job of no length may have filled the first job's quota or throttle.
    const struct request *request = auditor_request(auditor, check->first_job);
    bool has_limits =
        auditor->config->policy->quota_count > 0 || request_ext(request)->queue.max_running > 0;
    bool may_have_been_held = had_several_passes && has_limits;
    if (replay->guarantees.never_backfills && !may_have_been_held)
        auditor_report(auditor, backfilled->job, instant.time, AUDIT_OUT_OF_TURN);

    // Another job may have been first, and have had the reservation: in an earlier pass, or before
    // it came to be held.
    bool was_first_throughout =
        !had_several_passes && check->first_job == heap_top(&replay->waiting)->item;
    if (replay->guarantees.protects_first_job && was_first_throughout)
        check_first_job_not_delayed(check);
}

void audit_order_after_instant(struct audit_replay *replay, struct replay_instant instant)
{
    if (heap_is_empty(&replay->waiting) || !replay->guarantees.passes_at_each_event)
        return;

    if (replay->guarantees.starts_all_that_fit) {
        for (size_t index = 0; index < replay->waiting.entries.count; index++)
            check_cannot_start(replay, replay->waiting.entries.items[index].item, instant.time);
        return;
    }

    uint32_t first_job = first_job_after_instant(replay, instant.time);
    if (first_job == NO_INDEX)
        return;
    check_cannot_start(replay, first_job, instant.time);

    // Under fair share, each start has been checked on its own.
    if (!replay->fair_share) {
        struct backfill_check check = {
            .replay = replay, .instant = instant, .first_job = first_job};
        check_backfilled_starts(&check);
    }
}

uint32_t audit_order_before_start(struct audit_replay *replay, const struct replay_event *start)
{
    struct auditor *auditor = replay->auditor;
    int64_t now = start->time;
    if (!replay->guarantees.passes_at_each_event || replay->order_unknown_at == now)
        return NO_INDEX;
    if (auditor_job(auditor, start->job)->already_running)
        return NO_INDEX;

    // A job of no length hides where one pass ended and the next began.
    if (start->kind == REPLAY_ZERO_LENGTH_RUN) {
        replay->order_unknown_at = now;
        return NO_INDEX;
    }

    uint32_t first_job = audit_fair_share_first_job(replay, now);
    if (first_job == start->job)
        return NO_INDEX;

    // Once past the first job, such a pass goes on in the order that it found, although its starts
    // change the scores.
    if (replay->guarantees.backfills_in_order)
        replay->order_unknown_at = now;

    if (first_job == NO_INDEX || job_is_bundled(auditor, first_job))
        return NO_INDEX;
    if (replay->guarantees.never_backfills || job_fits(auditor, first_job)) {
        auditor_report(auditor, start->job, now, AUDIT_OUT_OF_TURN);
        return NO_INDEX;
    }
    return first_job;
}

void audit_order_after_backfill(struct audit_replay *replay, const struct replay_event *start,
                                uint32_t first_job)
{
    if (!replay->guarantees.protects_first_job)
        return;

    struct backfill_check check = {
        .replay = replay,
        .instant = {.time = start->time, .begin = start, .end = start + 1},
        .first_job = first_job,
    };
    check_first_job_not_delayed(&check);
}
