// One job, as the life cycle keeps it. lifecycle.h has what happens to it.
#pragma once

#include "scheduler/job_state.h"
#include "scheduler/lifecycle/dependency.h"
#include "scheduler/lifecycle/namesakes.h"
#include "scheduler/request.h"

// The latest time that a driver may reach. Any one duration can be added to it without overflow.
#define CLOCK_MAX (100000 * YEAR)

// How fast the present attempt is going. Progress is measured in time at full speed.
struct attempt_pace {
    int64_t length;           // the progress at which it completes; this includes its checkpoints
    int64_t finish;           // when it will get there at this pace
    double slowdown;          // 1 at full speed; it is the product of the next three
    double hardware_slowdown; // from the speed of its nodes; under 1 on fast ones
    double rack_slowdown;     // from spanning racks
    double gpu_slowdown;      // from sharing its GPUs, or from slow slices of them
    int64_t since;            // when the slowdown last changed
    double progress;          // what it had made by then
    int64_t notice;           // set as it is interrupted: how long it has known of that; else 0
    bool is_failing;          // it ends at `finish` as a failure
    bool is_paused;           // it makes no progress, and its `finish` is NEVER
    bool spans_racks;
};

// What brought a job to its final state, where the state does not say.
enum ending {
    ENDING_USUAL,
    ENDING_OWN_FAILURE,   // failed: it did its work, and its terms say that it fails
    ENDING_NODE_DOWN,     // failed: a node went down, and it may not be requeued
    ENDING_PREEMPTED,     // cancelled or failed, to make room for another
    ENDING_UNSATISFIABLE, // cancelled, as its dependency can never be met
    ENDING_DEADLINE,      // timed out, as the reservation that it ran in ended
    ENDING_REFUSED,       // rejected, although other jobs of its shape may run
    JOB_ENDINGS,
};

// As results and stored states spell them. The usual ending has the empty name.
extern const char *const JOB_ENDING_NAMES[JOB_ENDINGS];

// Others may depend on a job by its own id, and by that of its array.
enum { AS_JOB, AS_ARRAY, PREREQUISITES_PER_JOB };

// What most jobs lack. It is zeroed for those.
struct job_terms {
    // What holds it outside the queue.
    bool is_on_hold;               // by its user, and nobody releases it
    int64_t begin_after;           // so long from its submit
    struct dependency *dependency; // or NULL; it is freed once the job joins the queue
    int8_t kills_unsatisfiable;    // 1 or -1 to overrule the policy, as --kill-on-invalid-dep does

    // How other jobs may wait for it. Each may be NULL.
    struct prerequisite *prerequisites[PREREQUISITES_PER_JOB];
    struct namesake *namesake; // it is freed once the job ends

    int64_t prior_age; // how long it had waited before its submit, as far as that raises its rank
    int64_t prior_runtime; // how long it had run by then; for lifecycle_start_on

    bool fails;           // it ends as failed once its work is done
    bool no_requeue;      // it fails if one of its nodes goes down
    int64_t across_racks; // in millionths: its slowdown if it spans racks; 0 for none

    const struct resource *speeds; // by GPU model, as in scheduler/speed.h; borrowed, or NULL
    int64_t recorded_speed;        // at which it takes its run time; 0 for 1
};

// Whether the job waits for others, or others may wait for it.
static inline bool job_terms_link_jobs(const struct job_terms *terms)
{
    return terms->dependency || terms->namesake || terms->prerequisites[AS_JOB] ||
           terms->prerequisites[AS_ARRAY];
}

// Frees what the terms own, for a job that the life cycle does not have.
void job_terms_free(struct job_terms *terms);

// A driver embeds this in its own record of a job. It must not move from the time that it is
// submitted or restored until it has ended.
struct lifecycle_job {
    // The driver sets these, and `terms`, before the job is admitted.
    uint64_t
        sequence; // unique; of jobs that end, or are released, at one time, the lowest is first
    int64_t submitted;
    int64_t runtime; // the work that it has to do, without its checkpoints
    int64_t limit;   // for each attempt; NEVER for none
    int64_t cancel;  // when it is cancelled if it has not ended; NEVER for no such time
    struct checkpoint checkpoint;

    // The life cycle sets these. A driver writes them only to bring back a job that it has stored.
    enum job_state state;
    enum ending ending;
    int64_t eligible; // when it joined the queue after its submit or its requeue; NEVER until then
    int64_t started;  // of the attempt that is running, or that ended the job; else NEVER
    int64_t deadline; // of that attempt: the end of the reservation that it is in; or NEVER
    int64_t evicted;  // when an attempt was last interrupted; NEVER if none was
    int64_t requeued; // when it was last submitted anew for that; NEVER if it never was
    int64_t ended;    // NEVER until its state is final
    int64_t saved;    // the work that its checkpoints have kept from earlier attempts

    uint32_t slot;            // its place among the life cycle's jobs, while it is unfinished
    uint32_t ticket;          // the scheduler's, while it is queued or running; else NO_INDEX
    struct attempt_pace pace; // valid while it is running

    // Valid while it is held.
    uint32_t held_shape;
    uint64_t held_place; // as in struct submission

    struct job_terms terms;
};

static inline bool lifecycle_job_is_held(const struct lifecycle_job *job)
{
    return job->state == JOB_PENDING && job->eligible == NEVER;
}

// When the job last joined the queue; NEVER if it is held.
int64_t lifecycle_job_waiting_since(const struct lifecycle_job *job);

// When the job will end if nothing else happens to it; NEVER if it would wait for ever.
int64_t lifecycle_job_end_time(const struct lifecycle_job *job);

// How a running job will end, unless it is interrupted or its pace changes.
struct prospect {
    enum job_state state;
    enum ending ending;
};

struct prospect lifecycle_job_prospect(const struct lifecycle_job *job);

// How far a running job's attempt has got, on the scale of its length.
int64_t lifecycle_job_progress(const struct lifecycle_job *job, int64_t now);

// How many checkpoints a running job's attempt has finished, and the work that they have saved. A
// job that has checkpoints, and has had enough notice for one, finishes a last one just in time.
int64_t lifecycle_job_checkpoints(const struct lifecycle_job *job, int64_t now);
int64_t lifecycle_job_saved_work(const struct lifecycle_job *job, int64_t now);

// From `now` on, the attempt's work takes so many times as long, beside what its nodes do to it.
void attempt_pace_set_slowdown(struct attempt_pace *pace, double slowdown, int64_t now);

void attempt_pace_set_paused(struct attempt_pace *pace, bool is_paused, int64_t now);
