// The pools on which a job could ever run: those that suit it, and whose nodes are large enough.
#pragma once

#include "scheduler/state.h"

// Sets `is_eligible`, by pool. The names of nodes that the job asks for, or excludes, are left
// aside. The result is the same for all shapes of a kin.
void shape_find_eligible_pools(const struct scheduler *scheduler, const struct shape *shape,
                               bool *is_eligible);
