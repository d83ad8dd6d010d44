// The occupancy of a cluster under a recorded schedule: what is in use, and for how long waiting
// jobs had room. recorded_room.c tells it what happened, in order of time. There is one kind for a
// machine that has only CPUs to give, and one for any cluster.
#pragma once

#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

struct occupancy {
    // Each returns a clock that runs only while a job like this one has room. Only the difference
    // between the two means anything.
    int64_t (*begin_wait)(struct occupancy *occupancy, uint32_t job, int64_t now);
    int64_t (*end_wait)(struct occupancy *occupancy, uint32_t job, int64_t now);

    void (*start_job)(struct occupancy *occupancy, uint32_t job, int64_t now);
    void (*end_job)(struct occupancy *occupancy, uint32_t job, int64_t now);

    // It is NULL for a kind that is made only for clusters whose nodes stay up.
    void (*set_node)(struct occupancy *occupancy, uint32_t node, bool is_up, int64_t now);

    void (*destroy)(struct occupancy *occupancy);
};

// NULL unless the cluster is one node, and whole CPUs are all that decides whether a job fits. The
// node must stay up.
struct occupancy *cpu_occupancy_create(const struct cluster *cluster,
                                       const struct workload *workload);

// Sets `is_by_node` to whether the trace names the nodes of most jobs. If not, each pool counts
// as a whole.
struct occupancy *node_occupancy_create(const struct cluster *cluster,
                                        const struct workload *workload, bool *is_by_node);
