// The number of nodes of a pool, in all its parts.
#pragma once

#include "base/util/arena.h"
#include "base/util/error.h"
#include "workloads/model/slurm_config.h"

int64_t pool_size(const struct cluster *cluster, const char *name);

// The partitions keep their proportions, and each keeps a node as long as there are enough; so do
// the parts within them. A part loses its last nodes, or gains new ones after them. `site` may be
// NULL.
bool pool_resize(struct cluster *cluster, const struct slurm_config *slurm_config, const char *name,
                 int64_t nodes, struct origin origin, struct arena *arena, struct error *error);
