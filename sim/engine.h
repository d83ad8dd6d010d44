// The discrete-event engine: it plays the world's part against the scheduler.
//
// At each instant, jobs end or are cancelled, then jobs arrive, then the scheduler makes a pass.
// Arrivals come from a cursor over the sorted jobs, and a second one follows it as the head takes
// them in; the heap has one entry for each job that is running, or waiting with a time to cancel.
#pragma once

#include "base/error.h"
#include "scenario/head_model.h"
#include "scheduler/cluster.h"
#include "scheduler/policy.h"
#include "sim/progress.h"
#include "sim/schedule.h"
#include "workloads/workload.h"

struct setup {
    const struct cluster *cluster;
    const struct policy *policy;
    const struct head_model *head; // or NULL
    const struct workload *workload;
    uint64_t seed;
    int64_t until, warmup;
    bool keeps_history;
    struct progress *progress; // gains STEPS_PER_RUN; or NULL
};

// The caller frees the schedule, even after a failure.
bool engine_run(const struct setup *setup, struct schedule *schedule, struct error *error);

// Simulates nothing: the schedule has no jobs, but says which requests would be rejected.
void engine_screen(const struct setup *setup, struct schedule *schedule);

static inline struct head_model setup_head(const struct setup *setup)
{
    return setup->head ? *setup->head : PERFECT_HEAD;
}
