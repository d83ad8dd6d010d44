// How many tasks of a shape with a layout fit in some CPUs and memory of one node.
#pragma once

#include "scheduler/nodes/shape.h"

// The most tasks, up to `high`, that need no more than `room` of a node of this pool.
int64_t layout_tasks_within(const struct shape *shape, const struct pool *pool,
                            struct node_need room, int64_t high);
