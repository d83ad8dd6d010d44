// A job that takes whole nodes, or all their memory, holds more of a TRES on some pools than on
// others. It is counted with what it gets.
#pragma once

#include "scheduler/nodes/shape.h"

// Whether the part's amount of this TRES depends on the pool.
bool whole_nodes_decide(const struct shape *part, struct tres tres);

// What it would hold of each node of this pool; -1 if it cannot run there.
int64_t whole_nodes_each(const struct shape *part, const struct pool *pool, struct tres tres);

struct whole_nodes_range {
    int64_t least; // of the whole job, on as few nodes of one pool as hold it
    int64_t most_per_node;
};

// Over the pools where it can run. If there is none, both are 0.
struct whole_nodes_range whole_nodes_range(const struct shape *part, const struct cluster *cluster,
                                           struct tres tres);
