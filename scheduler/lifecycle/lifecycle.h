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
//       its work is done |     | it meets its limit
//                        v     v
//                COMPLETED     TIMEOUT
//
// An attempt is one stay in RUNNING. A held job is pending, as in Slurm, but it stays outside the
// scheduler's queue until it is released, and so it blocks nobody.
//
// The life cycle changes the state. What a change means to a driver, such as a figure to add up or
// a row to store, is left to the driver's hooks.
#pragma once

#include "base/util/heap.h"
#include "scheduler/job_state.h"
#include "scheduler/scheduler.h"

// The latest time that a driver may reach. Any one duration can be added to it without overflow.
#define CLOCK_MAX (100000 * YEAR)

// Why an attempt stopped while its job was still unfinished.
enum interruption {
    INTERRUPTION_NONE,     // it was not interrupted: the job ended
    INTERRUPTION_EVICTION, // a job of higher priority took its place
    INTERRUPTION_NODE,     // one of its nodes went down
    INTERRUPTIONS,
};

// How fast the present attempt is going. Progress is measured in time at full speed.
struct attempt_pace {
    int64_t length;  // the progress at which it completes; this includes its checkpoints
    int64_t finish;  // when it will get there at this pace
    double slowdown; // 1 at full speed
    int64_t since;   // when the slowdown last changed
    double progress; // what it had made by then
    bool is_failing; // it ends at `finish` as a failure
};

// A driver embeds this in its own record of a job. It must not move from the time that it is held,
// queued or restored until it has ended.
struct lifecycle_job {
    // The driver sets these before the job is admitted.
    uint64_t sequence; // unique; of jobs that end at one time, the lowest goes first
    int64_t submitted;
    int64_t runtime; // the work that it has to do, without its checkpoints
    int64_t limit;   // for each attempt; NEVER for none
    int64_t cancel;  // when it is cancelled if it has not ended; NEVER for no such time
    struct checkpoint checkpoint;

    // The life cycle sets these. A driver writes them only to bring back a job that it has stored.
    enum job_state state;
    int64_t eligible; // when it first joined the queue; NEVER until then
    int64_t started;  // of the attempt that is running, or that ended the job; else NEVER
    int64_t evicted;  // when an attempt was last interrupted; NEVER if none was
    int64_t ended;    // NEVER until its state is final
    int64_t saved;    // the work that its checkpoints have kept from earlier attempts

    uint32_t slot;            // its place among the life cycle's jobs, while it is unfinished
    uint32_t ticket;          // the scheduler's, while it is queued or running; else NO_INDEX
    struct attempt_pace pace; // valid while it is running
};

// What a driver does when a job changes. Each may be NULL. A hook must not make a pass or change a
// node's state, since the decisions that are being applied would be lost.
struct lifecycle_hooks {
    // The job has begun an attempt.
    void (*started)(void *context, struct lifecycle_job *job, const struct start *start);

    // The job's attempt is about to stop, so its progress and its allocation can still be read.
    void (*stopping)(void *context, struct lifecycle_job *job, enum interruption interruption);

    // The job's attempt was interrupted, and it is back in the queue.
    void (*evicted)(void *context, struct lifecycle_job *job);

    // The job has gone from `previous` to a final state. The life cycle will not touch it again.
    void (*ended)(void *context, struct lifecycle_job *job, enum job_state previous);
};

// The driver sets the first three members and leaves the others zeroed.
//
// Every unfinished job has a slot. It is in `ends` exactly if it is running or has a time to be
// cancelled, so each change costs O(log n) beside the scheduler's own work.
struct lifecycle {
    struct scheduler *scheduler; // borrowed; the driver may replace it with a compacted one
    const struct lifecycle_hooks *hooks;
    void *context; // for the hooks

    ARRAY(struct lifecycle_job *) by_slot;   // NULL where the slot is spare
    ARRAY(struct lifecycle_job *) by_ticket; // NULL where the ticket is spare
    ARRAY(uint32_t) spare_slots;
    struct heap ends; // of slots, by when each job will end
};

// Frees neither the scheduler nor the jobs.
void lifecycle_free(struct lifecycle *lifecycle);

// Bringing a job in

// Gives a new job its first state: rejected if its shape can never run, cancelled if the time for
// that has come, and else pending. No hook is called, and the life cycle does not keep the job yet,
// so a driver can still drop it. A pending job goes on to lifecycle_queue or lifecycle_hold.
void lifecycle_admit(const struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                     int64_t now);

// Puts a pending job in the scheduler's queue. It counts as eligible since its submit.
void lifecycle_queue(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape);

// Keeps a pending job outside the queue. It can still be cancelled, or fail.
void lifecycle_hold(struct lifecycle *lifecycle, struct lifecycle_job *job);

// Puts a held job in the queue, where it ages from `now`. The shape is given only here, because
// compacting the scheduler renumbers the shapes.
void lifecycle_release(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                       int64_t now);

// Takes in a job that has been running since `job->started`, on the nodes and devices of `start`.
// No hook is called. False, with nothing kept, if there is no such room.
bool lifecycle_restore(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                       struct start start);

// Applying the scheduler's decisions

// Makes a pass, and applies its evictions and then its starts. Returns when to pass again if jobs
// still wait, or NEVER.
int64_t lifecycle_pass(struct lifecycle *lifecycle, int64_t now, size_t max_starts);

// Starts a queued job ahead of its turn, if it fits and no quota holds it.
void lifecycle_start_now(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now);

// If the node goes down, its jobs are evicted.
void lifecycle_set_node_state(struct lifecycle *lifecycle, uint32_t node, enum node_state state,
                              int64_t now);

// Changing a running attempt

// From `now` on, the attempt's work takes so many times as long.
void lifecycle_set_slowdown(struct lifecycle *lifecycle, struct lifecycle_job *job, double slowdown,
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

static inline bool lifecycle_job_is_held(const struct lifecycle_job *job)
{
    return job->state == JOB_PENDING && job->eligible == NEVER;
}

// When the job last joined the queue; NEVER if it never has.
int64_t lifecycle_job_waiting_since(const struct lifecycle_job *job);

// The state in which a running job will end, unless it is interrupted or its pace changes.
enum job_state lifecycle_job_prospect(const struct lifecycle_job *job);

// How far a running job's attempt has got, on the scale of its length.
int64_t lifecycle_job_progress(const struct lifecycle_job *job, int64_t now);

// How many checkpoints a running job's attempt has finished.
int64_t lifecycle_job_checkpoints(const struct lifecycle_job *job, int64_t now);
