#include "loadgen/tracking/observation.h"

#include "loadgen/targets/quote.h"

// A pending job's message is kept only once the job is this old. Until then it says no more than
// that the job is new.
#define MIN_AGE_FOR_MESSAGE SECOND

// A job that completes later than this after an accepted stop has ignored the stop.
#define MAX_STOP_DELAY SECOND

// A watch that reports a change later than this, by the head's own stamp, is taken to lag.
#define MAX_WATCH_DELAY SECOND

// A head may put something unique, such as the job's id, into each message.
enum { MAX_TEXTS = 10000 };

const char *observation_keep_text(struct ledger *ledger, const char *text)
{
    if (!*text)
        return NULL;

    bool is_full = intern_count(&ledger->texts) >= MAX_TEXTS;
    if (is_full && intern_find(&ledger->texts, text, strlen(text)) == NO_INDEX)
        return NULL;
    return intern_text(&ledger->texts, text);
}

static const char *keep_quote(struct ledger *ledger, struct span words)
{
    return observation_keep_text(ledger, quote_of(ledger->target, words).text);
}

void observation_narrow_to_change(const struct ledger *ledger, struct time_window *when,
                                  int64_t stamp, struct call_times call)
{
    window_narrow(when, window_before(call.answered));

    // A watch tells of a change as it happens, which is finer than the head's stamps. But it may
    // have fallen behind, or be catching up after a break.
    struct time_window stamped = head_clock_translate(&ledger->clock, stamp);
    if (call.is_watched && stamped.latest >= call.answered - MAX_WATCH_DELAY)
        window_narrow(when, window_after(call.answered));
    else
        window_narrow(when, stamped);
}

static void narrow_end(const struct ledger *ledger, struct tracked_job *job,
                       const struct job_status *status, struct call_times call)
{
    struct time_window *end = &job->observed.end;
    if (!job_state_is_final(status->state)) {
        window_narrow(end, window_after(call.sent));
        return;
    }

    observation_narrow_to_change(ledger, end, status->ended, call);
}

// The end must have been narrowed first.
static void narrow_start(const struct ledger *ledger, struct tracked_job *job,
                         const struct job_status *status, struct call_times call)
{
    // Where jobs run as pods, those tell the start.
    if (target_has_pods(ledger->target) && status->state != JOB_COMPLETED)
        return;

    struct time_window *start = &job->observed.start;
    bool is_start_hidden = target_hides_start(ledger->target, job->plan.request);

    // A final state alone is no proof of a start, for a pending job can fail or be cancelled.
    bool is_running = status->state == JOB_RUNNING && !is_start_hidden;
    if (status->state == JOB_PENDING)
        window_narrow(start, window_after(call.sent));
    else if (is_running || status->started != NEVER)
        window_narrow(start, window_before(call.answered));
    window_narrow(start, head_clock_translate(&ledger->clock, status->started));

    if (status->state != JOB_COMPLETED)
        return;

    // A completed job has slept its whole run time, so it started at least that long before its
    // end. Where the head hides the start, the end must give the other bound too.
    struct time_window end = job->observed.end;
    struct time_window implied = window_before(end.latest - job->plan.runtime);
    if (is_start_hidden)
        implied.earliest = end.earliest - job->plan.runtime - MAX_EXIT_DELAY;
    window_narrow(start, implied);
}

// It allows a tenth of the run time, and a tenth of a second, for clocks that are not exact.
static bool has_ended_early(const struct tracked_job *job)
{
    int64_t longest_life = job->observed.end.latest - job->submit.sent;
    return longest_life < job->plan.runtime * 9 / 10 - SECOND / 10;
}

static bool has_ignored_stop(const struct ledger *ledger, const struct tracked_job *job,
                             struct call_times call)
{
    int64_t accepted = job->stop.accepted;
    if (accepted == NEVER)
        return false;
    if (!job_state_is_final(job->observed.state))
        return call.sent - accepted > ledger->target->http.timeout;

    return job->observed.state == JOB_COMPLETED &&
           job->observed.end.earliest - accepted > MAX_STOP_DELAY;
}

// Keeps the first explanation that the head gives of the job's present state, if that needs one.
static void keep_explanation(struct ledger *ledger, struct tracked_job *job,
                             const struct job_status *status, struct call_times call)
{
    struct job_observation *observed = &job->observed;
    if (observed->cause || observed->message)
        return;

    bool is_delayed =
        observed->state == JOB_PENDING && call.sent - job->submit.sent > MIN_AGE_FOR_MESSAGE;
    if (is_delayed || observed->state == JOB_FAILED || observed->state == JOB_REJECTED) {
        observed->cause = keep_quote(ledger, status->cause);
        observed->message = keep_quote(ledger, status->message);
    }
}

static void keep_pending_reason(struct ledger *ledger, struct job_observation *observed,
                                const struct job_status *status)
{
    if (status->pending_reason == PENDING_UNEXPLAINED)
        return;

    if (status->pending_reason == PENDING_LIMIT && observed->pending_reason != PENDING_LIMIT)
        observed->limit_message = keep_quote(ledger, status->message);
    observed->pending_reason = status->pending_reason;
}

void observation_apply(struct ledger *ledger, struct tracked_job *job,
                       const struct job_status *status, struct call_times call, bool is_first)
{
    // A job that only sleeps cannot reach a limit that is longer than its sleep.
    enum job_state state = status->state;
    if (state == JOB_TIMEOUT && job->plan.runtime < job->plan.limit)
        state = JOB_FAILED;

    bool is_change = is_first || job->problems.is_lost || state != job->observed.state;
    if (is_change) {
        ledger->last_change = call.answered;
        job->problems.is_lost = false;
        job->observed.state = state;
        job->observed.cause = NULL;

        // A pod or an event may have said why the job waits, before its record was first seen.
        if (state != JOB_PENDING || !target_has_pods(ledger->target))
            job->observed.message = NULL;
    }

    // To see a finished job once more tells nothing of its times.
    if (is_change || !job_state_is_final(state)) {
        narrow_end(ledger, job, status, call);
        narrow_start(ledger, job, status, call);
        if (state == JOB_COMPLETED)
            job->problems.ended_early = has_ended_early(job);
    }

    keep_explanation(ledger, job, status, call);
    keep_pending_reason(ledger, &job->observed, status);
    if (has_ignored_stop(ledger, job, call))
        job->problems.ignored_stop = true;
}
