// Ranks the nodes for a job by the waste that it would add there, as a gauge tells it.
//
// A node's rank for a shape depends on nothing but that node. So the ranks of recent shapes are
// kept, and brought up to date from the log of changed nodes; a placement then costs one look at
// each node's rank, and a valuation of each that has changed.
#pragma once

#include "scheduler/nodes/nodes.h"
#include "scheduler/placement/scorer.h"

struct score_cache *score_cache_create(const struct scorer *scorer, const struct nodes *nodes,
                                       const struct catalog *catalog);
void score_cache_destroy(struct score_cache *score_cache);

// Adds to the mix. The gauge learns it again whenever it has grown by a quarter.
void score_cache_note(struct score_cache *score_cache, const struct shape *shape, int64_t jobs);
