// The jobs are sorted by a natural merge sort, which merges the runs that are in order already.
// qsort is not stable, and cannot profit from each stream being in order by itself. Each merge
// copies only its shorter run, as there may be millions of jobs.
#include "workloads/model/workload.h"

#include "base/util/memory.h"

typedef ARRAY(struct job) job_array;

// Where the run of jobs in order that begins at `start` ends.
static size_t run_end(const struct job *jobs, size_t start, size_t count)
{
    size_t end = start + 1;
    while (end < count && jobs[end - 1].submit <= jobs[end].submit)
        end++;
    return end;
}

static const struct job *copy_run(job_array *buffer, const struct job *jobs, size_t count)
{
    array_reserve(buffer, count + 1);
    INVARIANT(buffer->items);
    return memcpy(buffer->items, jobs, count * sizeof *jobs);
}

// Merges the runs before and from `middle`, from the front, out of a copy of the left one.
static void merge_forward(struct job *jobs, size_t middle, size_t count, job_array *buffer)
{
    const struct job *copy = copy_run(buffer, jobs, middle);
    size_t left = 0;
    size_t right = middle;
    for (size_t out = 0; left < middle; out++) {
        if (right < count && jobs[right].submit < copy[left].submit) {
            jobs[out] = jobs[right];
            right++;
        } else {
            jobs[out] = copy[left];
            left++;
        }
    }
}

// Merges the runs before and from `middle`, from the back, out of a copy of the right one.
static void merge_backward(struct job *jobs, size_t middle, size_t count, job_array *buffer)
{
    const struct job *copy = copy_run(buffer, jobs + middle, count - middle);
    size_t left_count = middle;
    size_t right_count = count - middle;
    while (right_count > 0) {
        size_t out = left_count + right_count - 1;
        if (left_count > 0 && jobs[left_count - 1].submit > copy[right_count - 1].submit) {
            left_count--;
            jobs[out] = jobs[left_count];
        } else {
            right_count--;
            jobs[out] = copy[right_count];
        }
    }
}

// Merges each run with the next. False if there was only one, so that the jobs are sorted.
static bool merge_pairs(struct job *jobs, size_t count, job_array *buffer)
{
    size_t start = 0;
    while (start < count) {
        size_t middle = run_end(jobs, start, count);
        if (middle == count)
            break;

        size_t end = run_end(jobs, middle, count);
        if (middle - start <= end - middle)
            merge_forward(jobs + start, middle - start, end - start, buffer);
        else
            merge_backward(jobs + start, middle - start, end - start, buffer);
        start = end;
    }
    return start > 0;
}

void workload_sort(struct workload *workload)
{
    job_array buffer = {0};
    bool has_merged = true;
    while (has_merged)
        has_merged = merge_pairs(workload->jobs.items, workload->jobs.count, &buffer);
    array_free(&buffer);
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

// A copy of a request and of its further parts, each of which the editor has changed.
static struct request edited_request(struct intern *parts, struct request request,
                                     struct request_editor editor)
{
    struct request_ext ext = *request_ext(&request);
    const struct request **link = ext.alternative ? &ext.alternative : &ext.next_group;
    if (*link) {
        struct request next = edited_request(parts, **link, editor);
        *link = intern_copy(parts, &next, sizeof next);
    }

    struct request_source source = *request_source(&request);
    editor.edit(editor.context, &ext.queue, &source);
    request.ext = intern_copy(parts, &ext, sizeof ext);
    request.source = intern_copy(parts, &source, sizeof source);
    return request;
}

void workload_edit_requests(struct workload *workload, struct request_editor editor)
{
    struct intern old = workload->requests;
    workload->requests = (struct intern){0};

    uint32_t *new_numbers = memory_zeroed(intern_count(&old) + 1, sizeof *new_numbers);
    for (size_t index = 0; index < intern_count(&old); index++) {
        struct request request = *(const struct request *)intern_at(&old, index);
        if (request.ext)
            request = edited_request(&workload->parts, request, editor);
        new_numbers[index] = intern_add(&workload->requests, &request, sizeof request);
    }

    for (size_t index = 0; index < workload->jobs.count; index++)
        workload->jobs.items[index].request = new_numbers[workload->jobs.items[index].request];
    free(new_numbers);
    intern_free(&old);
}

uint32_t workload_add_edited_request(struct workload *workload, uint32_t request,
                                     struct request_editor editor)
{
    struct request copy = *workload_request(workload, request);
    copy = edited_request(&workload->parts, copy, editor);
    return intern_add(&workload->requests, &copy, sizeof copy);
}

static void raise_priority(void *offset, struct queue_attrs *attrs, struct request_source *source)
{
    (void)source;
    attrs->priority += *(const int64_t *)offset;
}

uint32_t workload_raise_priority(struct workload *workload, uint32_t request, int64_t offset)
{
    if (offset == 0)
        return request;
    struct request_editor editor = {.edit = raise_priority, .context = &offset};
    return workload_add_edited_request(workload, request, editor);
}

struct request workload_raised_request(struct workload *workload, struct request request,
                                       uint32_t user)
{
    if (user >= workload->priority_offsets.count || workload->priority_offsets.items[user] == 0)
        return request;
    struct request_editor editor = {.edit = raise_priority,
                                    .context = &workload->priority_offsets.items[user]};
    return edited_request(&workload->parts, request, editor);
}

void workload_drop_unused_requests(struct workload *workload)
{
    struct intern old = workload->requests;
    workload->requests = (struct intern){0};

    for (size_t index = 0; index < workload->jobs.count; index++) {
        struct job *job = &workload->jobs.items[index];
        const struct request *request = intern_at(&old, job->request);
        job->request = intern_add(&workload->requests, request, sizeof *request);
    }
    intern_free(&old);
}

void workload_free(struct workload *workload)
{
    array_free(&workload->recorded_places);
    array_free(&workload->priority_offsets);
    array_free(&workload->jobs);
    intern_free(&workload->requests);
    intern_free(&workload->parts);
    intern_free(&workload->streams);
    intern_free(&workload->users);
    intern_free(&workload->ids);
    *workload = (struct workload){0};
}
