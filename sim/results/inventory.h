// What a cluster and a workload consist of, for `show`. The caller owns each tree that is returned.
#pragma once

#include "base/io/json.h"
#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

// A list with an object for each pool, in the cluster's order.
json_t *inventory_of_pools(const struct cluster *cluster);

// An object with the totals of each stream that has jobs, under the stream's name.
json_t *inventory_of_streams(const struct workload *workload);
