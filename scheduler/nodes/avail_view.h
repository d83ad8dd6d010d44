// The resources that a job may use on each node: usually what is free now, with less on the nodes
// where a reservation holds some back. Fitting and placement always work on a view.
#pragma once

#include "scheduler/nodes/node_avail.h"

// It borrows its arrays.
struct avail_view {
    const struct node_avail *base;             // by node
    const struct node_avail *const *overrides; // by node, NULL where `base` holds; or NULL for all
    uint32_t count;

    // By node: 0, or else the end of a run of unlisted nodes that it is in; see nodes.h. NULL if
    // all nodes are listed.
    const uint32_t *unlisted_until;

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

// The first listed node from this one on; or else the count of nodes.
static inline uint32_t view_listed_from(const struct avail_view *view, uint32_t node)
{
    while (view->unlisted_until && node < view->count && view->unlisted_until[node] > 0)
        node = view->unlisted_until[node];
    return node;
}

// These go through the nodes on which a job could be placed:
//
//     for (uint32_t node = view_first(view); node < view->count; node = view_next(view, node))
static inline uint32_t view_first(const struct avail_view *view)
{
    return view_listed_from(view, 0);
}

static inline uint32_t view_next(const struct avail_view *view, uint32_t node)
{
    return view_listed_from(view, node + 1);
}
