// Answers "does this shape fit now?" without placing it.
// A search that fails has seen every node with room for a task. The shape remembers those, and is
// next tried only on them and on the nodes that have changed since.
#pragma once

#include "scheduler/gang.h"
#include "scheduler/nodes.h"

struct fitter {
    const struct nodes *nodes;
    struct gang gang;
    uint64_t *seen; // by node: the round that last listed it
    uint64_t round;
};

void fitter_init(struct fitter *fitter, const struct nodes *nodes);
void fitter_free(struct fitter *fitter);

bool fitter_search(struct fitter *fitter, struct shape *shape, const struct view *view);

static inline bool shape_fits(struct fitter *fitter, struct shape *shape, const struct view *view)
{
    return shape->tasks * shape->cpus <= view->cpus && shape->tasks * shape->gpus <= view->gpus &&
           fitter_search(fitter, shape, view);
}
