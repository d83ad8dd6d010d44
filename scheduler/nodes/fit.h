// Answers "does this shape fit now?" without placing it.
// A search that fails has seen every node with room for a task. The shape remembers those, and is
// next tried only on them and on the nodes that have changed since.
#pragma once

#include "scheduler/nodes/bundles.h"
#include "scheduler/nodes/gang.h"

struct fitter {
    const struct nodes *nodes;
    struct gang gang;
    struct bundler bundler;
    uint64_t *seen; // by node: the round that last listed it
    uint64_t round;
};

void fitter_init(struct fitter *fitter, const struct nodes *nodes);
void fitter_free(struct fitter *fitter);

// The first of the shape's alternatives that fits, or NULL. The view has no more room than the
// nodes have now.
struct shape *fitter_search(struct fitter *fitter, struct shape *shape,
                            const struct avail_view *view);

// By totals alone, which are the same for all of a kin.
static inline bool shape_is_within(const struct shape *shape, const struct avail_view *view)
{
    return shape->least.cpus <= view->cpus && shape->least.gpus <= view->gpus;
}

static inline struct shape *shape_fits(struct fitter *fitter, struct shape *shape,
                                       const struct avail_view *view)
{
    return shape_is_within(shape, view) ? fitter_search(fitter, shape, view) : NULL;
}

// For any view at all, at the cost of looking at every node.
bool fitter_scan(struct fitter *fitter, const struct shape *shape, const struct avail_view *view);
