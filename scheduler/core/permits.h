// Where a job's limits permit it to run. Four things narrow that: a limit on a count of nodes
// (limits/node_limits.h), a cap on the job's own nodes (limits/node_caps.h), a limit that holds in
// only some of its partitions, and the nominal quota that is left in each of its flavors.
#pragma once

#include "scheduler/nodes/overlay.h"

struct scheduler;

// A zeroed one is empty.
struct permits {
    bool ignores_limits; // for the moment, fitting is not narrowed
    bool ignores_nominal_quota;
    const struct shape *admitted; // for the moment, its shape has quota as just this part; or NULL

    // Scratch.
    struct overlay for_fit;
    struct overlay for_placement;
    struct shape placed;           // the job that is being placed, under its cap
    ARRAY(struct shape) preemptor; // the parts of the job that looks for victims, under their caps
};

void permits_free(struct permits *permits);

// The fitter's `permits`. The context is the scheduler.
bool permits_allow_fit(void *context, struct shape *option, const struct avail_view *view);

// Whether limits at present rule out some of the places where the shape would fit.
bool permits_are_narrow(const struct scheduler *scheduler, const struct shape *shape);

// Narrows a job's placement to what its limits permit, and to the nodes that it prefers if it fits
// there. The shape and the view are valid until the next call.
void permits_narrow_placement(struct scheduler *scheduler, struct shape **shape,
                              const struct avail_view **view);

// The shape for which to make room, so that the job is then permitted to use that room. It is the
// shape itself, or a copy with a cap on its nodes that is valid until the next call. NULL if there
// is no such shape, and then the job must not evict any other.
const struct shape *permits_shape_to_preempt_for(struct scheduler *scheduler,
                                                 const struct shape *shape);
