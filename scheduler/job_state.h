// The states of a job, for the simulator, the live head and the load generator alike.
// scheduler/lifecycle/lifecycle.h draws the ways from one to another.
#pragma once

#include <stdbool.h>

// Results count the jobs in each state, in this order.
enum job_state {
    JOB_COMPLETED, // it did all its work
    JOB_TIMEOUT,   // it was killed at its limit
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_REJECTED, // it could never run, even on the empty cluster
    JOB_PENDING,  // it waits in the queue, or is held outside it
    JOB_RUNNING,
    JOB_STATES,
};

// As results, the head's records and its stored state spell them.
extern const char *const JOB_STATE_NAMES[JOB_STATES];

// Whether a job in this state has ended for good.
static inline bool job_state_is_final(enum job_state state)
{
    return state != JOB_PENDING && state != JOB_RUNNING;
}
