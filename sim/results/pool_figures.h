// The use and the cost of the cluster, and of each of its pools.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// Adds `pools` and `scaling`, and the cluster's `cost` and `cost_per_hour`, which are sums over the
// pools. `measured_jobs` is the number of jobs that the mean wait is of.
void pool_figures_add(json_t *figures, const struct replication *run, size_t measured_jobs);
