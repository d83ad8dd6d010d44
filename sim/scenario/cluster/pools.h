// Reads pools of like nodes.
#pragma once

#include "base/io/doc.h"
#include "workloads/model/slurm_config.h"

// Of a pool whose file does not say.
enum { CPUS_UNKNOWN = -1, GPUS_UNKNOWN = -1 };

// Adds the pools in `map`; one that the cluster has already, from a file, is changed. The cluster
// borrows from the tree and from `arena`. `site` may be NULL.
bool pools_read(struct cluster *cluster, const struct doc *map,
                const struct slurm_config *slurm_config, struct arena *arena, struct error *error);

// Adds a pool, with nodes named after it.
bool pools_add(struct cluster *cluster, struct pool pool, int64_t nodes, struct origin origin,
               struct arena *arena, struct error *error);
