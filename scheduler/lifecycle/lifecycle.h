// The life cycle of a job. The simulator, the live head and the library all drive the scheduler
// through it, so that they cannot disagree about what becomes of a job. Like the scheduler, it has
// no clock and does no I/O: times are arguments.
//
//                         admit
//           .---------------+-------------------------------------------------.
//           |               |                                                 |
//           v               v                                                 v
//       REJECTED         PENDING ------------ cancel, fail -------------> CANCELLED
//                  (held, then queued)                                    or FAILED
//                        |     ^                                              ^
//                  start |     | evict                                        |
//                        v     |                                              |
//       restore -------> RUNNING ------------ cancel, fail -------------------'
//                        |     |
//       its work is done |     | it meets its limit, or its deadline
//                        v     v
//                COMPLETED     TIMEOUT
//
// An attempt is one stay in RUNNING. A held job is pending, as in Slurm, but it stays outside the
// scheduler's queue until it is released, and so it blocks nobody. A job is held by its terms, and
// for a while after it is requeued. Of the events of one instant, a driver plays the ends first,
// then the releases, and then the submits.
//
// The life cycle changes the state. What a change means to a driver, such as a figure to add up or
// a row to store, is left to the driver's hooks.
#pragma once

#include "base/util/heap.h"
#include "scheduler/lifecycle/job.h"
#include "scheduler/scheduler.h"

// Why an attempt stopped before its job was due to end.
enum interruption {
    INTERRUPTION_NONE,     // it was not interrupted: the job ended
    INTERRUPTION_EVICTION, // another job took its place
    INTERRUPTION_NODE,     // one of its nodes went down, or was removed
    INTERRUPTIONS,
};

// How an attempt stops.
struct stop {
    enum interruption interruption;
    enum preempt_mode mode; // what becomes of the job; unset if it was not interrupted
};

enum hold_change {
    HOLD_BEGINS,
    HOLD_PROGRESSES, // a condition of its dependency has been decided
    HOLD_ENDS,       // it has been released, and so is eligible; or else it is about to end
};

// What a driver does when a job changes. Each may be NULL. A hook must not make a pass or change a
// node's state, since the decisions that are being applied would be lost.
struct lifecycle_hooks {
    // The job has begun an attempt.
    void (*started)(void *context, struct lifecycle_job *job, const struct start *start);

    // The job's attempt is about to stop, so its progress and its allocation can still be read.
    void (*stopping)(void *context, struct lifecycle_job *job, struct stop stop);

    // The job's attempt was interrupted, and it is pending again.
    void (*evicted)(void *context, struct lifecycle_job *job);

    // The job has gone from `previous` to a final state. The life cycle will not touch it again.
    void (*ended)(void *context, struct lifecycle_job *job, enum job_state previous);

    // This one must change no job.
    void (*hold_changed)(void *context, struct lifecycle_job *job, enum hold_change change);
};

// Every unfinished job has a slot. It is in `ends` exactly if it is running or has a time to be
// cancelled, and in `releases` exactly if it is held until a known time. So each change costs
// O(log n) beside the scheduler's own work.
struct lifecycle {
    struct scheduler *scheduler; // borrowed; lifecycle_compact replaces it
    const struct cluster *cluster;
    const struct lifecycle_hooks *hooks;
    void *context; // for the hooks

    bool has_pool_speeds;

    // From the policy.
    int64_t requeue_delay;
    bool fails_victims;
    bool cancels_unsatisfiable;
    bool ages_while_held;
    bool held_jobs_keep_place; // among jobs of equal rank; else a released job comes last

    ARRAY(struct lifecycle_job *) by_slot;   // NULL where the slot is spare
    ARRAY(struct lifecycle_job *) by_ticket; // NULL where the ticket is spare
    ARRAY(uint32_t) spare_slots;
    struct heap ends;     // of slots, by when each job will end
    struct heap releases; // of slots, by when each job will be released
    size_t held_count;
    struct namesakes namesakes;
};

// The cluster and the policy are those of the scheduler.
struct lifecycle lifecycle_create(struct scheduler *scheduler, const struct cluster *cluster,
                                  const struct policy *policy, const struct lifecycle_hooks *hooks,
                                  void *context);

// Frees neither the scheduler nor the jobs. Those that are unfinished must not be freed before it.
void lifecycle_free(struct lifecycle *lifecycle);

// Calls scheduler_compact, and sees to it that held jobs keep their shapes.
void lifecycle_compact(struct lifecycle *lifecycle, int64_t now, user_function *forget,
                       void *context);

// Bringing a job in

// Why a submit of so many jobs like this one is rejected, all of them; NULL if it is not. The text
// lives as long as the scheduler.
const char *lifecycle_rejection(const struct lifecycle *lifecycle, const struct lifecycle_job *job,
                                uint32_t shape, int64_t jobs);

