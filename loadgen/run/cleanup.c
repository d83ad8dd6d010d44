// The clean-up works in rounds. A round first looks at every record that is to be removed, and then
// takes the next step for each: a stop if it is live, and a delete if it has finished. A record is
// touched only if this very round has seen it with our tag, so an id that has passed to somebody
// else's job is left alone. No call is retried by itself: a failure shows in the next round's look.
#include "loadgen/run/cleanup.h"

#include "loadgen/tracking/pod_ledger.h"

#define MAX_PAUSE (SECOND / 2) // between rounds, unless a round's look takes longer

enum {
    MAX_CALLS_IN_FLIGHT = 32,

    // A job that goes on running after an accepted stop gets so many within the timeout.
    STOPS_PER_TIMEOUT = 3,
};

struct cleanup {
    struct dispatcher *dispatcher;
    int64_t timeout;
    int64_t began;

    // Progress is a backlog that is shorter than any before.
    int64_t min_steps;
    int64_t last_progress;

    // The present round.
    int64_t round_began;
    int64_t batch_began; // of the calls that it is sending
    bool has_complete_list;
};

static bool needs_removal(const struct dispatcher *dispatcher, const struct head_record *record)
{
    if (!tracked_job_is_closed(&dispatcher->ledger.jobs.items[record->job]))
        return false;
    if (record->state == RECORD_FINISHED)
        return dispatcher->target->api->offers[CALL_DELETE];
    return record->state != RECORD_GONE;
}

// Sends the call as soon as few enough are in flight. Returns false, without sending it, if the
// head has stopped answering or the user has given up.
static bool send_when_possible(const struct cleanup *cleanup, enum call_kind kind, uint32_t record)
{
    struct dispatcher *dispatcher = cleanup->dispatcher;
    for (;;) {
        int64_t silent_since = max_i64(dispatcher->last.success, cleanup->batch_began);
        int64_t deadline = silent_since + cleanup->timeout;
        if (dispatcher_has_given_up(dispatcher) || dispatcher_now(dispatcher) >= deadline)
            return false;
        if (dispatcher->in_flight[PURPOSE_CLEANUP] < MAX_CALLS_IN_FLIGHT)
            break;
        dispatcher_wait(dispatcher, deadline);
    }

    dispatcher_call_record(dispatcher, kind, PURPOSE_CLEANUP, record);
    return true;
}

// Without a list, a job whose submit got no answer can be found only by asking for its tag.
static void assume_unanswered_jobs_exist(struct ledger *ledger)
{
    for (size_t index = 0; index < ledger->jobs.count; index++) {
        const struct tracked_job *job = &ledger->jobs.items[index];
        if (tracked_job_is_closed(job) && job->record == NO_INDEX &&
            submit_may_have_landed(job->submit.state))
            ledger_assume_record(ledger, index);
    }
}

static bool was_seen_this_round(const struct cleanup *cleanup, const struct head_record *record)
{
    return record->last_found >= cleanup->round_began;
}

// Begins a round by finding out what is on the head.
static void look_at_head(struct cleanup *cleanup)
{
    struct dispatcher *dispatcher = cleanup->dispatcher;
    struct ledger *ledger = &dispatcher->ledger;

    cleanup->round_began = dispatcher_now(dispatcher);
    cleanup->has_complete_list = dispatcher_await_list(dispatcher, PURPOSE_CLEANUP);
    cleanup->batch_began = dispatcher_now(dispatcher);
    if (!cleanup->has_complete_list && dispatcher->target->api->uses_tags_as_ids)
        assume_unanswered_jobs_exist(ledger);

    // The list is the first thing to fail on an overloaded head, so any record that it has not
    // shown is asked about by itself.
    for (uint32_t index = 0; index < ledger->records.count; index++) {
        const struct head_record *record = &ledger->records.items[index];
        if (!needs_removal(dispatcher, record) || was_seen_this_round(cleanup, record))
            continue;
        if (!send_when_possible(cleanup, CALL_STATUS, index))
            break;
    }
    dispatcher_drain(dispatcher);
}

