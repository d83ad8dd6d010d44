// How much work a workload brings, and how that compares with a cluster.
#pragma once

#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

enum load_resource { LOAD_CPU, LOAD_MEMORY, LOAD_GPU, LOAD_RESOURCES };

struct load {
    // Of every job, were it to run its whole run time.
    double cpu_seconds, gpu_seconds;
    size_t without_limit, never_fitting;

    // Of the jobs that can run, each cut at its limit or cancel: their work as a share of the
    // capacity over `period`. That is the time over which they arrive, but at least their mean run
    // time.
    double offered[LOAD_RESOURCES];
    double period;
    bool is_overloaded; // some load is 1 or more, and they arrive over longer than that mean
};

// Without a cluster, `rejections` is NULL and `offered` is 0.
struct load load_of(const struct workload *workload, const struct cluster *cluster,
                    const char *const *rejections);
