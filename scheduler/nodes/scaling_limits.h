// The part of a rejection that is about the maximums of pools that scale. The shapes must neither
// name nor exclude nodes.
#pragma once

#include "base/util/error.h"
#include "scheduler/nodes/nodes.h"

// For a shape that the empty cluster does not hold: adds to the reason the maximum of each pool
// that scales and whose nodes would suit it. Like `fail`, it returns false.
bool scaling_limits_name_maximum(const struct nodes *nodes, const struct shape *shape,
                                 struct error *why_not);

// For a shape that fits with every pool at its maximum: whether it also does with no more nodes
// than those pools may have together.
bool scaling_limits_allow(const struct nodes *nodes, const struct shape *shape,
                          struct error *why_not);
