// Tells "never" from "not now", and says why in words.
#pragma once

#include "base/util/error.h"
#include "scheduler/nodes/node_avail.h"

// Whether the shape fits the cluster when nothing runs. `empty` has a room for each pool.
bool shape_can_run(const struct shape *shape, const struct request *request,
                   const struct cluster *cluster, const struct node_avail *empty,
                   struct error *why_not);
