// A submit describes its job twice. Ray reads the entrypoint and its resources. `headroom serve`
// reads the job's own fields, which travel as JSON text in the metadata, where Ray ignores them.
//
// The body is written as text, since a tree for each of thousands of submits a second is costly.
#include "loadgen/targets/ray_submit.h"

#include "base/io/json.h"
#include "loadgen/targets/api_support.h"
#include "workloads/requests/job_spec_write.h"

// The Jobs API reserves resources for one process only, so a gang is sent as a Ray driver that
// holds a placement group. The driver runs in the Python beside `ray`, if there is one. Its
// arguments are the group, as JSON, and the seconds to hold it for.
#define GANG_DRIVER                                                                                \
    "p=$(command -v ray); p=${p%/*}/python3; [ -x \"$p\" ] || p=python3; "                         \
    "\"$p\" -c 'import json,ray,sys,time; g=json.loads(sys.argv[1]); ray.init(); "                 \
    "n=g.pop(\"tasks\"); p=ray.util.placement_group(**{k: v if k == \"strategy\" else [v] * n "    \
    "for k, v in g.items()}); ray.get(p.ready()); time.sleep(float(sys.argv[2]))'"

const char *ray_strategy_of(const struct request *request)
{
    static const char *const STRATEGIES[] = {
        [LAYOUT_ANY] = "PACK",
        [LAYOUT_ONE_NODE] = "STRICT_PACK",
        [LAYOUT_ONE_TO_A_NODE] = "STRICT_SPREAD",
        [LAYOUT_OTHER] = NULL,
    };
    return STRATEGIES[task_layout_of(request)];
}

// Each of these appends a member to the object that is open, unless the value is NULL or 0.

static void put_text(byte_array *json, const char *key, const char *text)
{
    if (!text)
        return;
    json_append_key(json, key);
    json_append_string(json, text);
}

static void put_integer(byte_array *json, const char *key, int64_t number)
{
    if (number == 0)
        return;
    json_append_key(json, key);
    bytes_put(json, exact_count(number).text);
}

static void put_amount(byte_array *json, const char *key, int64_t amount)
{
    if (amount == 0)
        return;
    json_append_key(json, key);
    bytes_put(json, exact_amount(amount).text);
}

static void put_labels(byte_array *json, const char *key, const struct label *labels)
{
    if (!labels)
        return;
    json_append_key(json, key);
    json_append_labels(json, labels);
}

static void put_each_resource(byte_array *json, const struct resource *resources)
{
    for (const struct resource *each = resources; each && each->name; each++)
        put_amount(json, each->name, each->amount);
}

static void open_object(byte_array *json, const char *key)
{
    json_append_key(json, key);
    bytes_put(json, "{");
}

// The job's fields as a scenario would give them, for `headroom.job`. The caller frees the text.
static char *job_fields_of(const struct sleep_job *job)
{
    struct job_spec spec;
    job_spec_to_send(&spec, job->request);
    job_spec_set_number(&spec, FIELD_RUNTIME, job->runtime);
    if (job->limit != NEVER)
        job_spec_set_number(&spec, FIELD_LIMIT, job->limit);
    if (job->user)
        job_spec_set_text(&spec, FIELD_USER, job->user);

    byte_array json = {0};
    job_spec_append_json(&json, &spec);
    return json.items;
}

// The first argument of GANG_DRIVER. The caller frees the text.
static char *placement_group_of(const struct request *request)
{
    // A job without a strategy is refused before it is sent, but a dry run still shows it.
    const char *strategy = ray_strategy_of(request);
    if (!strategy)
        strategy = "PACK";

    byte_array group = {0};
    bytes_put(&group, "{");
    put_integer(&group, "tasks", request->tasks);
    put_text(&group, "strategy", strategy);

    // The bundle of one task.
    open_object(&group, "bundles");
    put_amount(&group, "CPU", request->cpus);
    put_amount(&group, "GPU", request->gpus);
    put_integer(&group, "memory", request->memory);
    put_each_resource(&group, request->resources);
    bytes_put(&group, "}");

    put_labels(&group, "bundle_label_selector", request->labels);
    bytes_put(&group, "}");
    return group.items;
}

// Appends the command that holds the group, up to its last argument.
static void append_gang_driver(byte_array *command, const struct request *request)
{
    char *group = placement_group_of(request);
    bytes_put(command, GANG_DRIVER " '");

    // A shell reads the group between single quotes, so any within it are written as JSON escapes.
    for (const char *next = group; *next; next++) {
        if (*next == '\'')
            bytes_put(command, "\\u0027");
        else
            bytes_append(command, next, 1);
    }
    bytes_put(command, "' ");
    free(group);
}

static void put_entrypoint(byte_array *body, const struct target *target,
                           const struct sleep_job *job)
{
    byte_array command = {0};
    if (target_hides_start(target, job->request))
        append_gang_driver(&command, job->request);
    else
        bytes_put(&command, "sleep ");
    bytes_put(&command, exact_seconds(job->runtime).text);

    put_text(body, "entrypoint", command.items);
    array_free(&command);
}

// Ray takes only strings as metadata.
static void put_metadata(byte_array *body, const struct sleep_job *job)
{
    char *fields = job_fields_of(job);
    open_object(body, "metadata");
    put_text(body, RAY_TAG_KEY, job->tag);
    put_text(body, "headroom.job", fields);
    bytes_put(body, "}");
    free(fields);
}

static void put_entrypoint_size(byte_array *body, const struct request *request)
{
    put_amount(body, "entrypoint_num_cpus", request->cpus);
    put_amount(body, "entrypoint_num_gpus", request->gpus);
    put_integer(body, "entrypoint_memory", request->memory);
    if (request->resources) {
        open_object(body, "entrypoint_resources");
        put_each_resource(body, request->resources);
        bytes_put(body, "}");
    }
    put_labels(body, "entrypoint_label_selector", request->labels);
}

void ray_write_submit(byte_array *body, const struct target *target, const struct sleep_job *job)
{
    bytes_put(body, "{");
    put_entrypoint(body, target, job);
    put_text(body, "submission_id", job->tag);
    put_metadata(body, job);
    if (job->request->tasks == 1)
        put_entrypoint_size(body, job->request);

    // None of these has a key that was written above.
    const char *key;
    json_t *value;
    json_object_foreach (target->extra_fields, key, value) {
        json_append_key(body, key);
        json_append_tree(body, value);
    }
    bytes_put(body, "}");
}
