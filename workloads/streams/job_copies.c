#include "workloads/streams/job_copies.h"

#include "base/util/format.h"
#include "base/util/memory.h"
#include "scheduler/lifecycle/dependency.h"
#include "workloads/model/job_ids.h"

// Ends a prefix. It has no meaning in a dependency, nor in the id of an array's task.
#define PREFIX_END "~"

// sbatch's --array=1-9%2 makes a throttle with this in its name, which is for that array alone.
static const char ARRAY_THROTTLE[] = "-array-";

static const struct request *request_of(const struct job_copier *copier, size_t job)
{
    const struct stream_jobs *source = copier->source;
    return workload_request(source->workload, source->jobs.items[job].request);
}

// Finding the workflows. `workflow_starts` is a union-find forest, whose roots are the earliest
// jobs.

static bool belongs_to_its_moment(const struct job_copier *copier, size_t job)
{
    const struct stream_jobs *source = copier->source;
    if (job < source->carried_count || source->jobs.items[job].already_running)
        return true;
    return request_ext(request_of(copier, job))->queue.names[QUEUE_NAME_RESERVATION] != NULL;
}

static uint32_t find_workflow_start(uint32_t *starts, uint32_t job)
{
    while (starts[job] != job) {
        starts[job] = starts[starts[job]];
        job = starts[job];
    }
    return job;
}

static void join_workflows(struct job_copier *copier, uint32_t job, uint32_t other)
{
    const struct job *jobs = copier->source->jobs.items;
    uint32_t first = find_workflow_start(copier->workflow_starts, job);
    uint32_t second = find_workflow_start(copier->workflow_starts, other);
    if (jobs[second].submit <= jobs[first].submit)
        copier->workflow_starts[first] = second;
    else
        copier->workflow_starts[second] = first;
}

// Calls `visit` with each id in the job's dependency.
static void visit_named_ids(struct job_copier *copier, uint32_t job,
                            void (*visit)(struct job_copier *, uint32_t job, const char *id))
{
    const char *after = request_source(request_of(copier, job))->after;
    if (!after || job_copier_is_fixed(copier, job))
        return;

    struct dependency *dependency = dependency_parse(after);
    for (size_t index = 0; index < dependency->count; index++)
        if (dependency->conditions[index].id)
            visit(copier, job, dependency->conditions[index].id);
    dependency_destroy(dependency);
}

static void note_named_id(struct job_copier *copier, uint32_t job, const char *id)
{
    (void)job;
    if (intern_add_text(&copier->named, id) == copier->owners.count)
        array_push(&copier->owners, NO_INDEX);
}

// NO_INDEX if no dependency names the id, or if no job that can be copied has it.
static uint32_t owner_of(const struct job_copier *copier, const char *id)
{
    uint32_t name = intern_find(&copier->named, id, strlen(id));
    if (name >= copier->owners.count)
        return NO_INDEX;
    return copier->owners.items[name];
}

static void join_owner(struct job_copier *copier, uint32_t job, const char *id)
{
    uint32_t owner = owner_of(copier, id);
    if (owner != NO_INDEX)
        join_workflows(copier, job, owner);
}

// The job is known by the first `length` bytes of `text`. All jobs of one id are in one workflow.
static void claim_id(struct job_copier *copier, uint32_t job, size_t length)
{
    uint32_t name = intern_find(&copier->named, copier->text.items, length);
    if (name >= copier->owners.count)
        return;

    if (copier->owners.items[name] == NO_INDEX)
        copier->owners.items[name] = job;
    join_workflows(copier, job, copier->owners.items[name]);
}

// The task 14_3 is also known by the id of its array, 14.
static void claim_ids(struct job_copier *copier, uint32_t job)
{
    const struct stream_jobs *source = copier->source;
    copier->text.count = 0;
    job_put_wanted_id(&copier->text, source->workload, &source->jobs.items[job]);
    claim_id(copier, job, copier->text.count);

    const char *mark = strrchr(copier->text.items, '_');
    if (mark)
        claim_id(copier, job, (size_t)(mark - copier->text.items));
}

static void find_workflows(struct job_copier *copier)
{
    uint32_t count = (uint32_t)copier->source->jobs.count;
    for (uint32_t job = 0; job < count; job++) {
        copier->workflow_starts[job] = belongs_to_its_moment(copier, job) ? NO_INDEX : job;
        visit_named_ids(copier, job, note_named_id);
    }
    if (copier->owners.count == 0)
        return;

    for (uint32_t job = 0; job < count; job++)
        if (!job_copier_is_fixed(copier, job))
            claim_ids(copier, job);
    for (uint32_t job = 0; job < count; job++)
        visit_named_ids(copier, job, join_owner);
    for (uint32_t job = 0; job < count; job++)
        if (!job_copier_is_fixed(copier, job))
            copier->workflow_starts[job] = find_workflow_start(copier->workflow_starts, job);
}

