// What a job of a run that is under way waits for, in the words of `when`.
#pragma once

#include "sim/engine/replication.h"

// The queue is played no further than this, so a job without a time limit never ends.
#define WHEN_HORIZON (YEAR - DAY)

// It has no pointers but to constants, so that a copy of the process can hand it back.
struct job_wait {
    const char *reason;    // a cause, "held" or "rejected"; NULL if the job does not wait
    struct error obstacle; // what exactly it waits for, or why it was rejected; may be empty
};

// What the job waits for at present. The run must have an observer.
void job_wait_now(struct job_wait *wait, const struct replication *run, const struct engine *engine,
                  size_t job);

// Whether a job that has no time limit is running.
bool jobs_run_without_limit(const struct replication *run);

// Says why a job has not started, once the run is over: "it waits for nodes that are down".
// `lacks_limits` is from jobs_run_without_limit.
void job_wait_describe_endless(struct error *words, const struct replication *run,
                               const struct engine *engine, size_t job, bool lacks_limits);

// Whether that is because the nodes that are up could not hold it, even with no other job.
bool job_needs_down_nodes(const struct replication *run, const struct engine *engine, size_t job,
                          bool lacks_limits);
