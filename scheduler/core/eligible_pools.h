// The pools on which a job could ever run: those that suit it, and whose nodes are large enough.
#pragma once

#include "scheduler/core/state.h"

// Sets `is_eligible`, by pool. The names of nodes that the job asks for, or excludes, are left
// aside. The result is the same for all shapes of a kin.
void shape_find_eligible_pools(const struct scheduler *scheduler, const struct shape *shape,
                               bool *is_eligible);

// By pool, a bit for each kind of GPU that the job could ever be given; where all are alike, 1 or
// 0. Equal lists have one address, and live as long as the scheduler.
const uint8_t *shape_usable_gpus(struct scheduler *scheduler, struct shape *shape);