// The jobs may be copies already, if they were saved from a run that had a `load`.
static bool word_is_taken(const struct job_copier *copier)
{
    const struct stream_jobs *source = copier->source;
    for (size_t index = 0; index < source->jobs.count; index++) {
        const struct job *job = &source->jobs.items[index];
        if (job->id_kind != ID_TEXT)
            continue;

        const char *id = intern_at(&source->workload->ids, job->id);
        if (strncmp(id, copier->word.items, copier->word.count) == 0 && strstr(id, PREFIX_END))
            return true;
    }
    return false;
}

void job_copier_init(struct job_copier *copier, const struct stream_jobs *source, const char *word)
{
    *copier = (struct job_copier){
        .source = source,
        .workflow_starts = memory_zeroed(source->jobs.count, sizeof *copier->workflow_starts),
    };
    find_workflows(copier);

    bytes_put(&copier->word, word);
    while (word_is_taken(copier))
        bytes_put(&copier->word, "-");
}

void job_copier_free(struct job_copier *copier)
{
    free(copier->workflow_starts);
    intern_free(&copier->named);
    array_free(&copier->owners);
    array_free(&copier->word);
    array_free(&copier->text);
}

// Making a copy.

struct copy_naming {
    struct job_copier *copier;
    size_t number;
};

static void put_prefix(struct copy_naming naming)
{
    byte_array *text = &naming.copier->text;
    bytes_put(text, naming.copier->word.items);
    bytes_put(text, exact_count((int64_t)naming.number).text);
    bytes_put(text, PREFIX_END);
}

// In a dependency's normal form, each id comes after a colon.
static const char *renamed_dependency(struct copy_naming naming, const char *after)
{
    struct job_copier *copier = naming.copier;
    struct dependency *dependency = dependency_parse(after);
    copier->text.count = 0;

    const char *rest = after;
    for (size_t index = 0; index < dependency->count; index++) {
        const char *id = dependency->conditions[index].id;
        if (!id)
            continue;

        size_t length = strcspn(rest, ":") + 1;
        bytes_append(&copier->text, rest, length);
        rest += length;
        if (owner_of(copier, id) != NO_INDEX)
            put_prefix(naming);
    }
    bytes_put(&copier->text, rest);
    dependency_destroy(dependency);
    return intern_text(&copier->source->workload->parts, copier->text.items);
}

static bool has_array_throttle(const struct queue_attrs *attrs)
{
    const char *throttle = attrs->names[QUEUE_NAME_THROTTLE];
    return throttle && strstr(throttle, ARRAY_THROTTLE);
}

static void rename_in_request(void *context, struct queue_attrs *attrs,
                              struct request_source *source)
{
    const struct copy_naming *naming = context;
    if (source->after)
        source->after = renamed_dependency(*naming, source->after);
    if (!has_array_throttle(attrs))
        return;

    struct job_copier *copier = naming->copier;
    copier->text.count = 0;
    put_prefix(*naming);
    bytes_put(&copier->text, attrs->names[QUEUE_NAME_THROTTLE]);
    attrs->names[QUEUE_NAME_THROTTLE] =
        intern_text(&copier->source->workload->parts, copier->text.items);
}

static void rename_copy(struct copy_naming naming, struct job *copy)
{
    struct workload *workload = naming.copier->source->workload;
    byte_array *text = &naming.copier->text;
    text->count = 0;
    put_prefix(naming);
    job_put_wanted_id(text, workload, copy);
    copy->id = intern_add(&workload->ids, text->items, text->count);
    copy->id_kind = ID_TEXT;

    const struct request *request = workload_request(workload, copy->request);
    if (request_source(request)->after || has_array_throttle(&request_ext(request)->queue)) {
        struct request_editor editor = {.edit = rename_in_request, .context = &naming};
        copy->request = workload_add_edited_request(workload, copy->request, editor);
    }
}

struct job job_copier_copy(struct job_copier *copier, size_t job, size_t number, int64_t shift)
{
    struct job copy = copier->source->jobs.items[job];
    rename_copy((struct copy_naming){.copier = copier, .number = number}, &copy);

    // A job's own cancel moves with it. The stream's is a moment of the run.
    copy.submit += shift;
    if (copy.cancel != NEVER && copy.own_cancel)
        copy.cancel = min_i64(copy.cancel + shift, DURATION_MAX);
    copy.cancel = max_i64(copy.cancel, copy.submit);
    return copy;
}

int64_t stream_jobs_scale(const struct stream_jobs *stream, int64_t time)
{
    return scale_time(time, stream->compression);
}

int64_t stream_jobs_season(const struct stream_jobs *stream)
{
    enum { PARTS_OF_A_SHORT_PERIOD = 8 };
    static const int64_t SEASONS[] = {WEEK, DAY};

    int64_t length = stream->to - stream->from;
    for (size_t index = 0; index < LENGTH(SEASONS); index++) {
        int64_t season = stream_jobs_scale(stream, SEASONS[index]);
        if (length >= 2 * season)
            return season;
    }
    return length / PARTS_OF_A_SHORT_PERIOD;
}
