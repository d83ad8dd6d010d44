#include "sim/engine/job_terms.h"

#include "base/util/memory.h"
#include "workloads/model/job_ids.h"
#include "workloads/model/request_terms.h"

BEGIN_COMPARED_AS_BYTES

// What a dependency may name: a job, an array, or one task of an array.
struct target {
    uint32_t name; // the id of the job, or that of the array, as a number of `names`
    uint32_t stream;
    int64_t part; // an index of the array, or one of the two below
};

END_COMPARED_AS_BYTES

enum { PLAIN_JOB = -1, WHOLE_ARRAY = -2 };

// A job's numbers among the targets. Each is NO_INDEX if no dependency can name it so.
struct job_targets {
    uint32_t as_job;
    uint32_t as_array;
};

struct workload_terms {
    const struct workload *workload;
    bool holds_jobs;
    bool has_singletons;
    bool slows_across_racks;
    bool has_speeds;
    size_t array_start; // the first job of the submit that is arriving

    struct intern names;     // the ids that dependencies name
    uint32_t *first_streams; // by name: the first stream that has it; NO_INDEX if none has
    struct intern targets;
    ARRAY(uint32_t) prerequisite_of; // by target; a task that is also named as a job has two
    ARRAY(struct prerequisite) prerequisites;
    struct job_targets *of_job; // numbers of `prerequisites`; NULL if there are no names
};

static void note_dependency(struct workload_terms *terms, const char *text)
{
    struct dependency *dependency = dependency_parse(text);
    for (size_t index = 0; index < dependency->count; index++) {
        const struct condition *condition = &dependency->conditions[index];
        if (condition->kind == CONDITION_SINGLETON)
            terms->has_singletons = true;
        else
            intern_add_text(&terms->names, condition->id);
    }
    dependency_destroy(dependency);
}

// Returns whether the request has any terms.
static bool note_request(struct workload_terms *terms, const struct request *request)
{
    const struct request_source *source = request_source(request);
    bool holds = request_source_holds_job(source);
    if (holds)
        terms->holds_jobs = true;
    if (source->across_racks != 0)
        terms->slows_across_racks = true;
    if (request_source_has_speed(source))
        terms->has_speeds = true;
    if (source->after)
        note_dependency(terms, source->after);

    return holds || source->across_racks != 0 || request_source_has_speed(source) ||
           source->fails || source->prior_age > 0 || source->prior_runtime > 0 ||
           request_ext(request)->queue.no_requeue;
}

// The index of a task with an id such as 14_3, and the length of its array's id. PLAIN_JOB for any
// other id.
static int64_t split_task_id(const char *id, size_t *array_length)
{
    enum { MAX_DIGITS = 9 };
    const char *mark = strrchr(id, '_');
    if (!mark)
        return PLAIN_JOB;

    size_t digits = strspn(mark + 1, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS || mark[1 + digits] != '\0')
        return PLAIN_JOB;

    *array_length = (size_t)(mark - id);
    return strtoll(mark + 1, NULL, 10);
}

// Returns the number of the target's prerequisite. A new target gets `shared`, or with NO_INDEX one
// of its own.
static uint32_t add_target(struct workload_terms *terms, struct target target, uint32_t shared)
{
    if (terms->first_streams[target.name] == NO_INDEX)
        terms->first_streams[target.name] = target.stream;

    uint32_t number = intern_add(&terms->targets, &target, sizeof target);
    if (number < terms->prerequisite_of.count)
        return terms->prerequisite_of.items[number];

    if (shared == NO_INDEX) {
        shared = (uint32_t)terms->prerequisites.count;
        array_push(&terms->prerequisites, (struct prerequisite){0});
    }
    array_push(&terms->prerequisite_of, shared);
    return shared;
}

static void count_job(struct workload_terms *terms, uint32_t number)
{
    if (number == NO_INDEX)
        return;
    terms->prerequisites.items[number].unstarted++;
    terms->prerequisites.items[number].unended++;
}

static struct job_targets add_job(struct workload_terms *terms, const char *id, uint32_t stream)
{
    struct job_targets numbers = {.as_job = NO_INDEX, .as_array = NO_INDEX};
    struct target target = {.stream = stream, .part = PLAIN_JOB};
    target.name = intern_find(&terms->names, id, strlen(id));
    if (target.name != NO_INDEX)
        numbers.as_job = add_target(terms, target, NO_INDEX);

    size_t array_length = 0;
    target.part = split_task_id(id, &array_length);
    target.name = intern_find(&terms->names, id, array_length);
    if (target.part != PLAIN_JOB && target.name != NO_INDEX) {
        numbers.as_job = add_target(terms, target, numbers.as_job);
        target.part = WHOLE_ARRAY;
        numbers.as_array = add_target(terms, target, NO_INDEX);
    }

    count_job(terms, numbers.as_job);
    count_job(terms, numbers.as_array);
    return numbers;
}

