// Places a Ray placement group whose bundles differ, or must be spread, as Ray does: one after
// another, the largest first, each on the node that it leaves roomiest. That is also what "fits"
// means for such a job. It looks at every node, and remembers nothing. A zeroed bundler is ready.
#pragma once

#include "scheduler/nodes/allocation.h"
#include "scheduler/nodes/overlay.h"

struct bundler {
    struct allocation placed; // after a success
    struct overlay overlay;
    ARRAY(int64_t) left; // by group
};

bool bundler_place(struct bundler *bundler, const struct shape *shape,
                   const struct avail_view *view);
void bundler_free(struct bundler *bundler);

// Higher is better: the parts of what is free that one task would leave, added up.
double bundle_score(const struct node_avail *room, const struct shape *shape);
