// How the rule `simple` removes nodes: each goes when it has been idle for its pool's timeout,
// unless a waiting job is nominated for it.
#pragma once

#include "scheduler/scaling/nominations.h"

// When the pool's first idle node is to go; NEVER if none is.
int64_t idle_nodes_next_removal(const struct scaling_pool *pool);

// Removes those whose time has come, and asks for a round at the next one's. A node with a
// nomination stays, and leaves its pool's heap.
void idle_nodes_remove(struct autoscaler *autoscaler, const struct nominations *nominations,
                       struct scaling_pool *pool);

// Returns the idle nodes that have lost their last nomination to their pools' heaps.
void idle_nodes_take_back_released(struct nominations *nominations);

// The same for every idle node, once the nominations have been given up.
void idle_nodes_take_back_all(struct autoscaler *autoscaler);
