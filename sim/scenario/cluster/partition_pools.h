// Works out which pools each Slurm partition has, and what that means for jobs that name none.
#pragma once

#include "base/util/warnings.h"
#include "workloads/model/slurm_config.h"

// Sets `attrs.pools` of each partition, and the config's `exclusive_pools` and `restricted_pools`.
// These are indexed by pool, so the cluster must be complete. They live in `arena`.
void partition_pools_mark(struct slurm_config *slurm, struct cluster *cluster, struct arena *arena,
                          struct warnings *warnings);
