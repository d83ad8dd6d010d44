// The statistics of a run's waits, turnarounds and slowdowns: of all jobs, and of each group of
// jobs.
#pragma once

#include "base/io/json.h"
#include "base/metrics/stats.h"
#include "sim/engine/replication.h"

// Adds `wait`, `turnaround` and `bounded_slowdown`, the same for each group of job_groups.h,
// `recorded` and `size_unit`. They cover the measured jobs from number `first` on, and it returns
// how many those are. A group without jobs has only its count, unless no group has any.
size_t delays_add(json_t *figures, const struct replication *run, size_t first);

// Adds `{mean, p50, p95, p99, max}` under this name.
void delays_put_stats(json_t *object, const char *name, struct stats stats);

// Whether a submitted job counts in the delays. One that was running when the clock started did its
// waiting before that. One that was never eligible could not have been started by any policy.
static inline bool delays_is_measured(const struct replication *run, size_t job)
{
    return run->schedule.states[job] != JOB_REJECTED &&
           !run->workload.jobs.items[job].already_running &&
           schedule_eligible(&run->schedule, job, 0) != NEVER;
}

// The wait of a measured job.
static inline int64_t delays_wait(const struct replication *run, size_t job)
{
    // A job that can never start may have been submitted after the last one ended.
    return max_i64(schedule_wait_end(&run->schedule, job) - run->workload.jobs.items[job].submit,
                   0);
}
