// The inside of a scheduler. Only the files of this folder see it; rules get core/pass.h.
#pragma once

#include "scheduler/core/class_holds.h"
#include "scheduler/core/own_state.h"
#include "scheduler/core/pass.h"
#include "scheduler/core/permits.h"
#include "scheduler/core/request_set.h"
#include "scheduler/core/variants.h"
#include "scheduler/limits/limits.h"
#include "scheduler/placement/placer.h"
#include "scheduler/queue/job_class.h"

// These are used again and again, so that a steady run allocates nothing.
struct running_job {
    uint32_t ticket;
    uint32_t position; // in the scheduler's `running`
    int64_t started;
    int64_t prior_runtime; // how long it had run before that; see struct given_nodes
    int64_t planned_end;   // its start plus its limit
    int64_t evict_at;      // when its grace time is over, if it has been preempted; else NEVER
    bool awaits_room;  // it has not started, but counts as running during its victims' grace time
    bool is_allocated; // scheduler_note_allocated has counted it
    struct allocation allocation;
    const struct shape_limits *limits; // that it is counted in; or NULL

    // Only where jobs can evict others. Each search for victims reads these of every running job.
    const struct shape *part; // the alternative that it runs as
    int64_t standing;         // as in preempt_rights.h
    int64_t safe_until;       // it may not be evicted before this time; NEVER if it never may
    bool is_victim;           // another job has chosen it
    uint64_t evicted_as_of; // if it evicted others for its quota, the `ends` of cohort_state.h then
};

typedef ARRAY(struct running_job *) running_job_list;

// Is told when a running job gets its nodes, if `sign` is 1, and gives them back, if it is -1.
struct allocation_watcher {
    void (*note)(void *context, const struct running_job *job, int32_t sign, int64_t time);
    void *context;
};

struct scheduler {
    struct policy policy;
    struct rules rules;
    void *order_state;
    void *backfill_state;
    void *cycle_state;
    struct own_state *own; // NULL unless the user supplies a rule
    uint64_t seed;

    // Requests and their shapes. Both have the same numbers.
    struct request_set requests;
    struct catalog catalog;
    struct job_classes job_classes;
    struct arena arena; // for the shapes

    // Nodes.
    struct nodes nodes;
    struct fitter fitter;
    struct placer placer;
    struct overlay overlay;            // scratch, within one function
    struct allocation_watcher watcher; // zeroed unless there is an autoscaler
    bool knows_mix_in_advance;         // so the placement rule does not learn from submits

    // Jobs. Each ticket is waiting in the queue, running, taken out, or unused.
    struct queue queue;
    struct users users;
    running_job_list running_by_ticket; // NULL for a ticket that is not running
    running_job_list running;           // the same without the gaps, in no order
    ARRAY(uint32_t) unused_tickets;
    number_list taken_out; // evicted but not queued again; the caller is about to remove them
    running_job_list unused_records;
    running_job_list evicted; // the caller may read their allocations until its next call
    bool queue_needs_refresh; // a class can ever move or be held; see pass_refresh_queue

    // Limits, licences and reservations.
    struct limit_table limits;
    struct reservation_table reservations;
    struct variants variants;
    struct class_holds holds;
    struct permits permits;
    bool has_limits;   // some shape has limits or licences
    bool has_variants; // some shape may need variants
    int64_t held_jobs; // that the caller keeps outside the queue

    // The pass that is under way.
    struct pass pass;
    size_t max_starts;
    struct decisions decisions;

    // What earlier passes left.
    const struct shape *blocked_shape;   // of the first job, if the last serving tried all; or NULL
    uint64_t blocked_as_of;              // a position in the node log
    struct preemption_state *preemption; // NULL if no job can evict another
};

static inline struct shape *scheduler_shape_at(const struct scheduler *scheduler, uint32_t number)
{
    return scheduler->queue.shapes.items[number];
}

// The shape that the job was submitted with.
static inline struct shape *scheduler_original_of(const struct scheduler *scheduler,
                                                  uint32_t ticket)
{
    return shape_original(queue_shape_of(&scheduler->queue, ticket));
}

static inline struct order_context scheduler_order_context(struct scheduler *scheduler)
{
    return (struct order_context){.policy = &scheduler->policy,
                                  .cluster = scheduler->catalog.cluster,
                                  .queue = &scheduler->queue,
                                  .users = &scheduler->users,
                                  .node_count = scheduler->nodes.count,
                                  .now = scheduler->pass.now,
                                  .state = scheduler->order_state};
}

// class_holds.c

// Whether one more job of a waiting shape may start, by its quota, throttle, limits, licences and
// reservations. If not, its class is held.
bool scheduler_may_start(struct scheduler *scheduler, struct shape *shape);

// The same by its limits and licences alone.
bool scheduler_is_within_limits(struct scheduler *scheduler, struct shape *shape);

// Appends the classes for which limits, licences or reservations may have changed the answer of
// scheduler_may_start since the last call. Some may have no jobs.
void scheduler_list_changed_holds(struct scheduler *scheduler, number_list *classes);

// jobs.c

// Gives the job a ticket and a place in the order, but does not put it in the queue.
uint32_t scheduler_register_job(struct scheduler *scheduler, const struct submission *job);

// Puts a registered job in the queue, under its variant for `now`.
void scheduler_enqueue(struct scheduler *scheduler, uint32_t ticket, int64_t now);

// Counts the job as running since `started`. The caller fills the record's allocation, and takes
// that from the nodes.
struct running_job *scheduler_add_running(struct scheduler *scheduler, uint32_t ticket,
                                          int64_t started);

// Takes a running job's allocation from the nodes, and counts it in its limits.
void scheduler_take_allocation(struct scheduler *scheduler, struct running_job *job);

// Only counts a running job in its limits, once its allocation is complete.
void scheduler_note_allocated(struct scheduler *scheduler, struct running_job *job);

// Places and starts a job that is not in the queue. It must fit the view.
const struct running_job *scheduler_allocate(struct scheduler *scheduler, uint32_t ticket,
                                             const struct avail_view *view, bool is_packing);

// Gives back what a running job holds. The caller decides what becomes of the record.
struct running_job *scheduler_release(struct scheduler *scheduler, uint32_t ticket, int64_t now);

// Takes a running job off its nodes, and adds that to the decisions. See struct eviction.
void scheduler_evict(struct scheduler *scheduler, uint32_t ticket, enum preempt_mode mode);

void scheduler_free_jobs(struct scheduler *scheduler);

// queue_refresh.c

// Whether the shape would fit the nodes that are neither down nor draining, were they all empty and
// had all booted.
bool scheduler_fits_up_nodes(struct scheduler *scheduler, struct shape *shape);

// scheduler.c

void scheduler_set_presence(struct scheduler *scheduler, uint32_t node, enum presence presence);

// self_check.c

// Ends the process unless the nodes, the queue and the users agree with the list of running jobs.
void scheduler_check(const struct scheduler *scheduler);
