#include "scheduler/job_state.h"

const char *const JOB_STATE_NAMES[JOB_STATES] = {
    [JOB_COMPLETED] = "completed", [JOB_TIMEOUT] = "timeout",   [JOB_FAILED] = "failed",
    [JOB_CANCELLED] = "cancelled", [JOB_REJECTED] = "rejected", [JOB_PENDING] = "pending",
    [JOB_RUNNING] = "running",
};
