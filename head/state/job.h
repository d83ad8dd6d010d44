// A job of the live head. Times are microseconds since 1970, and durations are on the wall clock.
#pragma once

#include "scheduler/lifecycle/lifecycle.h"

struct live_job {
    // This comes first, so that the two have one address. The head does not tell a checkpoint's
    // cost from work: `runtime` and `saved` include the checkpoints, `checkpoint.every` is the time
    // from the end of one to the end of the next, and `checkpoint.cost` is 0.
    struct lifecycle_job life;
    struct prerequisite prerequisite; // the job, as those who depend on it see it

    char *id;
    char *echo;              // what the client sent and gets back, as the members of a JSON object
    char *allocation;        // as allocation_write gives it; NULL unless `life.started` is set
    char *reason;            // why it was rejected; else NULL
    struct resource *speeds; // those of `life.terms`, in one block with their names; or NULL
    size_t request_bytes;    // the length of its stored request

    bool is_unsaved;  // it has changed since the store last had it
    bool is_arriving; // its submit is not yet committed
    bool is_leaving;  // its delete is not yet committed
};

// The status that Ray's API has for each state. Several states may share one.
extern const char *const RAY_STATUS_NAMES[JOB_STATES];

static inline bool live_job_is_finished(const struct live_job *job)
{
    return job_state_is_final(job->life.state);
}

// A job that has neither started nor ended. The caller fills it in, and owns it.
struct live_job *live_job_create(void);

// Frees the job and its texts. It may be NULL.
void live_job_destroy(struct live_job *job);
