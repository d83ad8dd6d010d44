// Which pools the waiting jobs are waiting for. Like the questions of query.h, it changes no
// decision.
//
// A job that does not fit waits for the pools where it could run, in proportion to their sizes. A
// job that fits and waits for its turn is held up by one that does not fit, and so waits for that
// job's pools. A job that a limit, a licence or a reservation holds waits for no pool.
#pragma once

#include "scheduler/scheduler.h"

// Adds to `by_pool` the number of jobs that wait for each pool, times `weight`.
//
// Where many classes of job wait, it looks at a few and scales them up. `phase`, from 0 to 1,
// chooses those few, so the caller should vary it.
void pool_shortage_add(struct scheduler *scheduler, double weight, double phase, double *by_pool);
