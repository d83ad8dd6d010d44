#include "sim/audit/job_checks.h"

#include "base/util/memory.h"
#include "sim/audit/admission.h"
#include "sim/audit/allocation_checks.h"
#include "sim/audit/holds.h"
#include "sim/audit/reservations.h"
#include "workloads/model/request_source.h"

// A run time that outlasts any simulation, yet can be added to a time without overflow.
#define ENDLESS_RUNTIME (200000 * YEAR)

// What a job's attempts so far add up to.
struct job_progress {
    const struct attempt *last; // NULL before the first
    int64_t first_start;
    int64_t saved_work;    // by checkpoints
    int64_t lost_attempts; // so many in a row were ended by a node, with nothing saved
};

struct job_ending {
    enum job_state state;
    int64_t time; // NEVER if the clock stops first
};

// A checkpoint follows each full period of work, unless the work ends there.
static int64_t checkpoint_count(struct checkpoint checkpoint, int64_t work)
{
    if (checkpoint.every == 0 || work == 0)
        return 0;

    int64_t periods = work / checkpoint.every;
    if (work % checkpoint.every == 0)
        return periods - 1;
    return periods;
}

static int64_t attempt_length(struct checkpoint checkpoint, int64_t work)
{
    wide_int length = work + (wide_int)checkpoint_count(checkpoint, work) * checkpoint.cost;
    return length > DURATION_MAX ? DURATION_MAX : (int64_t)length;
}

// With notice enough, a job makes one more checkpoint, which is finished just as its node goes.
static int64_t work_saved_by(const struct attempt *attempt, struct checkpoint checkpoint,
                             int64_t work_left)
{
    if (checkpoint.every == 0)
        return 0;

    int64_t ran = attempt->end - attempt->start;
    int64_t finished = min_i64(checkpoint_count(checkpoint, work_left),
                               ran / (checkpoint.every + checkpoint.cost));
    int64_t saved = finished * checkpoint.every;
    if (attempt->notice == 0 || checkpoint.cost > attempt->notice)
        return saved;

    int64_t work_done = ran - (finished + 1) * checkpoint.cost;
    return max_i64(saved, min_i64(work_done, work_left));
}

// When the job may run again after this attempt was interrupted.
static int64_t next_start_after(const struct auditor *auditor, const struct attempt *attempt)
{
    if (attempt->mode == PREEMPT_MODE_CANCEL)
        return NEVER;
    if (attempt->mode == PREEMPT_MODE_REQUEUE)
        return attempt->end + auditor->config->policy->preemption.requeue_delay;
    return attempt->end;
}

// When the attempt is killed: at its job's limit, or as the reservation that confines it ends.
static int64_t kill_time(const struct auditor *auditor, const struct attempt *attempt)
{
    int64_t limit = auditor_job(auditor, attempt->job)->limit;
    int64_t deadline = audit_access_of(auditor, attempt->job, attempt->start)->deadline;
    if (auditor_was_under_way(auditor, attempt) && attempt->deadline == NEVER)
        deadline = NEVER;
    return limit == NEVER ? deadline : min_i64(attempt->start + limit, deadline);
}

// Checks an attempt against those before it, and adds it to the job's progress.
static enum audit_fault check_attempt(const struct auditor *auditor, const struct attempt *attempt,
                                      struct job_progress *progress)
{
    const struct job *job = auditor_job(auditor, attempt->job);
    const struct request *request = auditor_request(auditor, attempt->job);
    struct checkpoint checkpoint = request_ext(request)->queue.checkpoint;
    int64_t work_left = job->runtime - progress->saved_work;

    const struct attempt *previous = progress->last;
    progress->last = attempt;
    if (!previous)
        progress->first_start = attempt->start;
    else if (!previous->interruption || previous->end > attempt->start)
        return AUDIT_RESTARTED_UNINTERRUPTED;
    else if (attempt->start < next_start_after(auditor, previous))
        return AUDIT_STARTED_WHILE_HELD;

    // What a slowed job saved depends on other jobs, so it is only checked that work does not grow.
    if (previous && auditor->jobs_can_slow) {
        if (attempt->length > previous->length)
            return AUDIT_WRONG_WORK_LEFT;
    } else if (attempt->length != attempt_length(checkpoint, work_left)) {
        return AUDIT_WRONG_WORK_LEFT;
    }

    if (!attempt->interruption)
        return AUDIT_OK;

    int64_t ran = attempt->end - attempt->start;
    bool was_done = !auditor->jobs_can_slow && ran >= attempt->length;
    if (was_done || attempt->end >= kill_time(auditor, attempt) || attempt->end >= job->cancel)
        return AUDIT_INTERRUPTED_TOO_LATE;

    int64_t saved = work_saved_by(attempt, checkpoint, work_left);
    progress->saved_work += saved;

    if (saved > 0)
        progress->lost_attempts = 0;
    else if (attempt->interruption == INTERRUPTION_NODE)
        progress->lost_attempts++;
    return AUDIT_OK;
}

