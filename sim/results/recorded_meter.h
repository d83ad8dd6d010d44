// A room meter follows what a recorded schedule left free, and measures for how long waiting jobs
// had room. recorded_room.c tells it what happened, in order of time. There is one for a machine
// that has only CPUs to give, and one for any cluster.
#pragma once

#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

struct room_meter {
    // Each returns a clock that runs only while a job like this one has room. Only the difference
    // between the two means anything.
    int64_t (*begin_wait)(struct room_meter *meter, uint32_t job, int64_t now);
    int64_t (*end_wait)(struct room_meter *meter, uint32_t job, int64_t now);

    void (*start_job)(struct room_meter *meter, uint32_t job, int64_t now);
    void (*end_job)(struct room_meter *meter, uint32_t job, int64_t now);

    // It is NULL for a meter that is made only for clusters whose nodes stay up.
    void (*set_node)(struct room_meter *meter, uint32_t node, bool is_up, int64_t now);

    void (*destroy)(struct room_meter *meter);
};

// NULL unless the cluster is one node, and whole CPUs are all that decides whether a job fits. The
// node must stay up.
struct room_meter *cpu_meter_create(const struct cluster *cluster, const struct workload *workload);

// Sets `is_by_node` to whether the trace names the nodes of most jobs. If not, the meter takes each
// pool as a whole.
struct room_meter *node_meter_create(const struct cluster *cluster, const struct workload *workload,
                                     bool *is_by_node);