static void find_named_jobs(struct workload_terms *terms)
{
    const struct workload *workload = terms->workload;
    size_t names = intern_count(&terms->names);
    terms->of_job = memory_zeroed(workload->jobs.count, sizeof *terms->of_job);
    terms->first_streams = memory_zeroed(names, sizeof *terms->first_streams);
    for (size_t name = 0; name < names; name++)
        terms->first_streams[name] = NO_INDEX;

    // An id that was given counts as it was, without the suffix that makes it unique in results.
    struct job_ids ids;
    job_ids_init(&ids, workload, NULL);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        const char *id = job_id(&ids, index);
        if (job->id_kind == ID_TEXT)
            id = intern_at(&workload->ids, job->id);
        terms->of_job[index] = add_job(terms, id, job->stream);
    }
    job_ids_free(&ids);
}

struct workload_terms *workload_terms_create(const struct workload *workload)
{
    struct workload_terms *terms = memory_zeroed(1, sizeof *terms);
    terms->workload = workload;

    terms->holds_jobs = workload->keeps_unexplained_waits;
    bool has_terms = terms->holds_jobs;
    for (size_t request = 0; request < intern_count(&workload->requests); request++)
        if (note_request(terms, workload_request(workload, request)))
            has_terms = true;
    if (!has_terms) {
        workload_terms_destroy(terms);
        return NULL;
    }

    if (intern_count(&terms->names) > 0)
        find_named_jobs(terms);
    return terms;
}

void workload_terms_destroy(struct workload_terms *terms)
{
    if (!terms)
        return;

    intern_free(&terms->names);
    intern_free(&terms->targets);
    array_free(&terms->prerequisite_of);
    array_free(&terms->prerequisites);
    free(terms->first_streams);
    free(terms->of_job);
    free(terms);
}

static struct prerequisite *prerequisite_at(const struct workload_terms *terms, uint32_t number)
{
    if (number == NO_INDEX)
        return NULL;
    return &terms->prerequisites.items[number];
}

// `task` is the index of the array's task that is wanted if there is one, or PLAIN_JOB.
static struct prerequisite *find_in_stream(const struct workload_terms *terms, uint32_t name,
                                           uint32_t stream, int64_t task)
{
    const int64_t parts[] = {PLAIN_JOB, task, WHOLE_ARRAY};
    for (size_t index = 0; index < LENGTH(parts); index++) {
        struct target target = {.name = name, .stream = stream, .part = parts[index]};
        uint32_t number = intern_find(&terms->targets, &target, sizeof target);
        if (number != NO_INDEX)
            return prerequisite_at(terms, terms->prerequisite_of.items[number]);
    }
    return NULL;
}

static struct prerequisite *find_prerequisite(const struct workload_terms *terms,
                                              const struct condition *condition,
                                              const struct job *job)
{
    int64_t task = PLAIN_JOB;
    size_t array_length = 0;
    if (condition->kind == CONDITION_AFTER_CORRESPONDING && job->id_kind == ID_TEXT)
        task = split_task_id(intern_at(&terms->workload->ids, job->id), &array_length);

    uint32_t name = intern_find(&terms->names, condition->id, strlen(condition->id));
    struct prerequisite *own = find_in_stream(terms, name, job->stream, task);
    if (own)
        return own;
    return find_in_stream(terms, name, terms->first_streams[name], task);
}

static void find_prerequisites(const struct workload_terms *terms, struct dependency *dependency,
                               const struct job *job)
{
    for (size_t index = 0; index < dependency->count; index++) {
        struct condition *condition = &dependency->conditions[index];
        if (condition->id)
            condition->prerequisite = find_prerequisite(terms, condition, job);
    }
}

struct job_terms workload_terms_of(struct workload_terms *terms, size_t job)
{
    const struct workload *workload = terms->workload;
    const struct job *given = &workload->jobs.items[job];
    const struct request *request = workload_request(workload, given->request);

    struct job_terms result = request_source_terms(request_source(request), given->already_running);
    result.no_requeue = request_ext(request)->queue.no_requeue != 0;
    if (workload->keeps_unexplained_waits && given->recorded_wait != NEVER)
        result.begin_after = max_i64(result.begin_after, given->recorded_wait);
    if (result.dependency)
        find_prerequisites(terms, result.dependency, given);
    if (terms->of_job) {
        result.prerequisites[AS_JOB] = prerequisite_at(terms, terms->of_job[job].as_job);
        result.prerequisites[AS_ARRAY] = prerequisite_at(terms, terms->of_job[job].as_array);
    }

    if (!given->continues_array)
        terms->array_start = job;
    if (terms->has_singletons)
        result.namesake =
            namesake_create(intern_at(&workload->users, given->user),
                            request_source(request)->job_name, terms->array_start + 1);
    return result;
}

bool workload_terms_hold_jobs(const struct workload_terms *terms)
{
    return terms && terms->holds_jobs;
}

bool workload_terms_slow_across_racks(const struct workload_terms *terms)
{
    return terms && terms->slows_across_racks;
}

bool workload_terms_have_speeds(const struct workload_terms *terms)
{
    return terms && terms->has_speeds;
}

const char *workload_terms_unknown_id(const struct workload_terms *terms)
{
    for (size_t name = 0; terms && name < intern_count(&terms->names); name++)
        if (terms->first_streams[name] == NO_INDEX)
            return intern_at(&terms->names, name);
    return NULL;
}
