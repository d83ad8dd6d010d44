#include "workloads/job_holds.h"

#include "workloads/model/job_ids.h"

void job_holds_add(struct job_holds *holds, const struct workload *workload, const struct job *job,
                   int64_t time)
{
    uint64_t hash = job_hash(workload, job);
    if (intern_add(&holds->hashes, &hash, sizeof hash) == holds->times.count)
        array_push(&holds->times, time);
}

void job_holds_apply(const struct job_holds *holds, struct workload *workload)
{
    for (size_t index = 0; index < workload->jobs.count; index++) {
        struct job *job = &workload->jobs.items[index];
        uint64_t hash = job_hash(workload, job);
        uint32_t number = intern_find(&holds->hashes, &hash, sizeof hash);
        job->recorded_wait = number < holds->times.count ? holds->times.items[number] : NEVER;
    }
    workload->has_recorded_waits = false;
    workload->keeps_unexplained_waits = true;
}

void job_holds_free(struct job_holds *holds)
{
    intern_free(&holds->hashes);
    array_free(&holds->times);
}