// When the head will have stopped writing to a finished record, or to a deleted one.
static int64_t end_of_grace(const struct head_record *record)
{
    return record->state_learnt + record->cleanup.delete_grace;
}

// The earliest time for the record's next stop, or for its delete.
static int64_t next_step_time(const struct cleanup *cleanup, const struct head_record *record)
{
    if (record->state == RECORD_FINISHED)
        return end_of_grace(record);
    if (record->cleanup.stop_accepted == NEVER)
        return LONG_AGO;
    return record->cleanup.stop_accepted + cleanup->timeout / STOPS_PER_TIMEOUT;
}

static void stop_and_delete(struct cleanup *cleanup)
{
    struct dispatcher *dispatcher = cleanup->dispatcher;
    const struct ledger *ledger = &dispatcher->ledger;
    cleanup->batch_began = dispatcher_now(dispatcher);

    for (uint32_t index = 0; index < ledger->records.count; index++) {
        const struct head_record *record = &ledger->records.items[index];
        if (!needs_removal(dispatcher, record) || !was_seen_this_round(cleanup, record))
            continue;
        if (next_step_time(cleanup, record) > cleanup->batch_began)
            continue;

        enum call_kind kind = CALL_DELETE;
        if (record_is_live(record))
            kind = CALL_STOP;
        if (!send_when_possible(cleanup, kind, index))
            break;
    }
    dispatcher_drain(dispatcher);
}

// What is left to do.
struct backlog {
    int64_t steps;
    bool needs_pause;     // some record needs more than a first delete that is due at once
    int64_t deletes_hold; // until this time, a deleted record may come back; or LONG_AGO
};

// Each state that the record has yet to pass is a step, and so is having a stop accepted.
static int64_t steps_left(const struct head_record *record)
{
    int64_t steps = RECORD_GONE - record->state;
    if (record->state < RECORD_FINISHED && record->cleanup.stop_accepted == NEVER)
        steps++;
    return steps;
}

// The head removes a deleted job's pods by itself, but that takes time.
static int64_t pods_left(const struct ledger *ledger)
{
    int64_t count = 0;
    for (size_t index = 0; index < ledger->jobs.count; index++)
        if (tracked_job_is_closed(&ledger->jobs.items[index]))
            count += pod_ledger_present(ledger, index);
    return count;
}

static struct backlog backlog_of(const struct dispatcher *dispatcher)
{
    int64_t pods = pods_left(&dispatcher->ledger);
    struct backlog backlog = {.steps = pods, .needs_pause = pods > 0, .deletes_hold = LONG_AGO};
    for (size_t index = 0; index < dispatcher->ledger.records.count; index++) {
        const struct head_record *record = &dispatcher->ledger.records.items[index];
        if (record->state == RECORD_GONE && record->cleanup.is_delete_sent)
            backlog.deletes_hold = max_i64(backlog.deletes_hold, end_of_grace(record));
        if (!needs_removal(dispatcher, record))
            continue;

        backlog.steps += steps_left(record);
        if (record->state != RECORD_FINISHED || record->cleanup.is_delete_sent ||
            record->cleanup.delete_grace > 0)
            backlog.needs_pause = true;
    }
    return backlog;
}

static bool should_give_up(const struct cleanup *cleanup, int64_t now)
{
    const struct dispatcher *dispatcher = cleanup->dispatcher;
    int64_t silent_since = max_i64(dispatcher->last.success, cleanup->began);
    return now - cleanup->last_progress >= cleanup->timeout ||
           now - silent_since >= cleanup->timeout || dispatcher_has_given_up(dispatcher);
}

// `look_ended` is when the present round had finished its look at the head.
static int64_t next_round_time(const struct cleanup *cleanup, const struct backlog *backlog,
                               int64_t look_ended)
{
    if (backlog->steps == 0)
        return backlog->deletes_hold;

    int64_t pause = 0;
    if (!cleanup->has_complete_list)
        pause = MAX_PAUSE;
    else if (backlog->needs_pause)
        pause = min_i64(cleanup->dispatcher->config->poll_interval, MAX_PAUSE);

    // A slow head gets as much rest as the look took.
    if (pause > 0)
        pause = max_i64(pause, look_ended - cleanup->round_began);
    int64_t time = max_i64(look_ended + pause, cleanup->dispatcher->throttled_until);
    return min_i64(time, cleanup->last_progress + cleanup->timeout);
}

