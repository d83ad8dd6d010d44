// Ranks the nodes for a job by the waste that it would add there, as a gauge tells it.
//
// A node's rank for a shape depends on nothing but that node. So the ranks of recent shapes are
// kept, and brought up to date from the log of changed nodes; a placement then costs one look at
// each node's rank, and a valuation of each that has changed.
#pragma once

#include "scheduler/nodes/nodes.h"
#include "scheduler/placement/scorer.h"

struct appraiser *appraiser_create(const struct gauge *gauge, const struct nodes *nodes,
                                   const struct catalogue *catalogue);
void appraiser_destroy(struct appraiser *appraiser);

// Adds to the mix. The gauge learns it again whenever it has grown by a quarter.
void appraiser_note(struct appraiser *appraiser, const struct shape *shape, int64_t jobs);
