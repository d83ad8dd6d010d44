// A site's history, as far as it was known at one moment. All else in this folder reads the history
// through this, so nothing that happened later can leak into a prediction.
//
// Times are on the history's clock. A function that takes a `moment` knows only what had happened
// by then, so that a prediction can also be made from an earlier moment.
#pragma once

#include "workloads/model/workload.h"

// What jobs have in common that makes their run times and their waits alike.
struct job_traits {
    uint32_t user; // a user of the history; NO_INDEX for one who is not in it
    int64_t size;  // GPUs, or CPUs if the job has none, in ten-thousandths
    bool has_gpus;
    uint64_t hardware; // equal for jobs of one partition that all ask for GPUs, or all for none
    int64_t limit;     // the whole limit, also of a job that runs; NEVER for none
};

struct past_job {
    int64_t submit;
    int64_t start; // NEVER if it had not started
    int64_t end;   // when it ended, or was cancelled while waiting; NEVER if it had done neither
    bool is_whole; // it was not yet running when the history began, so its times are all known
    const struct job *recorded; // in the history's workload, where its future is too
    struct job_traits traits;
};

enum job_event { JOB_EVENT_START, JOB_EVENT_END, JOB_EVENTS };

// Indices into the jobs of a `struct past`.
struct past_list {
    const uint32_t *items;
    size_t count;
};

struct past_group;

struct past {
    const struct workload *workload;
    ARRAY(struct past_job) jobs; // in order of submission
    int64_t from;                // every job that waited or ran since this time is among the jobs
    int64_t to;                  // the moment; or the history's last event, if that is earlier
    bool has_waits;              // if not, each job is taken to have started at its submit

    struct intern group_keys;
    ARRAY(struct past_group) groups; // by key
};

// Takes the history up to `now`, and no more of it than the last `span`. It borrows the workload.
struct past past_create(const struct workload *history, int64_t now, int64_t span);
void past_free(struct past *past);

struct job_traits job_traits_of(const struct request *request, uint32_t user, int64_t limit);

// For each event, jobs are grouped at several levels of likeness. The groups of level 0 have the
// most alike, and the one group of the last level has every job.
size_t past_level_count(enum job_event event);

// The whole jobs like this one that had started, or had run and ended, before the moment. They are
// in order of that event, so the latest is last. The list lives as long as `past`.
struct past_list past_like_jobs(const struct past *past, const struct job_traits *traits,
                                size_t level, enum job_event event, int64_t moment);

static inline struct past_list past_all_jobs(const struct past *past, enum job_event event,
                                             int64_t moment)
{
    return past_like_jobs(past, &(struct job_traits){0}, past_level_count(event) - 1, event,
                          moment);
}

// `back` is 1 for the last job of the list.
static inline const struct past_job *past_job_from_end(const struct past *past,
                                                       struct past_list jobs, size_t back)
{
    return &past->jobs.items[jobs.items[jobs.count - back]];
}

// How many of the jobs had been submitted by the moment.
size_t past_submitted_by(const struct past *past, int64_t moment);

// When the job left the queue, by a start or by being cancelled; NEVER if it had not.
static inline int64_t past_job_wait_end(const struct past_job *job)
{
    return min_i64(job->start, job->end);
}
