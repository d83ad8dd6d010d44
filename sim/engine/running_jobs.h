// Brings in the jobs that were running already when they arrive. One that has `running_on` gets
// those nodes. If they are gone or have no room, it is moved: it takes whatever is left once the
// running jobs that arrive with it have their own nodes. In a pool that scales, the nodes that
// such jobs take are up from the start, and do not boot.
#pragma once

#include "base/util/intern.h"

struct engine;
struct active_job;

// Zeroed until it is first used.
struct running_jobs {
    struct intern node_names;         // numbered as the cluster's nodes
    ARRAY(struct active_job *) moved; // those that have yet to get other nodes
};

void running_jobs_free(struct running_jobs *jobs);

// Starts a queued job ahead of its turn, if there is room for it.
void running_jobs_resume(struct engine *engine, struct active_job *job);

// For after each such job of the workload has arrived. If it is the last of its instant, this
// starts the jobs that are to be moved.
void running_jobs_place_moved(struct engine *engine, size_t arrived);
