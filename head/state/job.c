#include "head/state/job.h"

#include <stdlib.h>

#include "base/util/memory.h"

const char *const RAY_STATUS_NAMES[JOB_STATES] = {
    [JOB_PENDING] = "PENDING", [JOB_RUNNING] = "RUNNING",   [JOB_COMPLETED] = "SUCCEEDED",
    [JOB_TIMEOUT] = "FAILED",  [JOB_CANCELLED] = "STOPPED", [JOB_REJECTED] = "FAILED",
    [JOB_FAILED] = "FAILED",
};

struct live_job *live_job_create(void)
{
    struct live_job *job = memory_zeroed(1, sizeof *job);
    job->prerequisite = (struct prerequisite){.unstarted = 1, .unended = 1};
    return job;
}

void live_job_destroy(struct live_job *job)
{
    if (!job)
        return;

    job_terms_free(&job->life.terms);
    free(job->id);
    free(job->echo);
    free(job->allocation);
    free(job->reason);
    free(job->speeds);
    free(job);
}
