// A load of 2.3 is the stream itself, a whole copy that is moved by one season, and 30% of a second
// copy that is moved by two. A load of 0.7 is 70% of the stream itself.
//
// Such a part is chosen by batches: what one user submitted within one hour. Single jobs would lose
// the bursts that make a real queue. The batches are put in a random order, and taken until they
// have their share of the work. That is done apart for each kind of job, so that a few GPU jobs
// grow as much as the many CPU jobs around them.
#include "workloads/streams/stream_load.h"

#include <math.h>

#include "base/util/memory.h"

// A workflow, or a job that is in none. It is taken as a whole or not at all.
struct workflow {
    uint64_t kind;
    uint64_t batch; // a hash, which gives the random order
    uint32_t first_job;
    double work;
};

struct load_builder {
    const struct stream_jobs *source;
    struct job_copier copier;
    uint64_t seed;
    int64_t season;

    // Both are by job, and are set for the first job of each workflow.
    int64_t *last_submits;
    bool *is_in_part; // of the last copy

    job_list result;
};

// Jobs are of one kind if they name the same partition and GPU model, and both have GPUs or not.
static uint64_t kind_of(const struct request *request)
{
    const char *partition = request_source(request)->partition_name;
    uint64_t kind = mix64(request->gpus > 0);
    kind = mix64_text(kind, partition ? partition : "");
    return mix64_text(kind, request->gpu_model ? request->gpu_model : "");
}

// GPU time, or CPU time for a job without GPUs. It is never 0, so that every job counts.
static double work_of(const struct request *request, const struct job *job)
{
    struct request_totals total = request_total(request);
    double size = total.gpus > 0 ? total.gpus : total.cpus;
    return fmax(size, 1) * (double)max_i64(job_duration(job), 1);
}

// Where a trace names no users, only jobs that arrive together are known to belong together.
static uint64_t batch_of(const struct load_builder *builder, const struct job *job)
{
    const struct workload *workload = builder->source->workload;
    const char *user = intern_at(&workload->users, job->user);
    bool names_user = strcmp(user, intern_at(&workload->streams, job->stream)) != 0;

    int64_t time = job->submit - builder->source->from;
    if (names_user)
        time /= max_i64(stream_jobs_scale(builder->source, HOUR), 1);
    return mix64_text(mix64(builder->seed) ^ (uint64_t)time, user);
}

static int compare_workflows(const void *left, const void *right)
{
    const struct workflow *a = left;
    const struct workflow *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->batch != b->batch)
        return a->batch < b->batch ? -1 : 1;
    return compare_i64(a->first_job, b->first_job);
}

// Returns the workflows by kind, and then in random order of batches. The caller frees them.
static struct workflow *order_workflows(const struct load_builder *builder, size_t *count)
{
    const struct stream_jobs *source = builder->source;
    struct workflow *workflows = memory_zeroed(source->jobs.count, sizeof *workflows);
    for (size_t index = 0; index < source->jobs.count; index++) {
        const struct job *job = &source->jobs.items[index];
        if (!job_copier_is_fixed(&builder->copier, index))
            workflows[builder->copier.workflow_starts[index]].work +=
                work_of(workload_request(source->workload, job->request), job);
    }

    *count = 0;
    for (uint32_t index = 0; index < source->jobs.count; index++) {
        if (builder->copier.workflow_starts[index] != index)
            continue;

        const struct job *job = &source->jobs.items[index];
        workflows[*count] = (struct workflow){
            .kind = kind_of(workload_request(source->workload, job->request)),
            .batch = batch_of(builder, job),
            .first_job = index,
            .work = workflows[index].work,
        };
        (*count)++;
    }
    qsort(workflows, *count, sizeof *workflows, compare_workflows);
    return workflows;
}

