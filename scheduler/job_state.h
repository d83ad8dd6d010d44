// The states of a job, for the simulator, the live head and the load generator alike.
#pragma once

#include <stdbool.h>

enum job_state {
    JOB_COMPLETED,
    JOB_TIMEOUT,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_REJECTED,
    JOB_PENDING,
    JOB_RUNNING,
    JOB_STATES,
};

// As results spell them.
extern const char *const JOB_STATE_NAMES[JOB_STATES];

static inline bool job_state_is_final(enum job_state state)
{
    return state != JOB_PENDING && state != JOB_RUNNING;
}
