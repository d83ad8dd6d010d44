// The scheduling core. It has no clock, no I/O and no globals, and never sees a true run time.
//
// The caller says what happened (scheduler_submit, scheduler_remove, scheduler_set_node_state), and
// then asks for a pass at some time. The answer says which jobs to evict and which to start.
// Another pass is needed only after something else has happened, or at the time that the last one
// named. Times are microseconds, and must not run backwards from pass to pass.
//
// The simulator, the live head and the library all drive it through lifecycle/, which keeps each
// job's state. query.h asks it why a job waits.
#pragma once

#include "base/util/units.h"
#include "scheduler/cluster.h"
#include "scheduler/node_alloc.h"
#include "scheduler/policy.h"

// How long a job without a limit is expected to run.
#define PLANNED_WITHOUT_LIMIT YEAR

struct scheduler;

// It borrows the cluster and the policy's lists until it is destroyed. The seed serves only
// placement rules that draw at random.
struct scheduler *scheduler_create(const struct cluster *cluster, const struct policy *policy,
                                   uint64_t seed);
void scheduler_destroy(struct scheduler *scheduler);

// Shapes. All jobs that ask the scheduler for the same share one shape. Its work grows with the
// shapes that wait, not with the jobs. A throttle counts the running jobs of one shape.

// The number of the request's shape: 0, 1, 2 and so on, as first seen. The request is copied.
uint32_t scheduler_shape_for(struct scheduler *scheduler, const struct request *request);

// Why a job of this shape could never run, even on the empty cluster; NULL if it can.
// The text lives as long as the scheduler.
const char *scheduler_rejection(const struct scheduler *scheduler, uint32_t shape);

// Tells a placement rule that learns that so many jobs of this shape are to come. The shape must
// have no rejection. After any such call, the rule does not learn from jobs as they are submitted.
void scheduler_expect_jobs(struct scheduler *scheduler, uint32_t shape, int64_t jobs);

// Jobs. A job is known by its ticket: a small number, which is used again once the job is removed.

struct submission {
    uint32_t shape;    // one without a rejection
    int64_t limit;     // of each attempt; NEVER for none
    int64_t time;      // since when it has waited; no earlier than -DURATION_MAX
    int64_t submitted; // when it was first submitted, for a user's own rule
    uint64_t place;    // from scheduler_take_place; or 0 for the last place
    int64_t more_jobs; // of the same array, which scheduler_refusal takes or refuses with this one
};

// Jobs of equal rank are served in the order of their submits. A job that is held at first takes
// its place in that order with this, and gives it when it joins the queue.
uint64_t scheduler_take_place(struct scheduler *scheduler);

// Why this job is refused although others of its shape may run: its limit is too long for it ever
// to start, or too many jobs have been submitted. NULL if it is taken. The text lives as long as
// the scheduler.
const char *scheduler_refusal(struct scheduler *scheduler, const struct submission *job);

// Limits on submitted jobs also count those that wait outside the queue. `jobs` is how many more
// of this shape the caller now holds; it is negative for fewer.
void scheduler_count_held(struct scheduler *scheduler, uint32_t shape, int64_t jobs);

// Queues a job, and returns its ticket.
uint32_t scheduler_submit(struct scheduler *scheduler, const struct submission *job);

// The job has ended or was cancelled, whether it was waiting or running.
void scheduler_remove(struct scheduler *scheduler, uint32_t ticket, int64_t now);

// The shape of a job that waits or runs.
uint32_t scheduler_shape_of(const struct scheduler *scheduler, uint32_t ticket);

// A pass while no job waits would still move Slurm's timers. A driver that wants the schedule of a
// simulation asks for none then.
bool scheduler_has_waiting(const struct scheduler *scheduler);

// Decisions. Each result is valid until the next of these calls.

struct start {
    uint32_t ticket;
    uint32_t node_alloc_count;

    // Valid until the job is removed. If it is evicted, they are valid as long as that result is.
    const struct node_alloc *node_allocs;

    int64_t deadline; // when the reservation that it runs in ends, and so must the job; or 0
};

