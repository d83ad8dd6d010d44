// Chooses the waiting jobs that a pass of conservative backfill looks at: the first `depth` of
// them.
//
// The depth can count for each node group apart, so that a long queue for some nodes hides no job
// that wants others. Jobs are in one node group if they could run on the same nodes, and either all
// want GPUs or none does.
#pragma once

#include "scheduler/nodes/nodes.h"
#include "scheduler/queue/class_order.h"

struct listed_group {
    bool is_wanted; // the caller sets it before each listing; the jobs of other groups are left out
    int64_t room;   // for more of its jobs in this listing
};

struct backfill_depth {
    number_list jobs;   // the tickets of the last listing
    bool left_some_out; // of those in wanted groups, because of the depth

    const struct queue *queue;
    const struct nodes *nodes;
    int64_t depth;
    bool is_by_group;

    struct class_order order;          // its groups are the node groups
    struct intern keys;                // of the groups, by number
    ARRAY(struct listed_group) groups; // by number

    uint64_t pass;             // counts the passes
    ARRAY(uint64_t) listed_in; // by ticket: the last pass that listed the job
    struct queue_walk walk;
};

// Without `is_by_group`, the depth counts for all groups together. The queue and the nodes are
// borrowed. The list must not be moved.
void backfill_depth_init(struct backfill_depth *list, const struct queue *queue,
                         const struct nodes *nodes, int64_t depth, bool is_by_group);
void backfill_depth_free(struct backfill_depth *list);

// Begins a pass, in which no job has been listed.
void backfill_depth_begin(struct backfill_depth *list);

// Whether the jobs of one group can push those of another beyond the depth.
static inline bool backfill_depth_is_contested(const struct backfill_depth *list)
{
    return !list->is_by_group && list->order.job_count > list->depth;
}

// Looks at the waiting jobs within the depth, and lists in queue order those that this pass has not
// listed yet. The caller must have brought `order` up to date.
void backfill_depth_list(struct backfill_depth *list);
