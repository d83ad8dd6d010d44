// The head's pools that scale. It drives the same provider as the simulator, by the wall clock. The
// nodes are not stored: after a restart, those that have jobs are there, and each pool's minimum.
#pragma once

#include "head/state/head.h"

// Call it once the life cycle is made, and before that has a job. It does nothing if no pool
// scales.
void scaling_open(struct head *head, uint64_t seed);
void scaling_close(struct head *head);

// Brings up the nodes of a running job that is being restored.
void scaling_adopt_nodes(struct head *head, const struct start *start);

// How many nodes the pool has now. All those of a fixed pool are up.
struct pool_size scaling_pool_size(const struct head *head, uint32_t pool);
