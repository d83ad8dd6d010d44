// Places a Ray placement group whose bundles differ, or must be spread. As in Ray, the bundles are
// placed one after another, the largest first, each on the node that it leaves with the most free.
// For such a job, "fits" means that this method succeeds. Where switches limit its nodes, the
// method is tried from each tree in turn, or from each rack if those are bounded.
//
// It looks at every node for each bundle, and remembers nothing. A zeroed placer is ready.
#pragma once

#include "scheduler/nodes/allocation.h"
#include "scheduler/nodes/overlay.h"

struct bundle_placer {
    struct overlay overlay;    // the nodes, less the bundles that are placed so far
    ARRAY(int64_t) unplaced;   // by group: how many of its bundles are left
    struct allocation *placed; // the caller's, during a call

    // Where switches limit the job's nodes: the racks that it is on, or else the one to start from.
    const struct network *network;
    int64_t max_racks; // 0 for any
    ARRAY(uint32_t) racks;
};

// Returns whether all bundles fit in the view. If so, `placed` says where. If not, `unplaced`
// says which were left over.
bool bundles_place(struct bundle_placer *placer, const struct shape *shape,
                   const struct avail_view *view, struct allocation *placed);
void bundle_placer_free(struct bundle_placer *placer);

// Ray's score of a node for one bundle: for each resource that it asks for, the part of what is
// free that it would leave, added up. Higher is better.
double bundle_score(const struct node_avail *avail, const struct shape *shape);
