// A submit describes its job twice. Ray reads the entrypoint and its resources. `headroom serve`
// reads the job's own fields, which travel as JSON text in the metadata, where Ray ignores them.
#include "loadgen/targets/ray_submit.h"

#include "base/io/json.h"
#include "base/util/memory.h"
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
    if (request->max_per_node == 1 || request->nodes == request->tasks)
        return "STRICT_SPREAD";

    bool limits_tasks_per_node = request->max_per_node && request->max_per_node < request->tasks;
    if (request->nodes > 1 || limits_tasks_per_node)
        return NULL;

    return request->nodes == 1 ? "STRICT_PACK" : "PACK";
}

// Each of these leaves out a value that is NULL or 0.

static void put_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_put(object, key, json_string(text));
}

static void put_integer(json_t *object, const char *key, int64_t number)
{
    if (number != 0)
        json_put(object, key, json_integer(number));
}

static void put_amount(json_t *object, const char *key, int64_t amount)
{
    if (amount != 0)
        json_put_number(object, key, in_wholes(amount));
}

static void add_resources(json_t *object, const struct resource *resources)
{
    if (!resources)
        return;
    for (const struct resource *resource = resources; resource->name; resource++)
        json_put_number(object, resource->name, in_wholes(resource->amount));
}

static void put_resources(json_t *object, const char *key, const struct resource *resources)
{
    if (resources)
        add_resources(json_put(object, key, json_object()), resources);
}

static void put_labels(json_t *object, const char *key, const struct label *labels)
{
    if (!labels)
        return;

    json_t *selector = json_put(object, key, json_object());
    for (const struct label *label = labels; label->name; label++)
        put_text(selector, label->name, label->value);
}

// What one task needs, as a bundle of a placement group.
static json_t *bundle_of(const struct request *request)
{
    json_t *bundle = json_object();
    put_amount(bundle, "CPU", request->cpus);
    put_amount(bundle, "GPU", request->gpus);
    put_integer(bundle, "memory", request->memory);
    add_resources(bundle, request->resources);
    return bundle;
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

// Frees the tree, and returns its text, which the caller frees.
static char *into_text(json_t *tree)
{
    byte_array text = {0};
    json_append_tree(&text, tree);
    json_decref(tree);
    return memory_checked(text.items);
}

// The first argument of GANG_DRIVER.
static json_t *placement_group_of(const struct request *request)
{
    // A job without a strategy is refused before it is sent, but a dry run still shows it.
    const char *strategy = ray_strategy_of(request);
    if (!strategy)
        strategy = "PACK";

    json_t *group = json_object();
    json_put(group, "tasks", json_integer(request->tasks));
    put_text(group, "strategy", strategy);
    json_put(group, "bundles", bundle_of(request));
    put_labels(group, "bundle_label_selector", request->labels);
    return group;
}

static json_t *gang_entrypoint(const struct sleep_job *job)
{
    char *group = into_text(placement_group_of(job->request));

    // A shell reads the group between single quotes, so any within it are written as JSON escapes.
    byte_array escaped = {0};
    for (const char *next = group; *next; next++) {
        if (*next == '\'')
            bytes_put(&escaped, "\\u0027");
        else
            bytes_append(&escaped, next, 1);
    }

    json_t *command =
        json_sprintf("%s '%s' %s", GANG_DRIVER, escaped.items, exact_seconds(job->runtime).text);
    array_free(&escaped);
    free(group);
    return command;
}

static json_t *metadata_of(const struct sleep_job *job)
{
    // Ray takes only strings as metadata.
    char *fields = job_fields_of(job);

    json_t *metadata = json_object();
    put_text(metadata, RAY_TAG_KEY, job->tag);
    put_text(metadata, "headroom.job", fields);
    free(fields);
    return metadata;
}

json_t *ray_submit_body(const struct target *target, const struct sleep_job *job)
{
    const struct request *request = job->request;
    json_t *body = json_object();

    if (target_hides_start(target, request))
        json_put(body, "entrypoint", gang_entrypoint(job));
    else
        put_text(body, "entrypoint", phrase_of("sleep %s", exact_seconds(job->runtime).text).text);
    put_text(body, "submission_id", job->tag);
    json_put(body, "metadata", metadata_of(job));

    if (request->tasks == 1) {
        put_amount(body, "entrypoint_num_cpus", request->cpus);
        put_amount(body, "entrypoint_num_gpus", request->gpus);
        put_integer(body, "entrypoint_memory", request->memory);
        put_resources(body, "entrypoint_resources", request->resources);
        put_labels(body, "entrypoint_label_selector", request->labels);
    }

    json_object_update(body, target->extra_fields);
    return body;
}
