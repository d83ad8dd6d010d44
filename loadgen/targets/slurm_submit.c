// Describes a job to slurmrestd, and checks that Slurm took the description as it was meant.
#include "loadgen/targets/slurm.h"

#include "base/io/json.h"
#include "base/util/strings.h"
#include "loadgen/targets/api_support.h"
#include "loadgen/targets/quote.h"
#include "workloads/model/request_source.h"
#include "workloads/sbatch/sbatch.h"

// The versions that changed how a submit is written.
enum {
    VERSION_WITH_WRAPPED_NUMBERS = 39, // an optional number is an object
    VERSION_WITH_SLASHED_GRES = 40,    // "gres/gpu" in place of "gres:gpu"
    VERSION_WITH_SCRIPT_IN_JOB = 41,   // and not beside it
};

enum {
    // A warning may quote a value that differs from job to job, so there could be no end of them.
    MAX_WARNINGS = 30,
    MAX_FIELD_NAME_LENGTH = 60,
};

static bool limits_tasks_per_node(const struct request *request)
{
    return request->max_per_node && request->max_per_node < request->tasks;
}

// Slurm fills every node up to `tasks_per_node`, and adds tasks to do so. So that field can stand
// for `max_per_node` only if the job's tasks fill their nodes exactly.
static bool fills_its_nodes(const struct request *request)
{
    if (request->tasks % request->max_per_node != 0)
        return false;
    return !request->nodes || request->nodes * request->max_per_node == request->tasks;
}

static bool allows_several_models(const struct request *request)
{
    return request->gpu_model && strchr(request->gpu_model, '|');
}

static void warn_of_changed_size(const struct request *request, struct warnings *warnings)
{
    if (request->gpus % WHOLE != 0 || request->cpus % WHOLE != 0 || request->cpus == 0)
        warn(warnings, "Slurm is asked for whole CPUs and GPUs, and a CPU at least, so smaller "
                       "amounts are rounded up");
    if (allows_several_models(request))
        warn(warnings, "Slurm takes one `gpu_model`, so a job that allows several asks for any");
    if (request->resources || request->labels)
        warn(warnings, "Slurm is not told `resources` or `labels`; a --field such as "
                       "constraints=east applies to every job");
    if (request_ext(request)->layout.binds_sockets)
        warn(warnings,
             "Slurm is not told --gres-flags, so it binds GPUs to sockets as it does by default");
    if (limits_tasks_per_node(request) && !fills_its_nodes(request))
        warn(warnings, "Slurm is not told a `max_per_node` that would leave a node partly filled, "
                       "as it would add tasks");
}

bool slurm_check_job(const struct target *target, const struct sleep_job *job,
                     struct warnings *warnings, struct error *error)
{
    if (!request_is_plain(job->request))
        return fail(error,
                    "only a job's tasks and their sizes are sent, which cannot say all that its "
                    "`sbatch` or `bundles` does; give plain job fields, and the rest with --field");

    field_set sent = field_bit(FIELD_ACCOUNT) | field_bit(FIELD_QOS) |
                     field_bit(FIELD_RESERVATION) | field_bit(FIELD_LICENCES) |
                     field_bit(FIELD_HOLD);
    warn_of_unsent_attrs("Slurm", job->request, sent,
                         "a --field such as nice=100 applies to every job", warnings);

    if (slurm_version(target) > SLURM_NEWEST_KNOWN_VERSION)
        warn(warnings, "API v0.0.%d is spoken as v0.0.%d is, the newest that `stress` knows",
             slurm_version(target), SLURM_NEWEST_KNOWN_VERSION);

    warn_of_changed_size(job->request, warnings);
    if (job->runtime > job->limit)
        warn(warnings, "Slurm's limits are whole minutes, so a job may sleep past its `limit`");
    return true;
}

static json_t *optional_number(int64_t number, int version)
{
    if (version < VERSION_WITH_WRAPPED_NUMBERS)
        return json_integer(number);
    return json_pack("{sb sb sI}", "set", true, "infinite", false, "number", (json_int_t)number);
}

static json_t *environment_of(int version)
{
    if (version == SLURM_OLDEST_VERSION)
        return json_pack("{ss}", "PATH", "/usr/bin:/bin");
    return json_pack("[s]", "PATH=/usr/bin:/bin");
}

