// The one reservation of EASY backfill, for the first job in the queue. It has two results:
//
// - the shadow time: the earliest time at which the job will fit, if every running job lasts until
//   its limit;
// - the spare view: what is free now and will not be needed by the job at the shadow time. (The
//   papers call this the "extra nodes".)
//
// To know what is spare, the job's tasks are pinned to certain nodes and devices;
// docs/policy/policies.md gives the rule. The reservation depends only on the job's shape and on
// what is running, so it is kept until a node changes that could matter to it.
#pragma once

#include "scheduler/planner/planner.h"

// A node that the reserved job may use. Its running jobs are released one by one, in order of
// planned end, into a copy of what it has free.
struct candidate_node {
    uint32_t node;
    size_t released;    // how many entries of its release list
    int64_t slots_now;  // before any of them
    int64_t slots_then; // after them
    int64_t pinned_tasks;
};

struct easy_reservation {
    int64_t shadow_time;
    struct avail_view spare;

    // What it was made for.
    const struct shape *shape;
    uint64_t as_of; // a position in the node log

    const struct nodes *nodes;
    struct planner planner;
    ARRAY(struct candidate_node) candidates; // in the order of the forecast
    uint32_t *candidate_of;                  // by node: its index there, if it is a candidate
    struct heap next_ends;                   // of candidates, by their next planned end
    struct node_avail *later;                // by node: a candidate's copy of what it has free
    const struct node_avail **overrides;     // by node, for `spare`
    struct cpu_gpu_count held_back;          // how much of what is free now is not spare
    struct gang gang;
    struct device_alloc *devices; // scratch for one node
    struct arena arena;
};

// The fitter is borrowed. Its nodes must keep release lists.
void easy_reservation_init(struct easy_reservation *reservation, struct fitter *fitter);
void easy_reservation_free(struct easy_reservation *reservation);

// Whether the results are right for this shape as they stand.
static inline bool easy_reservation_is_current(const struct easy_reservation *reservation,
                                               const struct shape *shape)
{
    return reservation->shape == shape && reservation->as_of == reservation->nodes->log_end;
}

// Makes the results right. The shape must not fit now, but must fit once every job has ended.
void easy_reservation_update(struct easy_reservation *reservation, const struct shape *shape,
                             int64_t now);