// Whether the job never reached the scheduler, because its submit timed out or was still under way
// when the clock stopped. If so, `ending` is what must have become of it.
static bool is_stopped_by_head(const struct auditor *auditor, size_t job, struct job_ending *ending)
{
    int64_t submit = auditor_job(auditor, job)->submit;
    int64_t served = auditor->submit_served_at[job];
    int64_t answered = submit + min_i64(served - submit, auditor->head.timeout);

    if (answered > auditor->config->until) {
        *ending = (struct job_ending){.state = JOB_PENDING, .time = NEVER};
        return true;
    }
    *ending = (struct job_ending){.state = JOB_FAILED, .time = answered};
    return answered < served;
}

// A job cannot be cancelled before the scheduler knows of it.
static int64_t cancel_time(const struct auditor *auditor, size_t job)
{
    int64_t cancel =
        min_i64(auditor_job(auditor, job)->cancel, audit_release_of(auditor, job).cancel);
    return max_i64(cancel, auditor->submit_served_at[job]);
}

static enum audit_fault check_start(const struct auditor *auditor, size_t job,
                                    const struct job_progress *progress)
{
    int64_t start = auditor->schedule->outcomes[job].start;
    if (start < auditor->submit_served_at[job])
        return AUDIT_STARTED_BEFORE_SUBMIT;
    if (start < audit_release_of(auditor, job).moment.time)
        return AUDIT_STARTED_WHILE_HELD;

    const struct attempt *last = progress->last;
    int64_t first_start = last ? progress->first_start : NEVER;
    if (start != first_start)
        return AUDIT_WRONG_START;

    if (last && (last->start >= cancel_time(auditor, job) || last->start > auditor->config->until))
        return AUDIT_STARTED_TOO_LATE;
    return AUDIT_OK;
}

static bool nodes_can_fail(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->time_to_failure > 0 || pool->outage_count > 0 || pool->spot.mean_lifetime > 0)
            return true;
    }
    return cluster->node_event_count > 0;
}

static enum audit_fault check_failure(const struct auditor *auditor, size_t job,
                                      const struct job_progress *progress)
{
    const struct schedule *schedule = auditor->schedule;
    const struct attempt *last = progress->last;
    bool ends_with_last_attempt = last && last->end == schedule->outcomes[job].end;
    enum failure failure = auditor_failure(auditor, job);

    if (failure == FAILURE_NODES_DOWN) {
        if (!nodes_can_fail(auditor->config->cluster))
            return AUDIT_FAILED_WITH_NODES_UP;
        return AUDIT_OK;
    }

    if (failure == FAILURE_ATTEMPTS) {
        // Lost attempts cannot be counted where the saved work is not known.
        bool is_count_right =
            auditor->jobs_can_slow || progress->lost_attempts == auditor->config->max_attempts;
        if (!ends_with_last_attempt || !is_count_right)
            return AUDIT_GIVEN_UP_AT_WRONG_ATTEMPT;
        return AUDIT_OK;
    }

    // Any other failure happens as the job starts. The replay checks its cause.
    if (!ends_with_last_attempt || last->start != last->end)
        return AUDIT_WRONG_END;
    return AUDIT_OK;
}

// How long the job's final attempt would run, were there no limit and no cancellation.
static int64_t final_runtime(const struct auditor *auditor, const struct attempt *final)
{
    if (!auditor->jobs_can_slow)
        return final->length;

    // The schedule is believed here, and the replay checks how long the work took.
    if (auditor_did_all_work(auditor, final->job))
        return auditor->schedule->outcomes[final->job].end - final->start;
    return ENDLESS_RUNTIME;
}

// How the final attempt ends, unless the job is cancelled first.
static struct job_ending natural_ending(const struct auditor *auditor, const struct attempt *final)
{
    int64_t finish = final->start + final_runtime(auditor, final);

    // A job may wait for its peers for ever. The replay checks that it did no more than its work.
    bool has_peers = request_source(auditor_request(auditor, final->job))->peers != NULL;
    if (has_peers && !auditor_did_all_work(auditor, final->job))
        finish = NEVER;

    int64_t killed_at = kill_time(auditor, final);
    if (killed_at < finish)
        return (struct job_ending){.state = JOB_TIMEOUT, .time = killed_at};

    bool fails = request_source(auditor_request(auditor, final->job))->fails;
    return (struct job_ending){.state = fails ? JOB_FAILED : JOB_COMPLETED, .time = finish};
}