static void put_gpus(json_t *description, const struct request *request, int version)
{
    const char *key = "tres_per_task";
    const char *prefix = "gres/gpu:";
    if (version == SLURM_OLDEST_VERSION) {
        key = "gpus_per_task";
        prefix = "";
    } else if (version < VERSION_WITH_SLASHED_GRES) {
        prefix = "gres:gpu:";
    }

    long long count = divide_rounding_up(request->gpus, WHOLE);
    const char *model = request->gpu_model;
    if (model && *model && !allows_several_models(request))
        json_put(description, key, json_sprintf("%s%s:%lld", prefix, model, count));
    else
        json_put(description, key, json_sprintf("%s%lld", prefix, count));
}

static void put_size_and_limit(json_t *description, const struct sleep_job *job, int version)
{
    const struct request *request = job->request;
    int64_t cpus = max_i64(divide_rounding_up(request->cpus, WHOLE), 1);
    json_put(description, "tasks", json_integer(request->tasks));
    json_put(description, "cpus_per_task", json_integer(cpus));
    if (request->gpus)
        put_gpus(description, request, version);

    if (request->memory) {
        int64_t mebibytes = divide_rounding_up(request->memory, MIB * cpus);
        json_put(description, "memory_per_cpu", optional_number(mebibytes, version));
    }
    if (job->limit != NEVER) {
        int64_t minutes = divide_rounding_up(job->limit, MINUTE);
        json_put(description, "time_limit", optional_number(minutes, version));
    }

    // The count goes as text, because v0.0.38 takes a pair of numbers and then ignores it.
    if (request->nodes)
        json_put(description, "nodes", json_string(exact_count(request->nodes).text));
    if (limits_tasks_per_node(request) && fills_its_nodes(request))
        json_put(description, "tasks_per_node", json_integer(request->max_per_node));
}

// A job that is meant for one partition must not land in the default one, whether it names the
// partition in a field or among its `sbatch` options.
static void put_partition_and_constraint(json_t *description, const struct request_source *source)
{
    if (source->partition_name && *source->partition_name)
        json_put(description, "partition", json_string(source->partition_name));
    if (source->constraint)
        json_put(description, "constraints", json_string(source->constraint));
    if (!source->sbatch)
        return;

    struct arena arena = {0};
    struct sbatch options;
    sbatch_read(&options, source->sbatch, &arena, NULL);
    if (options.partitions)
        json_put(description, "partition", json_string(options.partitions));
    if (options.constraint)
        json_put(description, "constraints", json_string(options.constraint));
    sbatch_free(&options);
    arena_free(&arena);
}

static void put_text_if_given(json_t *description, const char *key, const char *text)
{
    if (text)
        json_put(description, key, json_string(text));
}

static void put_licences(json_t *description, const struct resource *licences)
{
    byte_array list = {0};
    for (const struct resource *each = licences; each && each->name; each++) {
        if (list.count > 0)
            bytes_put(&list, ",");
        bytes_put(&list, each->name);
        bytes_put(&list, ":");
        bytes_put(&list, exact_count(divide_rounding_up(each->amount, WHOLE)).text);
    }
    put_text_if_given(description, "licenses", list.items);
    array_free(&list);
}

static void put_queue_fields(json_t *description, const struct request *request)
{
    const struct queue_attrs *attrs = &request_ext(request)->queue;
    put_text_if_given(description, "account", attrs->names[QUEUE_NAME_ACCOUNT]);
    put_text_if_given(description, "qos", attrs->names[QUEUE_NAME_QOS]);
    put_text_if_given(description, "reservation", attrs->names[QUEUE_NAME_RESERVATION]);
    put_licences(description, attrs->licences);
    if (request_source(request)->is_held)
        json_put(description, "hold", json_true());
}

json_t *slurm_submit_body(const struct target *target, const struct sleep_job *job)
{
    int version = slurm_version(target);
    json_t *body = json_object();

    json_t *description = json_put(body, "job", json_object());
    json_put(description, "name", json_string(job->tag));
    json_put(description, "current_working_directory", json_string("/tmp"));
    json_put(description, "standard_output", json_string("/dev/null"));
    json_put(description, "environment", environment_of(version));
    put_size_and_limit(description, job, version);
    put_partition_and_constraint(description, request_source(job->request));
    put_queue_fields(description, job->request);
    json_object_update(description, target->extra_fields);

    json_t *script = json_sprintf("#!/bin/sh\nsleep %s\n", exact_seconds(job->runtime).text);
    if (version >= VERSION_WITH_SCRIPT_IN_JOB)
        json_put(description, "script", script);
    else
        json_put(body, "script", script);
    return body;
}

