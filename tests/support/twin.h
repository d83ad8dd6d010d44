// The plain twin: docs/policies.md written out with no index, cache or heap, for small cases.
#pragma once

#include "sim/engine/engine.h"

enum { TWIN_NODES = 12, TWIN_GPUS = 4, TWIN_JOBS = 80 };

// The only custom resource that it knows.
#define TWIN_RESOURCE "licence"

struct twin_part {
    int64_t tasks;
    int64_t shares[TWIN_GPUS];
};

struct twin_job {
    bool submitted;
    enum job_state state;
    int64_t start, end;
    int64_t attempts, last_start;
    struct twin_part parts[TWIN_NODES]; // of the last attempt
    int64_t saved, fruitless;
};

// False if an eviction had too many candidates for the exact rule.
bool twin_run(const struct sim_config *config, struct twin_job jobs[TWIN_JOBS]);
