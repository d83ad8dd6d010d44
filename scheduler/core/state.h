// The inside of a scheduler. Only the files of this folder see it; rules get core/pass.h.
#pragma once

#include "scheduler/core/pass.h"
#include "scheduler/core/request_set.h"
#include "scheduler/placement/placer.h"
#include "scheduler/queue/job_class.h"

// These are used again and again, so that a steady run allocates nothing.
struct running_job {
    uint32_t ticket;
    uint32_t position; // in the scheduler's `running`
    int64_t started;
    int64_t planned_end; // its start plus its limit
    int64_t evict_at;    // when its grace time is over, if it has been preempted; else NEVER
    struct allocation allocation;
};

typedef ARRAY(struct running_job *) running_job_list;

// The last search for jobs to evict, if it failed. It need not be repeated for the same job while
// no node changes, until another running job is old enough to be evicted.
struct failed_preemption {
    uint64_t sequence; // of the job that was to start
    uint64_t as_of;    // a position in the node log
    int64_t until;
};

struct scheduler {
    struct policy policy;
    struct rules rules;
    void *order_state;
    void *backfill_state;
    void *cycle_state;
    uint64_t seed;

    // Requests and their shapes. Both have the same numbers.
    struct request_set requests;
    struct catalog catalog;
    struct job_classes job_classes;
    int64_t lowest_priority; // of any shape
    struct arena arena;      // for the shapes

    // Nodes.
    struct nodes nodes;
    struct fitter fitter;
    struct placer placer;
    struct overlay overlay;    // scratch, within one function
    bool knows_mix_in_advance; // so the placement rule does not learn from submits

    // Jobs. Each ticket is waiting in the queue, running, or unused.
    struct queue queue;
    struct users users;
    running_job_list running_by_ticket; // NULL for a ticket that is not running
    running_job_list running;           // the same without the gaps, in no order
    ARRAY(uint32_t) unused_tickets;
    running_job_list unused_records;
    running_job_list evicted; // the caller may read their allocations until its next call
    bool queue_needs_refresh; // a class can ever move or be held; see pass_refresh_queue

    // The pass that is under way.
    struct pass pass;
    size_t max_starts;
    struct decisions decisions;

    // What earlier passes left.
    const struct shape *blocked_shape; // of the first job, if the last serving tried all; or NULL
    uint64_t blocked_as_of;            // a position in the node log
    struct failed_preemption failed_preemption;
};

static inline struct shape *scheduler_shape_at(const struct scheduler *scheduler, uint32_t number)
{
    return scheduler->queue.shapes.items[number];
}

static inline struct order_context scheduler_order_context(struct scheduler *scheduler)
{
    return (struct order_context){.policy = &scheduler->policy,
                                  .users = &scheduler->users,
                                  .node_count = scheduler->nodes.count,
                                  .now = scheduler->pass.now,
                                  .state = scheduler->order_state};
}

// jobs.c

// Gives the job a ticket and a place in the order, but does not put it in the queue.
uint32_t scheduler_register_job(struct scheduler *scheduler, const struct submission *job);

// Counts the job as running since `started`. The caller fills the record's allocation, and takes
// that from the nodes.
struct running_job *scheduler_add_running(struct scheduler *scheduler, uint32_t ticket,
                                          int64_t started);

// Places and starts a job that is not in the queue. It must fit the view.
const struct running_job *scheduler_allocate(struct scheduler *scheduler, uint32_t ticket,
                                             const struct avail_view *view, bool is_packing);

// Gives back what a running job holds. The caller decides what becomes of the record.
struct running_job *scheduler_release(struct scheduler *scheduler, uint32_t ticket, int64_t now);

// Takes a running job off its nodes, and adds that to the decisions. See struct eviction.
void scheduler_evict(struct scheduler *scheduler, uint32_t ticket, enum preempt_mode mode);

void scheduler_free_jobs(struct scheduler *scheduler);

// self_check.c

// Ends the process unless the nodes, the queue and the users agree with the list of running jobs.
void scheduler_check(const struct scheduler *scheduler);
