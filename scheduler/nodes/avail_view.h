// The resources that a job may use on each node: usually what is free now, with less on the nodes
// where a reservation holds some back. Fitting and placement always work on a view.
#pragma once

#include "scheduler/nodes/node_avail.h"

// It borrows both arrays.
struct avail_view {
    const struct node_avail *base;             // by node
    const struct node_avail *const *overrides; // by node, NULL where `base` holds; or NULL for all
    uint32_t count;

    // No more than this is free in all, so a job that needs more can be refused at once.
    int64_t cpus;
    int64_t gpus;
};

static inline const struct node_avail *view_node(const struct avail_view *view, uint32_t node)
{
    if (view->overrides && view->overrides[node])
        return view->overrides[node];
    return &view->base[node];
}
