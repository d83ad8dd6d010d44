#include "head/state/job.h"

#include <stdlib.h>

const enum job_state LIVE_STATES[LIVE_STATE_COUNT] = {
    JOB_PENDING, JOB_RUNNING, JOB_COMPLETED, JOB_TIMEOUT, JOB_CANCELLED, JOB_REJECTED,
};

const char *const RAY_STATUS_NAMES[JOB_STATES] = {
    [JOB_PENDING] = "PENDING", [JOB_RUNNING] = "RUNNING",   [JOB_COMPLETED] = "SUCCEEDED",
    [JOB_TIMEOUT] = "FAILED",  [JOB_CANCELLED] = "STOPPED", [JOB_REJECTED] = "FAILED",
};

void live_job_destroy(struct live_job *job)
{
    if (!job)
        return;

    free(job->id);
    free(job->echo);
    free(job->allocation);
    free(job->reason);
    free(job);
}
