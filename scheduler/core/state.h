// The inside of a scheduler, for its own rules.
#pragma once

#include "scheduler/core/request_set.h"
#include "scheduler/nodes/fit.h"
#include "scheduler/placement/node_search.h"
#include "scheduler/planner/availability_profile.h"
#include "scheduler/planner/easy_shadow.h"
#include "scheduler/queue/job_class.h"
#include "scheduler/queue/queue.h"
#include "scheduler/queue/user_usage.h"
#include "scheduler/rules.h"

// A key and a bias of this size can be added, and two such sums subtracted.
#define RANK_MAX 0x1p60

typedef ARRAY(struct allocation *) allocation_list;

// For cycle_slurm.
struct slurm_timers {
    bool is_dirty;
    int64_t main_at, backfill_at; // NEVER while none is due
    int64_t last_main, last_backfill;
};

// The last search for victims. It need not be made again while nothing has changed.
struct failed_search {
    uint64_t sequence, as_of;
    int64_t until;
};

struct scheduler {
    struct policy policy;
    struct rules rules;
    uint64_t seed;
    bool is_forewarned;      // of the mix of jobs
    bool is_changeable;      // lanes can move or be held, so each pass must review them
    int64_t lowest_priority; // of any shape
    struct catalog catalog;
    struct request_set requests;    // numbered as the shapes are; for scheduler_shape_for
    struct node_avail *empty_rooms; // by pool
    struct arena arena;             // those, and the shapes

    struct nodes nodes;
    struct avail_view blank; // made on demand
    ARRAY(uint32_t) down;
    uint64_t down_changes;

    struct job_classes job_classes;
    struct queue queue;
    struct accounts accounts;
    allocation_list running; // by ticket; NULL while the job waits
    allocation_list runners; // the same without the gaps, in no order
    allocation_list spare_allocations, evicted_allocations;
    ARRAY(uint32_t) spare_tickets;

    struct fitter fitter;
    struct search search;
    struct forecasts forecasts;
    struct reservation reservation;
    struct plan plan;
    struct slurm_timers slurm_timers;
    struct failed_search failed_search;
    struct overlay overlay, openings;
    struct heap walk;
    class_queue_list listed;

    // Of the pass that is under way.
    int64_t now;
    size_t max_starts;
    struct decisions decisions;

    // How the last pass left things. While both stand, only a new job can start.
    const struct shape *blocked_head;
    uint64_t blocked_as_of; // a position in the node log
};

static inline int64_t bounded_rank(wide_int rank)
{
    return (int64_t)(rank > (int64_t)RANK_MAX    ? (int64_t)RANK_MAX
                     : rank < -(int64_t)RANK_MAX ? -(int64_t)RANK_MAX
                                                 : rank);
}

static inline bool scheduler_may_start(const struct scheduler *scheduler)
{
    return scheduler->decisions.starts.count < scheduler->max_starts;
}

static inline bool scheduler_is_as_left(const struct scheduler *scheduler,
                                        const struct class_queue *head)
{
    return scheduler->blocked_head == head->shape &&
           scheduler->blocked_as_of == scheduler->nodes.changes;
}

// The lanes from which a job might pass the head.
static inline const class_queue_list *scheduler_candidates(struct scheduler *scheduler)
{
    const struct avail_view *free = &scheduler->nodes.free;
    bool only_fresh = scheduler_is_as_left(scheduler, queue_head(&scheduler->queue));
    return queue_lanes_within(&scheduler->queue, only_fresh, free->cpus, free->gpus);
}

// In booking.c.

// Gives the job a ticket and a place in the order, but does not queue it.
uint32_t scheduler_enrol(struct scheduler *scheduler, const struct submission *job);

// Adds jobs of this shape to the mix that the placement rule knows, if it is one that learns.
void scheduler_learn(struct scheduler *scheduler, uint32_t number, int64_t jobs);

// Counts the job as running since `now`. The caller gives the allocation its holdings.
struct allocation *scheduler_open_allocation(struct scheduler *scheduler, uint32_t ticket,
                                             int64_t now);

// The job must fit the view.
void scheduler_start(struct scheduler *scheduler, uint32_t ticket, const struct avail_view *view);

// Gives back what a running job holds, and returns its allocation.
struct allocation *scheduler_release(struct scheduler *scheduler, uint32_t ticket, int64_t now);
void scheduler_evict(struct scheduler *scheduler, uint32_t ticket);

// In passing.c.

// The lane's first job that fits: now, if its limit is at most `limit`, or else in `spare`. Or
// NO_INDEX.
uint32_t scheduler_first_fitting(struct scheduler *scheduler, const struct class_queue *lane,
                                 int64_t limit, const struct avail_view *spare);

// In holds.c.

// The cluster with nothing running, and every node up.
const struct avail_view *scheduler_blank(struct scheduler *scheduler);

void scheduler_note_down(struct scheduler *scheduler, uint32_t node, bool is_down);

// Holds the lanes that are over a quota or need a node that is down, and ranks the others.
void scheduler_review(struct scheduler *scheduler);

// In eviction.c.

// Evicts jobs so that this one fits, and starts it; or does nothing.
bool scheduler_preempt(struct scheduler *scheduler, uint32_t ticket);
