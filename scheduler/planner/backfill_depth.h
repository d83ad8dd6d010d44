// Which waiting jobs a pass of conservative backfill looks at. The depth counts for each class of
// jobs apart, so that a long queue for some nodes hides no job that wants others. Jobs are of one
// class if they could run on the same nodes, and either all want GPUs or none does.
#pragma once

#include <stdbool.h>

#include "base/util/intern.h"

struct scheduler;

// A zeroed one is ready.
struct backfill_depth {
    int64_t depth;
    bool is_by_class;
    bool left_some_out; // in the last listing

    uint64_t pass;
    ARRAY(uint64_t) listed_in; // by ticket: the last pass that listed the job

    struct intern classes;
    ARRAY(uint32_t) class_of_lane; // NO_INDEX until it is needed
    ARRAY(int64_t) counts;         // by class, in the last listing
};

// Begins a pass, with an empty list. Without `is_by_class`, all jobs are of one class.
void backfill_depth_begin(struct scheduler *scheduler, int64_t depth, bool is_by_class);

// Adds to the scheduler's `listed`, in queue order, the first `depth` waiting jobs of each class
// that this pass has not listed yet.
void backfill_depth_list(struct scheduler *scheduler);

void backfill_depth_free(struct backfill_depth *depth);
