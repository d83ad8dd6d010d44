// Counts and changes the nodes of a pool that may have several parts (see pools.h).
#pragma once

#include "base/util/arena.h"
#include "base/util/error.h"
#include "workloads/model/slurm_config.h"

// Returns the number of nodes in all the parts of the named pool.
int64_t pool_count_nodes(const struct cluster *cluster, const char *name);

// Gives the named pool this many nodes. Its partitions keep their proportions, and each keeps a
// node as long as there are enough. The same holds for the parts within a partition. A part loses
// its last nodes, or gains new ones after them, which are named POOL+1, POOL+2 and so on in
// `arena` and are in no rack yet. `slurm` may be NULL.
bool pool_resize(struct cluster *cluster, const struct slurm_config *slurm, const char *name,
                 int64_t nodes, struct origin origin, struct arena *arena, struct error *error);
