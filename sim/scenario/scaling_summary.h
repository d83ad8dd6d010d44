// How a scenario's pools scale, for the summary of `show`.
#pragma once

#include "base/io/json.h"
#include "scheduler/cluster.h"

// Adds `autoscale` and `spot` to those of the summary's `pools` that have them, and to the summary
// the most nodes that they may have together. It adds nothing for a cluster of a fixed size.
void scaling_summary_put(json_t *summary, const struct cluster *cluster);
