// Adds pools to a cluster, and changes those that a cluster file gave it.
//
// What the user sees as one pool may be several `struct pool`s that share a name, because the nodes
// of a slurm.conf can have the same hardware but other partitions, weights or features. Those are
// the pool's "parts".
#pragma once

#include "base/io/doc.h"
#include "workloads/model/slurm_config.h"

// A pool has these where its file does not give the number. The scenario must then give it.
enum { CPUS_UNKNOWN = -1, GPUS_UNKNOWN = -1 };

// The Weight of a Slurm node that states none.
enum { SLURM_DEFAULT_WEIGHT = 1 };

// Reads a map of pools. A pool that the cluster already has is changed, and any other is added.
// `slurm` is NULL unless the cluster is from a slurm.conf. The cluster borrows from the tree and
// from `arena`.
bool pools_read(struct cluster *cluster, const struct doc *map, const struct slurm_config *slurm,
                struct arena *arena, struct error *error);

// Adds a pool with this many nodes, which are named POOL-0, POOL-1 and so on.
bool pools_add(struct cluster *cluster, struct pool pool, int64_t nodes, struct origin origin,
               struct arena *arena, struct error *error);

// Returns the index of the first part of the pool with this name, or NO_INDEX.
static inline uint32_t pools_find(const struct cluster *cluster, const char *name)
{
    return names_find(NAMES_OF(cluster->pools.items, cluster->pools.count), name);
}
