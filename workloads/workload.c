#include "workloads/workload.h"

static size_t run_end(const struct job *jobs, size_t start, size_t count)
{
    size_t end = start + 1;
    while (end < count && jobs[end - 1].submit <= jobs[end].submit)
        end++;
    return end;
}

static void merge(struct job *into, const struct job *left, const struct job *left_end,
                  const struct job *right, const struct job *right_end)
{
    while (left < left_end)
        *into++ = right < right_end && right->submit < left->submit ? *right++ : *left++;
}

// A natural merge sort: qsort is not stable, and cannot profit from each stream being in order.
void workload_sort(struct workload *workload)
{
    struct job *jobs = workload->jobs.items;
    size_t count = workload->jobs.count;
    ARRAY(struct job) left = {0};
    for (bool merged = true; merged;) {
        merged = false;
        size_t middle;
        for (size_t start = 0; start < count && (middle = run_end(jobs, start, count)) < count;) {
            size_t end = run_end(jobs, middle, count);
            left.count = middle - start;
            array_reserve(&left, left.count + 1);
            memcpy(left.items, jobs + start, left.count * sizeof *jobs);
            merge(jobs + start, left.items, left.items + left.count, jobs + middle, jobs + end);
            merged = true;
            start = end;
        }
    }
    array_free(&left);
}

void workload_hasten(struct workload *workload, int64_t speed)
{
    for (size_t index = 0; index < workload->jobs.count; index++) {
        struct job *job = &workload->jobs.items[index];
        job->submit = hastened(job->submit, speed);
        job->runtime = hastened(job->runtime, speed);
        job->limit = most(hastened(job->limit, speed), 1);
        job->cancel = hastened(job->cancel, speed);
    }
    workload->arrivals_end = hastened(workload->arrivals_end, speed);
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