// From v0.0.39 on, slurmrestd accepts a job with a field that it does not know, and only warns. A
// misspelt `partition` would send the whole test to the default partition. So the rest of this
// file reads the remarks, which are the errors and warnings in the answer to a submit.

// The field of the job that a remark is about. It is empty if there is none.
static struct phrase field_of(const json_t *remark)
{
    static const char JOB_PATH[] = "#/job/";
    static const char UNKNOWN_KEY[] = "Unknown key \""; // v0.0.38 gives no path

    const char *source = json_text(remark, "source");
    const char *description = json_text(remark, "description");
    const char *name = "";
    if (starts_with(source, JOB_PATH))
        name = source + strlen(JOB_PATH);
    else if (starts_with(description, UNKNOWN_KEY))
        name = description + strlen(UNKNOWN_KEY);

    int length = (int)min_i64((int64_t)strcspn(name, "/[\""), MAX_FIELD_NAME_LENGTH);
    return phrase_of("%.*s", length, name);
}

static bool is_about_extra_field(const struct target *target, const json_t *remark)
{
    return json_object_get(target->extra_fields, field_of(remark).text) != NULL;
}

static struct quote quote_remark(const struct target *target, const json_t *remark)
{
    return quote_of(target, span_of_text(json_text(remark, "description")));
}

static bool fail_for_field(const struct target *target, const json_t *remark, struct error *error)
{
    struct quote words = quote_remark(target, remark);
    if (is_about_extra_field(target, remark))
        return fail(error,
                    "--field %s: Slurm does not take it (%s), so the test was stopped. Write it as "
                    "API v0.0.%d has it in a `job`, which is not always as sbatch does",
                    field_of(remark).text, words.text, slurm_version(target));
    return fail(error,
                "Slurm ignores a field that `stress` needs (%s), so the test was stopped; try "
                "another --api-version than v0.0.%d",
                words.text, slurm_version(target));
}

// Whether a warning says that a field had no effect. `has_job_or_error` is about its answer.
static bool reports_ignored_field(const struct target *target, const json_t *warning,
                                  bool has_job_or_error)
{
    const char *description = json_text(warning, "description");
    if (!is_about_extra_field(target, warning))
        return *field_of(warning).text && starts_with(description, "Ignoring unknown field");

    // Slurm also warns when it converts a value, such as a number to a name, and then uses it.
    // When the conversion fails, the answer has neither a job nor an error.
    bool was_converted = has_job_or_error && starts_with(description, "Expected OpenAPI type");
    return !was_converted;
}

static bool check_remarks(const struct target *target, const json_t *answer,
                          struct warnings *warnings, struct error *error)
{
    const json_t *errors = json_object_get(answer, "errors");
    size_t index;
    const json_t *remark;
    json_array_foreach (errors, index, remark) {
        if (is_about_extra_field(target, remark))
            return fail_for_field(target, remark, error);
    }

    bool has_job = json_number_value(json_object_get(answer, "job_id")) > 0;
    bool has_job_or_error = has_job || json_array_size(errors) > 0;
    json_array_foreach (json_object_get(answer, "warnings"), index, remark) {
        if (reports_ignored_field(target, remark, has_job_or_error))
            return fail_for_field(target, remark, error);
        if (warnings && intern_count(&warnings->texts) < MAX_WARNINGS)
            warn(warnings, "Slurm warns of a submit: %s", quote_remark(target, remark).text);
    }
    return true;
}

bool slurm_check_submit_answer(const struct target *target, struct span answer,
                               struct warnings *warnings, struct error *error)
{
    // Most answers have no remarks, and need not be parsed.
    struct span first_warning = skim_first(skim_member(answer, "warnings"));
    struct span first_error = skim_first(skim_member(answer, "errors"));
    if (!first_warning.start && !first_error.start)
        return true;

    json_t *tree = json_loadb(answer.start, (size_t)(answer.end - answer.start), 0, NULL);
    bool ok = check_remarks(target, tree, warnings, error);
    json_decref(tree);
    return ok;
}
