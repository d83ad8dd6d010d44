// Chooses the waiting jobs that a pass of conservative backfill looks at: the first `depth` of
// them.
//
// The depth can count for each node group apart, so that a long queue for some nodes hides no job
// that wants others. Jobs are in one node group if they could run on the same nodes, and either all
// want GPUs or none does.
#pragma once

#include "scheduler/nodes/nodes.h"
#include "scheduler/queue/queue_walk.h"

// A zeroed one is ready for backfill_depth_begin.
struct backfill_depth {
    number_list jobs;   // the tickets that this pass has listed so far
    bool left_some_out; // in the last listing

    const struct queue *queue;
    const struct nodes *nodes;
    int64_t depth;
    bool is_by_group;

    uint64_t pass;              // counts the passes
    ARRAY(uint64_t) listed_in;  // by ticket: the last pass that listed the job
    struct intern groups;       // their keys, by number
    number_list group_of_class; // by job class; NO_INDEX until it is needed
    ARRAY(int64_t) counts;      // by group: its jobs in the last listing
    struct queue_walk walk;
};

// Begins a pass, with no job listed. Without `is_by_group`, all jobs are in one group.
void backfill_depth_begin(struct backfill_depth *list, const struct queue *queue,
                          const struct nodes *nodes, int64_t depth, bool is_by_group);

// Looks at the first `depth` waiting jobs of each group, and appends to `jobs`, in queue order,
// those that this pass has not listed yet.
void backfill_depth_extend(struct backfill_depth *list);

void backfill_depth_free(struct backfill_depth *list);
