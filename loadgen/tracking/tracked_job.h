// One job of a stress test: its plan, and what has become of it. ledger.h explains how it is kept
// up to date. Times are microseconds from the start of the run.
#pragma once

#include "loadgen/targets/calls.h"
#include "loadgen/tracking/time_window.h"

// What to submit, and when.
struct job_plan {
    const struct request *request;
    const char *user;      // or NULL
    uint32_t workload_job; // the job that it is made from; NO_INDEX if a ramp made it up
    int64_t submit;
    int64_t cancel; // when its owner stops it; or NEVER
    int64_t runtime;
    int64_t limit;   // or NEVER
    bool is_ballast; // it is there only to load the head, so its wait counts in no figure
};

// What came of the job's submit. Each job is submitted at most once.
enum submit_state {
    SUBMIT_UNSENT,
    SUBMIT_IN_FLIGHT,
    SUBMIT_ACKNOWLEDGED,

    // The submit failed, and should have made no job.
    SUBMIT_REFUSED, // because of what it asks for
    SUBMIT_FAILED,  // with any other error, or without reaching the head

    // The submit failed, but the head may have made the job.
    SUBMIT_BROKEN,    // the connection broke before the answer
    SUBMIT_TIMED_OUT, // and the head may be working on it even now

    // The outcome is unknown, through no fault of the head's.
    SUBMIT_ABANDONED, // we stopped waiting, and the head may be working on it even now
    SUBMIT_INHERITED, // an earlier process may have sent it, and we only clean up
};

struct job_submit {
    enum submit_state state;
    int64_t sent;     // or NEVER
    int64_t answered; // when the call ended, in whatever way; or NEVER
};

// What the head has told of the job. The texts belong to the ledger, and each may be NULL.
struct job_observation {
    enum job_state state; // JOB_PENDING until the head says otherwise
    struct time_window start;
    struct time_window end;

    // Why the job failed, was rejected or is still pending; or why its submit failed.
    const char *cause;
    const char *message;

    enum pending_reason pending_reason; // the last one that the head gave
    const char *limit_message;          // the head's words, if that reason was a limit
};

// A stop that is part of the load. Those of the clean-up are noted on the job's records.
struct job_stop {
    bool is_wanted;    // one has been sent, or will be as soon as the submit is answered
    int64_t accepted;  // when the head first accepted one; or NEVER
    const char *error; // why the head last refused any stop, the clean-up's included; or NULL
};

// Whether the test ran out of patience while the job had not ended.
enum job_stall {
    STALL_NONE,
    STALL_STUCK,  // the head was still answering
    STALL_SILENT, // the head had stopped answering, so the job's state may be out of date
};

// What went wrong with the job, as evidence for job_audit.h. Any of these can occur together.
struct job_problems {
    bool is_lost; // its record vanished unexpectedly; cleared if it is seen again before closing
    enum job_stall stall;
    bool is_left_behind; // the last clean-up could not stop it

    // Oddities, which are reported but do not fail a test.
    bool went_backwards; // the head reported an earlier state after a later one
    bool ignored_stop;   // it ran on after the head had accepted a stop
    bool ended_early;    // it completed before its sleep could have been over
};

// What the test still has to wait for, of one job.
enum job_awaiting {
    AWAITING_NOTHING, // it has no record, or it has ended, is lost or is closed
    AWAITING_START,   // it is not known to have started
    AWAITING_END,
    AWAITING_KINDS,
};

struct tracked_job {
    struct job_plan plan;
    struct job_submit submit;
    uint32_t record; // its primary record, which is the first in its chain; or NO_INDEX
    struct job_observation observed;
    struct job_stop stop;
    struct job_problems problems;
    int64_t closed;             // when `observed` was frozen for the results; or NEVER
    enum job_awaiting awaiting; // follows from the other members
};

static inline struct sleep_job job_plan_to_send(const struct job_plan *plan, const char *tag)
{
    return (struct sleep_job){
        .tag = tag,
        .user = plan->user,
        .request = plan->request,
        .runtime = plan->runtime,
        .limit = plan->limit,
    };
}

// Whether the job is on the head, and the test waits for it to start or to end.
static inline bool tracked_job_is_active(const struct tracked_job *job)
{
    return job->awaiting != AWAITING_NOTHING;
}

static inline bool tracked_job_is_closed(const struct tracked_job *job)
{
    return job->closed != NEVER;
}

static inline bool submit_has_failed(enum submit_state state)
{
    return state == SUBMIT_REFUSED || state == SUBMIT_FAILED || state == SUBMIT_BROKEN ||
           state == SUBMIT_TIMED_OUT;
}

// Whether the head may yet make the job, even if a list shows that it has not so far.
static inline bool submit_may_land_later(enum submit_state state)
{
    return state == SUBMIT_TIMED_OUT || state == SUBMIT_ABANDONED;
}

// Whether the head may have made the job without our hearing of it.
static inline bool submit_may_have_landed(enum submit_state state)
{
    return submit_may_land_later(state) || state == SUBMIT_BROKEN || state == SUBMIT_INHERITED;
}
