// Tells "never" from "not now": finds out whether a shape would fit the empty cluster, and if not,
// says why in words for the user.
#pragma once

#include "base/util/error.h"
#include "scheduler/nodes/fit.h"

// Whether this one part of a request could run by itself. The shape was made from `request`.
bool part_can_ever_run(struct fitter *fitter, struct nodes *nodes, const struct shape *shape,
                       const struct request *request, struct error *why_not);

// Whether parts that could each run by themselves can also run together.
bool parts_can_run_together(struct fitter *fitter, struct nodes *nodes, const struct shape *shape,
                            struct error *why_not);
