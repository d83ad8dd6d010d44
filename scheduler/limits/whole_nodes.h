// A job that takes whole nodes, or all their memory, holds more of a TRES on some pools than on
// others. It is counted with what it gets.
#pragma once

#include "scheduler/nodes/shape.h"

// Whether the part's amount of this TRES depends on the pool.
bool whole_nodes_decide(const struct shape *part, struct tres tres);

// What it would hold on nodes of this pool; INT64_MAX if it cannot run there.
int64_t whole_nodes_amount(const struct shape *part, const struct pool *pool, struct tres tres);

struct amount_range {
    int64_t least;
    int64_t most;
};

// Over the pools where it can run. If there is none, both are 0.
struct amount_range whole_nodes_range(const struct shape *part, const struct cluster *cluster,
                                      struct tres tres);
