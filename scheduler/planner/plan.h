// The reservations of conservative backfill. It gives the answers that a plan made afresh in each
// pass would give, with a reservation for each job in turn, but does little of that work:
//
// - Each region (see regions.h) is planned by itself.
// - A reservation is put off until a later job of its region fits beside those made so far. Then
//   reservations are made only until that job no longer fits.
// - A region's reservations are kept for the next pass. They are used again if no node of it has
//   changed, the same jobs come first, and the time that has passed makes no difference.
// - If its waiting jobs are the same too, and none of them could start, the region is settled. It
//   then needs no look at all.
#pragma once

#include "scheduler/planner/planner.h"
#include "scheduler/planner/regions.h"
#include "scheduler/queue/queue.h"

// A job that could not start in its turn.
struct planned_job {
    const struct shape *shape;
    int64_t limit;

    // Once it has been reserved for.
    int64_t start;
    uint32_t last_other; // the latest job before it with another shape or limit; or NO_INDEX
    uint32_t first_node; // NO_INDEX if it was beyond the window
};

struct region_plan {
    ARRAY(struct planned_job) jobs; // in order
    size_t reserved;                // so many of them are in the profile
    size_t turns;                   // so many have had their turn in this pass
    int64_t expires;                // from then on, time alone may have changed the plan
    uint64_t number;                // it gets a new one whenever it is dropped
    bool is_settled;                // none of its jobs can start
    bool has_candidate;             // a job that might start; the caller sets it in each pass
    bool is_stale;                  // it is dropped when the next pass begins
};

// No job of some shape can start now if its limit is this long or longer.
struct too_long {
    int64_t limit;
    uint64_t plan; // it holds while its region's plan has this number
};

struct plan {
    struct planner planner;
    struct reservation_precision precision;
    const struct queue *queue;

    struct regions regions;
    struct region_plan *by_region;
    ARRAY(struct too_long) too_long; // by shape

    uint64_t nodes_as_of; // a position in the node log
    uint64_t queue_as_of; // a position in the queue's log
    uint64_t drops;
    uint64_t passes;
};

// The fitter and the queue are borrowed. The plan must not be moved.
void plan_init(struct plan *plan, struct fitter *fitter, const struct queue *queue,
               struct reservation_precision precision);
void plan_free(struct plan *plan);

// Begins a pass, in which no job has had its turn.
void plan_begin(struct plan *plan, int64_t now);

// The part of the plan for an active class.
static inline struct region_plan *plan_for_class(const struct plan *plan, uint32_t job_class)
{
    return &plan->by_region[regions_find(&plan->regions, job_class)];
}

// Whether the shape of a waiting job fits in what is free now, whatever is reserved.
bool plan_fits_now(struct plan *plan, struct shape *shape);

// Gives a job its turn. If it can start now without delaying any that has had its turn before, this
// returns the view in which it must start, and the caller calls plan_note_start next. Otherwise the
// job joins the plan, and the result is NULL.
const struct avail_view *plan_take_turn(struct plan *plan, uint32_t ticket);

// A view that closes each node which an earlier job has reserved within this one's limit. The job
// must be the last to have had its turn, and must have joined the plan.
const struct avail_view *plan_unreserved_nodes(struct plan *plan, uint32_t ticket);

void plan_note_start(struct plan *plan, uint32_t ticket, const struct allocation *allocation,
                     int64_t planned_end);

// Call it once every job within the depth has had its turn, unless its region was settled already.
// A region then stays settled until a change to its nodes or its classes, such as a start in this
// pass.
void plan_settle(struct plan *plan);

// Takes in the changes to the queue since the pass began. No class may have been released.
void plan_follow_queue(struct plan *plan);
