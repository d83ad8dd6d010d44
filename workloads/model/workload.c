#include "workloads/model/workload.h"

#include "base/util/memory.h"

static size_t run_end(const struct job *jobs, size_t start, size_t count)
{
    size_t end = start + 1;
    while (end < count && jobs[end - 1].submit <= jobs[end].submit)
        end++;
    return end;
}

typedef ARRAY(struct job) job_array;

// Only the shorter of the two runs is copied, as there may be millions of jobs.
static void merge(struct job *start, struct job *middle, struct job *end, job_array *spare)
{
    bool copies_left = middle - start <= end - middle;
    spare->count = (size_t)(copies_left ? middle - start : end - middle);
    array_reserve(spare, spare->count + 1);
    INVARIANT(spare->items);
    memcpy(spare->items, copies_left ? start : middle, spare->count * sizeof *start);
    const struct job *first = spare->items;
    const struct job *last = first + spare->count;
    while (copies_left && first < last)
        *start++ = middle < end && middle->submit < first->submit ? *middle++ : *first++;
    while (first < last)
        *--end = middle > start && middle[-1].submit > last[-1].submit ? *--middle : *--last;
}

// A natural merge sort: qsort is not stable, and cannot profit from each stream being in order.
void workload_sort(struct workload *workload)
{
    struct job *jobs = workload->jobs.items;
    size_t count = workload->jobs.count;
    job_array spare = {0};
    for (bool merged = true; merged;) {
        merged = false;
        size_t middle;
        for (size_t start = 0; start < count && (middle = run_end(jobs, start, count)) < count;) {
            size_t end = run_end(jobs, middle, count);
            merge(jobs + start, jobs + middle, jobs + end, &spare);
            merged = true;
            start = end;
        }
    }
    array_free(&spare);
}

void workload_scale_time(struct workload *workload, int64_t speed)
{
    for (size_t index = 0; index < workload->jobs.count; index++) {
        struct job *job = &workload->jobs.items[index];
        job->submit = scale_time(job->submit, speed);
        job->runtime = scale_time(job->runtime, speed);
        job->limit = max_i64(scale_time(job->limit, speed), 1);
        job->cancel = scale_time(job->cancel, speed);
    }
    workload->period_end = scale_time(workload->period_end, speed);
    workload->arrivals_end = scale_time(workload->arrivals_end, speed);
}

void workload_free(struct workload *workload)
{
    array_free(&workload->jobs);
    intern_free(&workload->requests);
    intern_free(&workload->streams);
    intern_free(&workload->users);
    intern_free(&workload->ids);
    intern_free(&workload->parts);
    *workload = (struct workload){0};
}
