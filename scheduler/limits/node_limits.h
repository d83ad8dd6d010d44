// A limit on the nodes of a user, an account or a QOS. A node counts once, however many of their
// jobs are on it. So a job may always use those that are counted already, and others only up to the
// limit.
#pragma once

#include "scheduler/limits/limits.h"

// The first limit that some placement of this part would exceed; NULL if none would.
const struct limit_check *node_limits_binding(const struct limit_table *table,
                                              const struct shape *part);

// Whether even its smallest placement would exceed a limit on nodes, unless it shared nodes that
// are counted already.
bool node_limits_are_full(const struct limit_table *table, const struct shape *part);

// Closes nodes of the overlay until no placement of the part could exceed a limit. Of the nodes
// that are not counted yet, those with the most slots stay open. It looks at every node.
void node_limits_narrow(const struct limit_table *table, const struct shape *part,
                        struct overlay *overlay);
