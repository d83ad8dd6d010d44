// The twin: a second scheduler, which is docs/policy/policies.md written out with no index, cache
// or heap. It reads the same configuration as the real one, but shares none of its decisions, so
// the two can be compared job by job. It works everything out afresh, and is only fit for small
// cases.
#pragma once

#include "sim/engine/engine.h"

// The most nodes, devices on a node, and jobs that a case may have.
enum { TWIN_NODES = 12, TWIN_GPUS = 4, TWIN_JOBS = 80 };

// The only custom resource that the twin knows.
#define TWIN_RESOURCE "licence"

// The only licence of the whole cluster that it knows.
#define TWIN_LICENCE "sim"

// What a job holds on one node.
struct twin_part {
    int64_t tasks;
    int64_t shares[TWIN_GPUS]; // the fraction booked on each device, where WHOLE is all of it
};

struct twin_job {
    bool submitted;
    enum job_state state;
    int64_t start; // of the first attempt, or NEVER
    int64_t end;   // NEVER if the job has not ended, or was rejected
    int64_t attempts;
    int64_t last_start;                 // of the last attempt
    struct twin_part parts[TWIN_NODES]; // of the last attempt
    int64_t saved;                      // the run time that checkpoints have saved
    int64_t fruitless;                  // attempts lost to outages since the last checkpoint
};

// Schedules the workload, and fills `jobs` in its order. Returns false if an eviction was beyond
// the exact rule, which is the only one that the twin knows.
bool twin_run(const struct sim_config *config, struct twin_job jobs[TWIN_JOBS]);