struct eviction {
    uint32_t ticket;

    // With PREEMPT_MODE_RESUME the job waits again, in its old place. With PREEMPT_MODE_REQUEUE or
    // PREEMPT_MODE_CANCEL it is neither running nor in the queue, and the caller must remove it.
    enum preempt_mode mode;
};

// The evictions come first: a start may use what an evicted job held.
struct decisions {
    ARRAY(struct eviction) evictions;
    ARRAY(struct start) starts;
    int64_t next_pass; // when to ask for the next pass if jobs still wait; NEVER for no such time
};

// Serves the queue. A pass that reaches `max_starts` may leave jobs that could start.
const struct decisions *scheduler_pass(struct scheduler *scheduler, int64_t now, size_t max_starts);

// Starts a waiting job that was in fact running already, ahead of its turn. It counts towards its
// limits, but neither those nor reservations hold it. NULL if it does not fit, or a quota holds it.
const struct start *scheduler_start_now(struct scheduler *scheduler, uint32_t ticket, int64_t now);

// Where a job runs already, and for how long it has. That time counts towards the time for which it
// is exempt from preemption, and in the choice of victims.
struct given_nodes {
    const uint32_t *nodes;
    size_t count;
    int64_t prior_runtime;
};

// As scheduler_start_now, but on just these nodes, which may be draining, and whatever its quota.
// Each gets at least one task, or else one bundle, in the order of the request's groups. NULL if
// they have no such room.
const struct start *scheduler_start_on(struct scheduler *scheduler, uint32_t ticket,
                                       const struct given_nodes *given, int64_t now);

// Every node is up at first. The jobs of one that goes down are evicted.
const struct decisions *scheduler_set_node_state(struct scheduler *scheduler, uint32_t node,
                                                 enum node_state state, int64_t now);

// Evicts one running job, as if a node of its own had gone down.
const struct decisions *scheduler_interrupt(struct scheduler *scheduler, uint32_t ticket,
                                            int64_t now);

// For the packing experiment: starts a job of this shape if it fits now. The job never waits, and
// never ends.
bool scheduler_place(struct scheduler *scheduler, uint32_t shape);

// Going on from an earlier state, as after a restart.

// Adds a job that is running already, and sets the ticket in `start`. Of each node allocation it
// reads the node, the part, the tasks and the devices. It returns false, and adds nothing, if the
// nodes have no such room. They must be up, so restore the jobs of a node before draining it.
bool scheduler_restore(struct scheduler *scheduler, const struct submission *job, int64_t started,
                       struct start *start);

// Counts a job that has ended towards its user's past use.
void scheduler_charge_past_job(struct scheduler *scheduler, uint32_t shape, int64_t started,
                               int64_t ended);

// NULL if the policy does not tell users apart. The text lives as long as the scheduler.
const char *scheduler_user_of(const struct scheduler *scheduler, uint32_t shape);

// Names what this policy measures past use in. A figure means nothing under another unit.
const char *scheduler_use_unit(const struct scheduler *scheduler);

// The mean of a user's past use, as fair share weighs it at `now`. False for an unknown user.
bool scheduler_past_use(const struct scheduler *scheduler, const char *user, int64_t now,
                        double *mean);

// Puts such a figure back, once the jobs that were running at `as_of` have been restored.
void scheduler_set_past_use(struct scheduler *scheduler, const char *user, int64_t as_of,
                            double mean);

// Compaction, for a scheduler that lives long. Shapes are never freed one by one.

// Whether most of the shapes have no job any more.
bool scheduler_needs_compacting(const struct scheduler *scheduler);

typedef void user_function(void *context, const char *user);

// Destroys the scheduler, and returns one that has the same jobs under the same tickets, but not
// the shapes that no job has. The other shapes get new numbers. If very many users have no job,
// those who have used the least are dropped, and are named to `forget` unless that is NULL.
//
// The caller gives the shape of each job that it holds, and those are renumbered in place.
struct scheduler *scheduler_compact(struct scheduler *scheduler, int64_t now, user_function *forget,
                                    void *context, uint32_t *held_shapes, size_t held_count);
