// The reach of a standing (see preempt_rights.h) is all that a job of that standing could have:
// what is free, and what the jobs hold that it may preempt.
//
// It is kept as a second set of nodes, on which only the other jobs run. So "could this job preempt
// its way in?" is an ordinary fit there, with the same index and caches, and needs no look at the
// running jobs. A reach takes in new jobs only when it is asked, at O(log jobs) for each.
#pragma once

#include "base/util/heap.h"
#include "scheduler/core/preempt_rights.h"
#include "scheduler/nodes/fit.h"
#include "scheduler/nodes/overlay.h"

struct running_job;
struct scheduler;

struct reach {
    int64_t standing;
    struct nodes nodes;
    struct fitter fitter;
    uint64_t state_changes; // of the scheduler's nodes, when these had the same states
    uint64_t as_of;         // the position of their log then

    struct heap due; // of tickets: the new jobs, and those that are yet too young to be evicted
    ARRAY(bool) is_taken; // by ticket: whether the job is on these nodes

    // By shape: its alternatives of this standing, with caches for these nodes; or NULL.
    ARRAY(struct shape *) copies;
    struct overlay open_nodes; // scratch
    struct arena arena;
};

struct reach *reach_create(const struct scheduler *scheduler, int64_t standing);
void reach_destroy(struct reach *reach);

// The job has started, and may still lack its allocation. Or it stops, or is certain to be evicted.
void reach_add_job(struct reach *reach, const struct running_job *job);
void reach_remove_job(struct reach *reach, const struct running_job *job);

// Whether one of the shape's alternatives of this standing fits within the reach, on the nodes that
// `view` does not close. The shape must not be placed by its fit.
bool reach_holds(struct reach *reach, const struct scheduler *scheduler, const struct shape *shape,
                 const struct avail_view *view);

// After reach_holds: when the reach next grows because a job is old enough; or NEVER.
static inline int64_t reach_next_growth(const struct reach *reach)
{
    return heap_min_key(&reach->due);
}