// Gives a new job its first state: rejected, or cancelled if the time for that has come, and else
// pending. The life cycle does not keep the job yet, so a driver can still drop it.
void lifecycle_admit(const struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                     bool is_rejected, int64_t now);

// Takes in an admitted job. A pending one is queued, as eligible since its submit, or else is held.
// Of one that has ended already, those who depend on it are told, and no hook is called.
void lifecycle_submit(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                      int64_t now);

// When the next held job is released; NEVER if no such time is known.
static inline int64_t lifecycle_next_release(const struct lifecycle *lifecycle)
{
    return heap_min_key(&lifecycle->releases);
}

// Puts that job in the queue, at that time.
void lifecycle_release_next(struct lifecycle *lifecycle);

// Bringing back stored jobs. First link all that are unfinished, in order of submission. Then
// restore them in order of lifecycle_place_time.

// Makes the job known to those that it depends on, and to its namesakes.
void lifecycle_link(struct lifecycle *lifecycle, struct lifecycle_job *job);

// When the job was given its place among those of equal rank; NEVER if it has yet to be.
int64_t lifecycle_place_time(const struct lifecycle *lifecycle, const struct lifecycle_job *job);

void lifecycle_restore_pending(struct lifecycle *lifecycle, struct lifecycle_job *job,
                               uint32_t shape, int64_t now);

// Takes in a job that has been running since `job->started`, on the nodes and devices of `start`.
// No hook is called. False if there is no such room.
bool lifecycle_restore_running(struct lifecycle *lifecycle, struct lifecycle_job *job,
                               uint32_t shape, struct start start);

// Undoes lifecycle_link for a job that will not be restored after all.
void lifecycle_unlink(struct lifecycle *lifecycle, struct lifecycle_job *job);

// Applying the scheduler's decisions

// Makes a pass, and applies its evictions and then its starts. Returns when to pass again if jobs
// still wait, or NEVER.
int64_t lifecycle_pass(struct lifecycle *lifecycle, int64_t now, size_t max_starts);

// Starts a queued job ahead of its turn, if it fits and no quota holds it.
void lifecycle_start_now(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now);

// Starts a queued job on just these nodes, as scheduler_start_on does. Returns whether it could.
bool lifecycle_start_on(struct lifecycle *lifecycle, struct lifecycle_job *job,
                        const uint32_t *nodes, size_t node_count, int64_t now);

// If the node goes down, its jobs are evicted.
void lifecycle_set_node_state(struct lifecycle *lifecycle, uint32_t node, enum node_state state,
                              int64_t now);

// Evicts the job that has this ticket, since one of its nodes is removed. It was told so `notice`
// ago, or else that is 0.
void lifecycle_interrupt(struct lifecycle *lifecycle, uint32_t ticket, int64_t notice, int64_t now);

// Changing a running attempt

// From `now` on, the attempt's work takes so many times as long, beside what its nodes do to it.
void lifecycle_set_slowdown(struct lifecycle *lifecycle, struct lifecycle_job *job, double slowdown,
                            int64_t now);

// A paused attempt keeps its resources, and its limit runs on, but it makes no progress. This may
// be called from the `started` hook.
void lifecycle_set_paused(struct lifecycle *lifecycle, struct lifecycle_job *job, bool is_paused,
                          int64_t now);

// Makes the attempt due to end at `now`, as a failure. It keeps its resources until that end is
// played. Unlike lifecycle_fail, this may be called from the `started` hook.
void lifecycle_fail_attempt(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now);

// Ending a job

// When the next job completes, meets its limit or is due to be cancelled; NEVER if none will.
static inline int64_t lifecycle_next_end(const struct lifecycle *lifecycle)
{
    return heap_min_key(&lifecycle->ends);
}

// The job that ends then. There must be one.
static inline struct lifecycle_job *lifecycle_next_to_end(const struct lifecycle *lifecycle)
{
    return lifecycle->by_slot.items[heap_top(&lifecycle->ends)->item];
}

// Ends that job, at that time.
void lifecycle_end_next(struct lifecycle *lifecycle);

// Each ends a job at once, whether it is held, queued or running.
void lifecycle_cancel(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now);
void lifecycle_fail(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now);

// Questions

// The queued or running job that has this ticket; NULL if none has.
static inline struct lifecycle_job *lifecycle_find(const struct lifecycle *lifecycle, size_t ticket)
{
    if (ticket >= lifecycle->by_ticket.count)
        return NULL;
    return lifecycle->by_ticket.items[ticket];
}

// The shape of an unfinished job.
uint32_t lifecycle_shape_of(const struct lifecycle *lifecycle, const struct lifecycle_job *job);

// Names what a pending job waits for: what holds it, as in "the dependency afterok:a", or else what
// query_job_obstacle names. False if it is neither.
bool lifecycle_describe_obstacle(const struct lifecycle *lifecycle, const struct lifecycle_job *job,
                                 int64_t now, struct error *words);
