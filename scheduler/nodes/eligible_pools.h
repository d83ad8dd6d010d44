// The pools on which a job could ever run: those that suit it, and whose nodes are large enough.
// The nodes that a job names or excludes are left aside here.
#pragma once

#include "scheduler/nodes/nodes.h"

// Sets `is_eligible`, by pool. The result is the same for all shapes of a class.
void shape_find_eligible_pools(const struct nodes *nodes, const struct shape *shape,
                               bool *is_eligible);

// By pool, a bit for each kind of device that the job could ever be given. The list belongs to the
// catalog, so equal lists have one address.
const uint8_t *shape_usable_gpus(struct catalog *catalog, const struct nodes *nodes,
                                 struct shape *shape);
