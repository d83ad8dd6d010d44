// How the rule `simple` removes nodes: each goes when it has been idle for its pool's timeout,
// unless a waiting job has a claim on it.
#pragma once

#include "scheduler/scaling/claims.h"

// When the pool's first idle node is to go; NEVER if none is.
int64_t idle_nodes_next_removal(const struct scaling_pool *pool);

// Removes those whose time has come, and asks for a round at the next one's. A node that is claimed
// stays, and leaves its pool's heap.
void idle_nodes_remove(struct autoscaler *autoscaler, const struct claims *claims,
                       struct scaling_pool *pool);

// Returns the idle nodes that have lost their last claim to their pools' heaps.
void idle_nodes_take_back_released(struct claims *claims);
