// Copies the jobs of a trace or a list to other times of its period, for `load` and `resample`.
//
// Jobs that depend on one another form a workflow, which is copied as a whole and moves as its
// first job does. A copy's id is the original's behind a prefix, as in copy2~14_3. The ids in its
// dependency get the same prefix, so the copy of a workflow waits only for itself.
//
// Some jobs belong to their moment, and are fixed: those that ran or waited as the period began,
// and those that name a reservation. They are never copied, moved or left out.
#pragma once

#include "base/util/bytes.h"
#include "workloads/model/workload.h"

#define WEEK (7 * DAY)

typedef ARRAY(struct job) job_list;

// The jobs of one stream, on the run's clock, and taken out of their workload.
struct stream_jobs {
    struct workload *workload; // has their requests and ids
    job_list jobs;
    size_t carried_count; // so many of the first jobs reached into the period from before it
    int64_t from;         // the period in which they arrive
    int64_t to;           // the first moment that is not in it
    int64_t compression;  // in millionths: how much shorter the stream's days are than the run's
};

struct job_copier {
    const struct stream_jobs *source;
    uint32_t *workflow_starts; // by job: its workflow's first job, maybe itself; or NO_INDEX
    struct intern named;       // the ids that dependencies name
    ARRAY(uint32_t) owners;    // by such id: a job that has it and is not fixed; or NO_INDEX
    byte_array word;           // that each prefix begins with
    byte_array text;           // that is being put together
};

// `word` is to begin the copies' ids. The copier borrows `source`.
void job_copier_init(struct job_copier *copier, const struct stream_jobs *source, const char *word);
void job_copier_free(struct job_copier *copier);

static inline bool job_copier_is_fixed(const struct job_copier *copier, size_t job)
{
    return copier->workflow_starts[job] == NO_INDEX;
}

// When the first job of this job's workflow arrives. The job must not be fixed.
static inline int64_t job_copier_workflow_time(const struct job_copier *copier, size_t job)
{
    return copier->source->jobs.items[copier->workflow_starts[job]].submit;
}

// Returns a copy that arrives `shift` later, and has `number` in its prefix.
struct job job_copier_copy(struct job_copier *copier, size_t job, size_t number, int64_t shift);

// How long a time of the stream's own lasts on the run's clock.
int64_t stream_jobs_scale(const struct stream_jobs *stream, int64_t time);

// The time after which arrivals repeat their pattern. Jobs are moved by multiples of it. It is a
// week, so that they keep their weekday and hour; or a day, if the period is under two weeks; or an
// eighth of the period, if that is under two days. It is 0 if all jobs arrive at once.
int64_t stream_jobs_season(const struct stream_jobs *stream);
