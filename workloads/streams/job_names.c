#include "workloads/streams/job_names.h"

#include "workloads/model/request_source.h"
#include "workloads/sbatch/dependency.h"

// A singleton without a name waits for the jobs that have none. Then this stands for each name that
// does not matter otherwise.
static const char SOME_NAME[] = "(named)";

static struct job_key key_of(const struct job *job)
{
    return (struct job_key){.id = job->id, .stream = job->stream, .id_kind = job->id_kind};
}

void job_names_add(struct job_names *names, const struct job *job, const char *name)
{
    struct named_job named = {.key = key_of(job), .name = intern_add_text(&names->texts, name)};
    array_push(&names->jobs, named);
}

// A singleton without a name adds the empty text.
static void find_singletons(const struct workload *workload, struct intern *wanted)
{
    for (size_t index = 0; index < intern_count(&workload->requests); index++) {
        const struct request_source *source = request_source(workload_request(workload, index));
        if (dependency_is_singleton(source->after))
            intern_add_text(wanted, source->job_name ? source->job_name : "");
    }
}

static bool has_text(const struct intern *texts, const char *text)
{
    return intern_find(texts, text, strlen(text)) != NO_INDEX;
}

static void give_name(struct workload *workload, struct job *job, const char *name)
{
    struct request request = *workload_request(workload, job->request);
    struct request_source source = *request_source(&request);
    source.job_name = intern_text(&workload->parts, name);
    request.source = intern_copy(&workload->parts, &source, sizeof source);
    job->request = intern_add(&workload->requests, &request, sizeof request);
}

static void give_wanted_names(const struct job_names *names, const struct intern *wanted,
                              struct workload *workload)
{
    struct intern keys = {0};
    ARRAY(const char *) name_of_key = {0};
    for (size_t index = 0; index < names->jobs.count; index++) {
        const struct named_job *named = &names->jobs.items[index];
        if (intern_add(&keys, &named->key, sizeof named->key) == name_of_key.count)
            array_push(&name_of_key, intern_at(&names->texts, named->name));
    }

    for (size_t index = 0; index < workload->jobs.count; index++) {
        struct job *job = &workload->jobs.items[index];
        struct job_key key = key_of(job);
        uint32_t number = intern_find(&keys, &key, sizeof key);
        if (number >= name_of_key.count)
            continue;

        if (has_text(wanted, name_of_key.items[number]))
            give_name(workload, job, name_of_key.items[number]);
        else if (has_text(wanted, ""))
            give_name(workload, job, SOME_NAME);
    }
    intern_free(&keys);
    array_free(&name_of_key);
}

void job_names_apply(const struct job_names *names, struct workload *workload)
{
    if (names->jobs.count == 0)
        return;

    struct intern wanted = {0};
    find_singletons(workload, &wanted);
    if (intern_count(&wanted) > 0)
        give_wanted_names(names, &wanted, workload);
    intern_free(&wanted);
}

void job_names_free(struct job_names *names)
{
    intern_free(&names->texts);
    array_free(&names->jobs);
}
