// The availability profile: what each node will have free over time, given the planned ends of the
// running jobs and the reservations made so far. It serves backfill rules that reserve for many
// jobs, one after another. The part for one pool can be dropped while the others are kept.
//
// A node gets a timeline only once a search reaches it, and searches take nodes in the order of a
// forecast. So a reservation costs the nodes that have a slot by its time, not the whole cluster.
// planner.h finds the time for a reservation; this file keeps the timelines.
#pragma once

#include "scheduler/nodes/allocation.h"
#include "scheduler/nodes/nodes.h"
#include "scheduler/nodes/overlay.h"
#include "scheduler/planner/closures.h"

// What a node has free from one time until its next step begins.
struct profile_step {
    int64_t from;
    struct node_avail avail;
};

// What a search has found on one node: no job of this shape that is as long or longer can start
// there before `start`. That stays true, since a timeline only ever loses resources.
struct known_start {
    const struct shape *shape;
    int64_t duration;
    int64_t start;
    uint32_t as_of; // the timeline's `changes`
};

enum { KNOWN_STARTS = 2 };

// The steps are in order of time. The first covers the present, and the last never ends.
struct timeline {
    int64_t reserved_from; // its first reservation's beginning, if it has one
    bool has_reservation;
    bool may_shrink; // if not, what is free only grows from step to step
    uint32_t changes;
    struct known_start known[KNOWN_STARTS]; // the latest first; see one_node_search.c

    ARRAY(struct profile_step) steps; // empty until the node is first looked at
    size_t steps_with_lists;          // steps that are dropped keep their lists, for reuse
};

struct pool_profile {
    ARRAY(uint32_t) opened;   // the nodes whose timelines have steps
    ARRAY(uint32_t) reserved; // the nodes that have a reservation
    int64_t first_change;     // no second step begins before this
};

struct profile {
    const struct nodes *nodes;
    int64_t now;
    struct timeline *timelines; // by node
    uint32_t node_count;
    struct pool_profile *pools;
    size_t pool_count;
    struct closures closures;
    uint64_t resets;        // how often a pool has been dropped, or the present set
    struct overlay overlay; // see profile_show_window
    struct arena arena;
};

// The nodes are borrowed, and must keep release lists. They may be freed before the profile is.
void profile_init(struct profile *profile, const struct nodes *nodes);
void profile_free(struct profile *profile);

// Makes the timelines allow for the table's advance reservations. Call it before any other.
static inline void profile_foresee(struct profile *profile, const struct reservation_table *table)
{
    profile->closures = (struct closures){.table = table};
}

// Drops all reservations.
void profile_begin(struct profile *profile, int64_t now);

// Drops the reservations on the pool's nodes.
void profile_drop_pool(struct profile *profile, uint32_t pool);

// Moves the present, and keeps the reservations. The caller must drop each pool in which a node has
// changed since, or whose `first_change` has come.
static inline void profile_set_time(struct profile *profile, int64_t now)
{
    profile->now = now;
    profile->resets++;
    closures_update(&profile->closures, now);
}

// Reserves the allocation from one time until another. With `takes_whole_nodes`, nothing else may
// run on its nodes meanwhile.
void profile_reserve(struct profile *profile, const struct allocation *allocation, int64_t from,
                     int64_t to, bool takes_whole_nodes);

// Must be called for each job that starts after profile_begin, before any other call.
void profile_note_start(struct profile *profile, const struct allocation *allocation,
                        int64_t planned_end);

// What a job that starts now and runs for `duration` may use without touching a reservation. With a
// shape, the view is right only on the nodes that could hold that shape; with NULL, on all.
// It is valid until the next call on the profile.
const struct avail_view *profile_view(struct profile *profile, const struct shape *shape,
                                      int64_t duration);

// What is free now, but with each node closed that has a reservation within `duration`. It is valid
// until the next call on the profile.
const struct avail_view *profile_close_reserved(struct profile *profile, int64_t duration);

// For searches.

// Of nodes that would do equally soon, a reservation takes those of the lowest rank, from 1. Nodes
// that have no slot now come first, so that what is free now stays open to other jobs. Absent nodes
// come last, since the autoscaler launches only what a job lacks beside the others.
static inline uint32_t profile_rank_node(const struct profile *profile, uint32_t node,
                                         const struct shape *shape)
{
    enum { BUSY = 1, FREE, ABSENT };
    if (avail_slots_up_to(&profile->nodes->avail[node], shape, 1) > 0)
        return FREE;
    return profile->nodes->presences[node] == NODE_PRESENT ? BUSY : ABSENT;
}

// The node's timeline, which is made if need be.
struct timeline *profile_timeline(struct profile *profile, uint32_t node);

// The last step that has begun by `time`. The search goes on from `step`.
size_t timeline_step_at(const struct timeline *timeline, size_t step, int64_t time);

// Makes the profile's overlay show the least that the node has free from one step until `end`, and
// returns that. The node must have a timeline.
const struct node_avail *profile_show_window(struct profile *profile, uint32_t node, size_t step,
                                             int64_t end);
