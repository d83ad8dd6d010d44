// Simulates from a queue state until certain jobs have started, or a bound on the work is reached.
//
// Work is a count that is roughly in proportion to the processor's time. Unlike that time, it is
// the same on every machine. A million take roughly a second or less.
#pragma once

#include "sim/prediction/queue_state.h"

// The start of a job that still waited when the work ran out.
#define UNREACHED (NEVER - 1)

// The caller sets the first three members.
struct bounded_run {
    const uint32_t *jobs; // those of the state whose starts are wanted
    size_t job_count;
    int64_t *starts; // receives one for each of those: a time, UNREACHED or NEVER

    int64_t work; // that all runs so far have taken
};

// Plays the state's workload as it is.
void bounded_run_play(struct bounded_run *run, const struct queue_state *state, int64_t max_work);

// By how much a replication may start a job later than the site would, because it makes fewer
// passes when the queue is long.
int64_t bounded_run_lateness(const struct queue_state *state);

// Draws the run times and the later arrivals of this replication, and plays it.
void bounded_run_replicate(struct bounded_run *run, struct queue_state *state, uint32_t replication,
                           int64_t max_work);