// Takes a share of the kind that `workflows` begin with. Returns how many workflows are of that
// kind.
static size_t choose_of_kind(struct load_builder *builder, const struct workflow *workflows,
                             size_t count, double share)
{
    size_t end = 0;
    double total = 0;
    for (; end < count && workflows[end].kind == workflows[0].kind; end++)
        total += workflows[end].work;

    // The last workflow is taken if that brings the work nearer to what is wanted.
    double taken = 0;
    for (size_t index = 0; index < end; index++) {
        if (taken + workflows[index].work / 2 > share * total)
            break;
        builder->is_in_part[workflows[index].first_job] = true;
        taken += workflows[index].work;
    }
    return end;
}

static void choose_part(struct load_builder *builder, double share)
{
    size_t count;
    struct workflow *workflows = order_workflows(builder, &count);
    for (size_t done = 0; done < count;)
        done += choose_of_kind(builder, workflows + done, count - done, share);
    free(workflows);
}

static void find_last_submits(struct load_builder *builder)
{
    const job_list *jobs = &builder->source->jobs;
    for (size_t index = 0; index < jobs->count; index++) {
        if (job_copier_is_fixed(&builder->copier, index))
            continue;
        int64_t *last = &builder->last_submits[builder->copier.workflow_starts[index]];
        *last = max_i64(*last, jobs->items[index].submit);
    }
}

// A workflow moves on by one season for each copy, and from the end of the period back to its
// start.
static int64_t shift_in_copy(const struct load_builder *builder, size_t job, size_t copy_number)
{
    if (builder->season == 0)
        return 0;

    const struct stream_jobs *source = builder->source;
    int64_t first_submit = job_copier_workflow_time(&builder->copier, job);
    int64_t last_submit = builder->last_submits[builder->copier.workflow_starts[job]];
    int64_t seasons_before = (first_submit - source->from) / builder->season;
    int64_t seasons_after = (source->to - 1 - last_submit) / builder->season;

    int64_t place = (seasons_before + (int64_t)copy_number) % (seasons_before + 1 + seasons_after);
    return (place - seasons_before) * builder->season;
}

static struct job copy_job(struct load_builder *builder, size_t job, size_t copy_number)
{
    int64_t shift = shift_in_copy(builder, job, copy_number);
    struct job copy = job_copier_copy(&builder->copier, job, copy_number, shift);

    // Nobody recorded the wait of an added job, but what held the original would hold it too.
    if (!builder->source->workload->keeps_unexplained_waits)
        copy.recorded_wait = NEVER;
    return copy;
}

// Copy number 0 is the stream itself.
static void add_copy(struct load_builder *builder, size_t copy_number, bool is_whole)
{
    const job_list *jobs = &builder->source->jobs;
    for (size_t index = 0; index < jobs->count; index++) {
        bool is_taken = copy_number == 0;
        if (!job_copier_is_fixed(&builder->copier, index))
            is_taken = is_whole || builder->is_in_part[builder->copier.workflow_starts[index]];
        if (!is_taken)
            continue;

        struct job job =
            copy_number == 0 ? jobs->items[index] : copy_job(builder, index, copy_number);
        array_push(&builder->result, job);
    }
}

void stream_load_apply(struct stream_jobs *stream, double load, uint64_t seed)
{
    struct load_builder builder = {
        .source = stream,
        .seed = seed,
        .season = stream_jobs_season(stream),
        .last_submits = memory_zeroed(stream->jobs.count, sizeof *builder.last_submits),
        .is_in_part = memory_zeroed(stream->jobs.count, sizeof *builder.is_in_part),
    };
    job_copier_init(&builder.copier, stream, "copy");
    find_last_submits(&builder);

    size_t whole_copies = (size_t)load;
    choose_part(&builder, load - (double)whole_copies);
    for (size_t copy_number = 0; copy_number <= whole_copies; copy_number++)
        add_copy(&builder, copy_number, copy_number < whole_copies);

    job_copier_free(&builder.copier);
    free(builder.last_submits);
    free(builder.is_in_part);
    array_free(&stream->jobs);
    stream->jobs = builder.result;
}
