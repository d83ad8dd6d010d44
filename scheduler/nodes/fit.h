// Answers "does this shape fit?". Each shape names its fit method, and the rest of the scheduler
// asks here without knowing which kinds of request there are.
#pragma once

#include "scheduler/nodes/bundles.h"
#include "scheduler/nodes/nodes.h"

struct fitter {
    const struct nodes *nodes;
    struct allocation placed; // where the last job went that fits by a method which also places it

    // Limits may rule out a place where a shape fits. fit_search asks this for each alternative
    // that has limits. It may itself call fit_scan.
    bool (*permits)(void *context, struct shape *option, const struct avail_view *view);
    void *permits_context;

    // Scratch.
    struct gang gang;
    struct bundle_placer bundle_placer;
    uint64_t *seen_in; // by node: the last search that looked at it
    uint64_t searches;
};

void fitter_init(struct fitter *fitter, const struct nodes *nodes);
void fitter_free(struct fitter *fitter);

// Whether fitting this shape also decides where it goes. If so, a successful fit leaves that in the
// fitter's `placed`, and the placement rule has no say. If not, the job fits when the slots of the
// nodes add up, so each node can be judged by itself, as forecasts and placement rules do.
bool shape_is_placed_by_fit(const struct shape *shape);

static inline bool fit_is_permitted(const struct fitter *fitter, struct shape *option,
                                    const struct avail_view *view)
{
    return !option->limits || fitter->permits(fitter->permits_context, option, view);
}

// The first of the shape's alternatives that fits, or NULL. It uses the index and the shape's
// cache, so the view must show no more on any node than is free there now.
struct shape *fit_search(struct fitter *fitter, struct shape *shape, const struct avail_view *view);

// Whether the shape fits in any view at all, at the cost of a look at every node.
bool fit_scan(struct fitter *fitter, const struct shape *shape, const struct avail_view *view);

// A quick test that only says no for certain. It gives the same for all shapes of a class.
static inline bool shape_is_within_totals(const struct shape *shape, const struct avail_view *view)
{
    return shape->min_total.cpus <= view->cpus && shape->min_total.gpus <= view->gpus;
}

// The view must be one that fit_search takes.
static inline bool shape_fits(struct fitter *fitter, struct shape *shape,
                              const struct avail_view *view)
{
    return shape_is_within_totals(shape, view) && fit_search(fitter, shape, view);
}
