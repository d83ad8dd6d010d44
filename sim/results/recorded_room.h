// How much of each job's recorded wait it spent although there was room for it. That goes by the
// recorded schedule alone: no policy and no simulation has a part in it.
#pragma once

#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

struct recorded_room {
    int64_t *times;  // by job; 0 for one without a recorded wait
    bool is_by_node; // if not, what was free in a pool counted as if it had been on one node
};

// The caller frees `times`.
struct recorded_room recorded_room_find(const struct cluster *cluster,
                                        const struct workload *workload);
