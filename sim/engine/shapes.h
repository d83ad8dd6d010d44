// Makes a scheduler that knows a workload's requests.
#pragma once

#include "sim/engine/engine.h"

struct shapes {
    struct scheduler *scheduler;
    uint32_t *of_request; // requests that differ only in what the scheduler never sees share one
    int64_t *jobs;        // by shape; 0 for one that is rejected
    size_t count;
};

// If the policy wants that, the scheduler is told of all the jobs in advance.
struct shapes shapes_open(const struct sim_config *config, bool counts_jobs);
void shapes_close(struct shapes *shapes);
