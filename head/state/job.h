// A job of the live head. Times are microseconds since 1970, and durations are on the wall clock.
#pragma once

#include "scheduler/lifecycle/lifecycle.h"

struct live_job {
    // This comes first, so that the two have one address.
    struct lifecycle_job life;
    struct prerequisite prerequisite; // the job, as those who depend on it see it

    char *id;
    char *echo;              // what the client sent and gets back, as the members of a JSON object
    char *allocation;        // as allocation_write gives it; NULL unless `life.started` is set
    char *reason;            // why it was rejected; else NULL
    struct resource *speeds; // those of `life.terms`, in one block with their names; or NULL
    size_t request_bytes;    // the length of its stored request

    bool has_lost_node; // that was the cause of its last eviction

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

// How long the job takes with its checkpoints, once so much of its work is saved.
static inline int64_t live_job_length(const struct live_job *job, int64_t saved)
{
    return length_with_checkpoints(job->life.checkpoint, job->life.runtime - saved);
}

// A job that has neither started nor ended. The caller fills it in, and owns it.
struct live_job *live_job_create(void);

// Frees the job and its texts. It may be NULL.
void live_job_destroy(struct live_job *job);
