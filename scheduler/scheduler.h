// The scheduling core. It has no clock, no I/O and no globals, and never sees a true run time.
//
// The caller says what happened (scheduler_submit, scheduler_remove), then asks for a pass at some
// time and is told what to evict and what to start. Another pass is needed only after something
// else has happened, or at the time that the last one named.
#pragma once

#include "base/util/units.h"
#include "scheduler/cluster.h"
#include "scheduler/node_alloc.h"
#include "scheduler/policy.h"

// How long a job without a limit is expected to run.
#define PLANNED_WITHOUT_LIMIT YEAR

struct scheduler;

// Borrows the cluster and the policy's lists until destroyed. The seed serves only placement.
struct scheduler *scheduler_create(const struct cluster *cluster, const struct policy *policy,
                                   uint64_t seed);
void scheduler_destroy(struct scheduler *scheduler);

// The number of the request's "shape", which all jobs that ask the scheduler for the same share:
// 0, 1, 2 and so on. The scheduler's work grows with the shapes waiting, not with the jobs, and a
// throttle counts the running jobs of one shape. The request is copied.
uint32_t scheduler_shape_for(struct scheduler *scheduler, const struct request *request);

// Why a job of this shape could never run, even on the empty cluster; NULL if it can.
// The text lives as long as the scheduler.
const char *scheduler_rejection(const struct scheduler *scheduler, uint32_t shape);

// Tells a placement rule that learns of jobs that are to come, of a shape without a rejection.
// Once this has been called, it no longer learns from those that are submitted.
void scheduler_expect_jobs(struct scheduler *scheduler, uint32_t shape, int64_t jobs);

struct submission {
    uint32_t shape; // one without a rejection
    int64_t limit;  // NEVER for none; it counts for each attempt
    int64_t time;
};

// Queues a job and returns its ticket: a small number, used again once the job is removed.
uint32_t scheduler_submit(struct scheduler *scheduler, const struct submission *job);

// The job ended or was cancelled, whether it was waiting or running.
void scheduler_remove(struct scheduler *scheduler, uint32_t ticket, int64_t now);

struct start {
    uint32_t ticket;
    uint32_t node_alloc_count;
    const struct node_alloc
        *node_allocs; // valid until the job is removed, or the call after its eviction
};

struct decisions {
    ARRAY(uint32_t)
    evictions; // tickets of jobs that wait again, in their old places; these come first
    ARRAY(struct start) starts;
    int64_t wake; // when to pass again if jobs still wait; NEVER for no time
};

// The result is valid until the next pass. One that reaches `max_starts` may leave jobs that could
// start.
const struct decisions *scheduler_pass(struct scheduler *scheduler, int64_t now, size_t max_starts);

// Starts a waiting job ahead of its turn. NULL if it does not fit, or a quota holds it. The result
// is valid until the next pass.
const struct start *scheduler_start_now(struct scheduler *scheduler, uint32_t ticket, int64_t now);

// Every node is up at first. The jobs of one that goes down are evicted. The result is as of a
// pass.
const struct decisions *scheduler_set_node_state(struct scheduler *scheduler, uint32_t node,
                                                 enum node_state state, int64_t now);

// Books a job that is running already, as after a restart. Of the holdings it reads the node, the
// part, the tasks and the shares, and it sets the ticket. False, with nothing booked, if there is
// no such room.
bool scheduler_restore(struct scheduler *scheduler, const struct submission *job, int64_t started,
                       struct start *start);

// Counts a job that has ended towards its user's past use, as after a restart.
void scheduler_charge_past_job(struct scheduler *scheduler, uint32_t shape, int64_t started,
                               int64_t ended);

// Starts a job of this shape past the queue, for good, if it fits now.
bool scheduler_place(struct scheduler *scheduler, uint32_t shape);

// What follows is for a scheduler that lives long.

// A pass while no job waits would move Slurm's timers, which a simulation leaves alone.
bool scheduler_has_waiting(const struct scheduler *scheduler);

// The shape of a job that waits or runs.
uint32_t scheduler_shape_of(const struct scheduler *scheduler, uint32_t ticket);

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

// Whether most of the shapes have no job any more.
bool scheduler_needs_compacting(const struct scheduler *scheduler);

typedef void user_function(void *context, const char *user);

// Destroys the scheduler, and returns one that has the same jobs under the same tickets, but not
// the shapes that no job has. Shapes get new numbers; they must be from scheduler_shape_for. If
// very many users have no job, those who have used the least are dropped, and are named to `forget`
// unless that is NULL.
struct scheduler *scheduler_compact(struct scheduler *scheduler, int64_t now, user_function *forget,
                                    void *context);
