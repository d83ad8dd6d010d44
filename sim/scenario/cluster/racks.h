// Puts nodes into racks where no topology.conf does: those of pools with `nodes_per_rack`, and
// those that a scenario adds to a cluster that has a topology.
#pragma once

#include "base/util/arena.h"
#include "workloads/model/slurm_config.h"

// Call it once all pools have their nodes. `nodes_per_rack` is by pool, and 0 where it is not
// given. `slurm` may be NULL. A cluster without a topology and without that key gets no racks.
//
// Without a topology, each pool fills racks in order, or is one rack if it lacks the key. One
// switch joins them all.
//
// With a topology, a pool's new nodes first fill its last rack. Further racks stand beside that
// one, and are as large as the pool's largest. A new pool does the same with the cluster's last and
// largest racks, but begins a rack of its own. Where the last rack has no switch above it, the new
// nodes all join it, unless `nodes_per_rack` says otherwise.
void racks_assign(struct cluster *cluster, const int64_t *nodes_per_rack,
                  const struct slurm_config *slurm, struct arena *arena);
