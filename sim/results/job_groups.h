// The ways in which a run's jobs are divided into groups, each of which gets its own delays.
#pragma once

#include "sim/engine/replication.h"

enum group_by {
    BY_SIZE,
    BY_STREAM,
    BY_USER,
    BY_RESOURCE, // `gpu_jobs` and `cpu_jobs`
    BY_GPU_MODEL,
    BY_PARTITION,
    BY_ACCOUNT,
};

// Which group each job is in. A job may be in none, as one without an account is.
struct job_groups {
    const struct replication *run;
    enum group_by by;
    const struct intern *names; // by group

    // Unless jobs are grouped by stream or by user.
    struct intern own_names;
    uint32_t *by_request; // NO_INDEX for none
    bool depends_on_part; // `by_request` holds only for a job that ran with part 0 of its request
};

// The groups include all that any request could be in, whether or not the run has been simulated.
// The struct points into itself, and so must not be moved.
void job_groups_open(struct job_groups *groups, const struct replication *run, enum group_by by);
void job_groups_close(struct job_groups *groups);

// The partition that the job ran in, or else the first that it asked for; NULL if it has none.
const char *job_partition_name(const struct replication *run, size_t job);

// The slow part of job_groups_find.
uint32_t job_groups_find_by_part(const struct job_groups *groups, size_t index);

// The job's group, or NO_INDEX.
static inline uint32_t job_groups_find(const struct job_groups *groups, size_t index)
{
    const struct job *job = &groups->run->workload.jobs.items[index];
    if (!groups->by_request)
        return groups->by == BY_STREAM ? job->stream : job->user;
    if (groups->depends_on_part && schedule_part(&groups->run->schedule, index) > 0)
        return job_groups_find_by_part(groups, index);
    return groups->by_request[job->request];
}