static void sleep_until(struct dispatcher *dispatcher, int64_t time)
{
    while (dispatcher_now(dispatcher) < time && !dispatcher_has_given_up(dispatcher))
        dispatcher_wait(dispatcher, time);
}

static void run_rounds(struct cleanup *cleanup)
{
    struct dispatcher *dispatcher = cleanup->dispatcher;
    for (;;) {
        look_at_head(cleanup);
        int64_t now = dispatcher_now(dispatcher);

        struct backlog backlog = backlog_of(dispatcher);
        if (backlog.steps < cleanup->min_steps) {
            cleanup->min_steps = backlog.steps;
            cleanup->last_progress = now;
        }

        bool is_done = backlog.steps == 0 && cleanup->round_began >= backlog.deletes_hold;
        if (is_done || should_give_up(cleanup, now))
            return;

        stop_and_delete(cleanup);
        sleep_until(dispatcher, next_round_time(cleanup, &backlog, now));
    }
}

// Whether a closed job may be on the head although no record of it is known.
static bool may_exist_unseen(const struct tracked_job *job, bool has_complete_list)
{
    if (!tracked_job_is_closed(job) || job->record != NO_INDEX)
        return false;
    if (has_complete_list)
        return submit_may_land_later(job->submit.state);
    return submit_may_have_landed(job->submit.state);
}

static void report_leftover(struct ledger *ledger, const struct head_record *record,
                            struct cleanup_report *report)
{
    if (record->state == RECORD_UNCONFIRMED) {
        report->unsure++;
        return;
    }
    if (record->state == RECORD_FINISHED) {
        report->undeleted++;
        return;
    }

    struct tracked_job *job = &ledger->jobs.items[record->job];
    job->problems.is_left_behind = true;
    report->live++;
    if (job->stop.error)
        snprintf(report->stop_error.text, sizeof report->stop_error.text, "%s", job->stop.error);
}

// It also sets each job's `is_left_behind`.
static struct cleanup_report make_report(struct dispatcher *dispatcher, bool has_complete_list)
{
    struct ledger *ledger = &dispatcher->ledger;
    struct cleanup_report report = {.has_complete_list = has_complete_list};

    for (size_t index = 0; index < ledger->jobs.count; index++) {
        struct tracked_job *job = &ledger->jobs.items[index];
        job->problems.is_left_behind = false;
        if (may_exist_unseen(job, has_complete_list))
            report.unsure++;

        bool is_gone =
            job->record == NO_INDEX || ledger->records.items[job->record].state == RECORD_GONE;
        if (tracked_job_is_closed(job) && is_gone)
            report.pods += pod_ledger_present(ledger, index);
    }

    for (size_t index = 0; index < ledger->records.count; index++) {
        const struct head_record *record = &ledger->records.items[index];
        if (record->cleanup.stop_accepted != NEVER && record->state >= RECORD_FINISHED)
            report.stopped++;
        if (record->cleanup.is_delete_sent && record->state == RECORD_GONE)
            report.deleted++;
        if (needs_removal(dispatcher, record))
            report_leftover(ledger, record, &report);
    }
    return report;
}

struct cleanup_report cleanup_run(struct dispatcher *dispatcher)
{
    int64_t began = dispatcher_now(dispatcher);
    struct cleanup cleanup = {
        .dispatcher = dispatcher,
        .timeout = dispatcher->target->http.timeout,
        .began = began,
        .min_steps = INT64_MAX,
        .last_progress = began,
    };

    dispatcher->is_cleaning = true;
    run_rounds(&cleanup);
    dispatcher->is_cleaning = false;

    tally_raise_peak(&dispatcher->tally, PEAK_CLEANUP_TIME, dispatcher_now(dispatcher) - began);
    return make_report(dispatcher, cleanup.has_complete_list);
}
