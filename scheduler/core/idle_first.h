// Placement on a cluster with shared GPUs: a job shares a device only when no suitable one is idle.
// docs/sharing.md gives the rule. It changes where a job goes, never whether it fits.
#pragma once

#include "scheduler/core/state.h"

// As fitter_search, for a shape that is known to fit. An alternative, or a placing of bundles, that
// shares no device comes before one that does.
struct shape *idle_first_search(struct scheduler *scheduler, struct shape *shape,
                                const struct avail_view *view);

// Completes the gang of the scheduler's search, which has begun for this shape, and divides the
// tasks among its nodes.
void idle_first_place(struct scheduler *scheduler, struct shape *shape);
