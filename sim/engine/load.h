// How much work a workload brings, and how that compares with a cluster.
#pragma once

#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

enum load_resource { LOAD_CPU, LOAD_MEMORY, LOAD_GPU, LOAD_RESOURCES };

struct load {
    // The work of all the jobs, were each to run its whole run time.
    double cpu_seconds;
    double gpu_seconds;

    size_t without_limit; // jobs that have no time limit
    size_t never_fitting; // jobs that are rejected

    // The offered load: the work of the jobs that can run, each cut at its limit or its cancel and
    // at the speed of the pools that suit it, as a fraction of what the cluster can do in `period`.
    double offered[LOAD_RESOURCES];

    // In seconds: the workload's stated period; or else the time over which the jobs arrive, but at
    // least their mean run time.
    double period;

    // Some load is 1 or more, and the jobs arrive over at least their mean run time. A short burst
    // is no overload, however large it is.
    bool is_overloaded;
};

// How many times its stated run time a job takes on this cluster. It goes by the job's mean speed
// over the pools that suit it, each counted by its size.
double load_time_factor(const struct cluster *cluster, const struct request *request);

// `rejections` is as in struct schedule. For a cluster without pools it is NULL, and `offered` is
// 0.
struct load load_compute(const struct workload *workload, const struct cluster *cluster,
                         const char *const *rejections);
