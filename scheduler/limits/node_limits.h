// Limits on the nodes of a user, an account or a QOS. A node counts once, however many of their
// jobs are on it. So whether a job is within such a limit depends on where it goes: it may always
// use the nodes that are counted already, and others only up to the limit.
#pragma once

#include "scheduler/limits/limits.h"

// Whether some placement of this part would pass such a limit.
bool node_limits_bind(const struct limit_table *table, const struct shape *part);

// Whether even its smallest placement would, unless it shared nodes that are counted already.
bool node_limits_are_full(const struct limit_table *table, const struct shape *part);

// The limit that leaves the part the fewest new nodes; NULL if it has no limit on nodes.
const struct limit_check *node_limits_tightest(const struct limit_table *table,
                                               const struct shape *part);

// Closes nodes of the overlay until no placement of the part could pass a limit. Of the nodes that
// are not counted yet, those with the most slots stay open. It looks at every node.
void node_limits_narrow(const struct limit_table *table, const struct shape *part,
                        struct overlay *overlay);
