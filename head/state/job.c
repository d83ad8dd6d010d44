#include "head/state/job.h"

#include <stdlib.h>

#include "base/util/units.h"

const struct state_names LIVE_STATE_NAMES[LIVE_STATES] = {
    {"pending", "PENDING"}, {"running", "RUNNING"},   {"completed", "SUCCEEDED"},
    {"timeout", "FAILED"},  {"cancelled", "STOPPED"}, {"rejected", "FAILED"},
};

int64_t job_waiting_since(const struct live_job *job)
{
    if (job->evicted != NEVER)
        return job->evicted;
    return job->submitted;
}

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
