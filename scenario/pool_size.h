// The number of nodes of a pool, in all its parts.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "scheduler/cluster.h"

int64_t pool_size(const struct cluster *cluster, const char *name);

// The parts keep their proportions, and each keeps a node as long as there are enough. A part loses
// its last nodes, or gains new ones after them.
bool pool_resize(struct cluster *cluster, const char *name, int64_t nodes, struct origin origin,
                 struct arena *arena, struct error *error);
