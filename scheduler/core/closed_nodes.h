// Whether a shape that does not fit now would, if nodes that take no jobs did: the absent nodes of
// pools that scale, and those that are draining or down. Each trial uses the scheduler's overlay.
#pragma once

#include "scheduler/core/state.h"

// With as many absent nodes as the pools that scale may have together.
bool closed_nodes_fit_after_boots(struct scheduler *scheduler, const struct shape *shape);

// With those, and with every node that is draining or down.
bool closed_nodes_fit_after_repairs(struct scheduler *scheduler, const struct shape *shape);

// Whether absent nodes would do, but more of them than the pools that scale may have together.
bool closed_nodes_exceed_maximum(struct scheduler *scheduler, const struct shape *shape);
