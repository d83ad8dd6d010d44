// A job whose number of nodes is open may hold more with each node that it is given: it asks for
// GPUs, memory or CPUs on each, or it takes them whole. What is left of a limit then caps its
// nodes.
//
// Whole nodes of a smaller pool count for less, so each pool has a cap of its own. Under a given
// cap the job may mix the nodes of all pools whose own is no lower.
#pragma once

#include "scheduler/limits/limits.h"
#include "scheduler/nodes/overlay.h"

// What decides the caps of one part of a shape.
struct node_caps {
    const struct limit_table *table;
    const struct shape *part;
    int64_t now;
};

// The first limit that some placement would exceed by its nodes; NULL if none would.
const struct limit_check *node_caps_binding(struct node_caps caps);

// The lowest cap of any pool that is above `previous`; 0 if there is none. Start with 0. No cap is
// above the most nodes that the part could use, or below the fewest that it must.
int64_t node_caps_next(struct node_caps caps, int64_t previous);

// The cap under which the part may use every pool. It may be too low for any placement.
int64_t node_caps_lowest(struct node_caps caps);

// Closes the nodes of the pools whose own cap is below this one.
void node_caps_close_pools(struct node_caps caps, int64_t cap, struct overlay *overlay);
