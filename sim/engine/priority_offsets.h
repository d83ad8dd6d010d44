// A snapshot has the priority that Slurm gave each waiting job. That may differ from the modelled
// one by a site factor, by an administrator's word, or by usage that the folder lacks. The job
// keeps that difference as an offset, so the queue begins in Slurm's order and then moves by the
// model.
#pragma once

#include "sim/engine/engine.h"

// A zeroed struct has no offsets. Each list is NULL or as long as the workload's.
struct priority_offsets {
    int64_t *of_jobs;
    int64_t *of_users; // what a user's jobs have in common, and a further one would have too
};

// For a run of a snapshot at time 0, under the site's own rules.
void priority_offsets_find(struct priority_offsets *offsets, const struct sim_config *site);
void priority_offsets_free(struct priority_offsets *offsets);
