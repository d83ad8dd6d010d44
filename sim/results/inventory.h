// What a cluster and a workload consist of, for `show`. Each returns a new tree.
#pragma once

#include "base/io/json.h"
#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

json_t *inventory_of_pools(const struct cluster *cluster);
json_t *inventory_of_streams(const struct workload *workload);
