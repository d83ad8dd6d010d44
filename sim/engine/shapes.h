// Makes a scheduler that knows a workload's requests.
#pragma once

#include "sim/engine/engine.h"

struct shapes {
    struct scheduler *scheduler;
    uint32_t *of_request; // by request: its shape, which other requests may share
    int64_t *jobs;        // by shape: its jobs, or 0 if it is rejected; NULL if not counted
    size_t count;
    size_t request_count;
};

// `counts_jobs` asks for `jobs` to be filled in. A policy that has foresight is told of all the
// jobs in advance. The caller closes the result, which destroys the scheduler.
struct shapes shapes_open(const struct sim_config *config, bool counts_jobs);
void shapes_close(struct shapes *shapes);

// Takes in the requests that the workload has gained. It does not count their jobs.
void shapes_add_requests(struct shapes *shapes, const struct workload *workload);
