// Finds the jobs that were most in the way of a waiting job.
//
// Each job gets a score. While the waiting job does not fit, a job scores the time for which it
// runs on a node that the waiting job needs, weighted by how much it holds of what is lacking.
// While the waiting job fits but is kept back, the first job in the queue scores the time.
// While a limit or a licence holds it, so does each running job that counts towards that.
#pragma once

#include "sim/engine/replication.h"
#include "sim/explain/wait_timeline.h"

enum { MAX_BLOCKERS = 10 };

struct blockers {
    size_t jobs[MAX_BLOCKERS]; // the highest score first; ties go to the earlier job
    size_t count;
};

// The replication must have run with the timeline as its observer, and kept its history.
struct blockers blockers_find(const struct replication *run, const struct wait_timeline *timeline);