// `last` is the job's last attempt, or NULL.
static struct job_ending expected_ending(const struct auditor *auditor, size_t job,
                                         const struct attempt *last)
{
    struct job_ending ending = {.state = JOB_CANCELLED, .time = cancel_time(auditor, job)};
    bool runs_to_end = last && !last->interruption;
    if (runs_to_end && natural_ending(auditor, last).time <= ending.time)
        ending = natural_ending(auditor, last);

    if (last && last->interruption && last->mode == PREEMPT_MODE_CANCEL) {
        bool fails = last->interruption == INTERRUPTION_NODE ||
                     auditor->config->policy->preemption.fails_victims;
        ending.state = fails ? JOB_FAILED : JOB_CANCELLED;
        ending.time = last->end;
    }

    if (ending.time == NEVER || ending.time > auditor->config->until) {
        ending.state = runs_to_end ? JOB_RUNNING : JOB_PENDING;
        ending.time = NEVER;
    }
    return ending;
}

static enum audit_fault check_end(const struct auditor *auditor, size_t job,
                                  const struct job_progress *progress)
{
    enum job_state state = auditor->schedule->states[job];
    enum failure failure = auditor_failure(auditor, job);
    bool follows_from_attempts =
        failure == FAILURE_OWN || failure == FAILURE_NODE_DOWN || failure == FAILURE_PREEMPTED;
    if (state == JOB_FAILED && !follows_from_attempts)
        return check_failure(auditor, job, progress);

    bool has_attempts_left = progress->lost_attempts < auditor->config->max_attempts;
    if (!auditor->jobs_can_slow && !has_attempts_left && failure != FAILURE_NODE_DOWN)
        return AUDIT_NOT_GIVEN_UP;

    const struct attempt *last = progress->last;
    struct job_ending expected = expected_ending(auditor, job, last);
    if (state != expected.state)
        return AUDIT_WRONG_STATE;
    if (auditor->schedule->outcomes[job].end != expected.time)
        return AUDIT_WRONG_END;
    if (last && !last->interruption && last->end != expected.time)
        return AUDIT_WRONG_END;
    return AUDIT_OK;
}

static enum audit_fault check_rejection(const struct audit_admission *admission, size_t job)
{
    if (!audit_may_reject(admission, job))
        return AUDIT_REJECTED_BUT_FITS;

    struct outcome outcome = admission->auditor->schedule->outcomes[job];
    if (outcome.start != NEVER || outcome.end != NEVER)
        return AUDIT_REJECTED_WITH_TIMES;
    return AUDIT_OK;
}

static enum audit_fault check_job(const struct audit_admission *admission, size_t job,
                                  const struct job_progress *progress)
{
    const struct auditor *auditor = admission->auditor;
    struct outcome outcome = auditor->schedule->outcomes[job];
    enum job_state state = auditor->schedule->states[job];

    struct job_ending expected;
    if (is_stopped_by_head(auditor, job, &expected)) {
        if (state != expected.state || outcome.start != NEVER || outcome.end != expected.time)
            return AUDIT_SUBMIT_NOT_ANSWERED;
        return AUDIT_OK;
    }

    if (state == JOB_REJECTED)
        return check_rejection(admission, job);
    if (audit_must_reject(admission, job))
        return AUDIT_NOT_REJECTED;

    enum audit_fault fault = check_start(auditor, job, progress);
    if (fault != AUDIT_OK)
        return fault;
    return check_end(auditor, job, progress);
}

// Fills in `progress`, by job.
static void check_all_attempts(struct auditor *auditor, struct job_progress *progress)
{
    size_t node_count = auditor->config->cluster->nodes.count;
    const struct attempt **last_attempt_on =
        arena_zeroed(&auditor->arena, node_count, sizeof *last_attempt_on);

    for (size_t index = 0; index < auditor->schedule->history.attempts.count; index++) {
        const struct attempt *attempt = auditor_attempt(auditor, index);
        enum audit_fault fault = check_attempt(auditor, attempt, &progress[attempt->job]);
        if (fault == AUDIT_OK)
            fault = audit_allocations(auditor, attempt, last_attempt_on);
        if (fault != AUDIT_OK)
            auditor_report(auditor, attempt->job, attempt->start, fault);
    }
}

static void check_all_jobs(struct auditor *auditor, const struct job_progress *progress)
{
    struct audit_admission admission = audit_admission_create(auditor);
    for (size_t job = 0; job < auditor->schedule->submitted; job++) {
        enum audit_fault fault = check_job(&admission, job, &progress[job]);
        if (fault != AUDIT_OK)
            auditor_report(auditor, job, NEVER, fault);
    }
}

void audit_jobs(struct auditor *auditor)
{
    size_t job_count = auditor->config->workload->jobs.count;
    struct job_progress *progress = memory_zeroed(job_count, sizeof *progress);
    check_all_attempts(auditor, progress);
    check_all_jobs(auditor, progress);
    free(progress);

    // Jobs are in order of their submit times, so only the first that is left out need be checked.
    size_t left_out = auditor->schedule->submitted;
    if (left_out < job_count && auditor_job(auditor, left_out)->submit <= auditor->config->until)
        auditor_report(auditor, left_out, NEVER, AUDIT_MISSING_JOB);
}
