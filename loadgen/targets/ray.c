// Ray's Jobs API, as Ray and `headroom serve` speak it.
#include "loadgen/targets/target.h"
#include "workloads/requests/bundles.h"

#include <string.h>

#include "base/io/json.h"
#include "base/util/units.h"
#include "workloads/model/request_source.h"

#define MARK_KEY "headroom.mark"

// Ray checks on a job's supervisor once a second. If it finds that gone and the record deleted, it
// makes the record anew, as FAILED.
#define AFTERGLOW (3 * SECOND)

// The API reserves resources for one process only, so a gang is a driver that holds a placement
// group. It runs in the Python beside `ray`, if there is one. Its arguments are the group, as JSON,
// and the seconds to hold it for.
#define GANG_DRIVER                                                                                \
    "p=$(command -v ray); p=${p%/*}/python3; [ -x \"$p\" ] || p=python3; "                         \
    "\"$p\" -c 'import json,ray,sys,time; g=json.loads(sys.argv[1]); ray.init(); "                 \
    "n=g.pop(\"tasks\"); p=ray.util.placement_group(**{k: v if k == \"strategy\" else [v] * n "    \
    "for k, v in g.items()}); ray.get(p.ready()); time.sleep(float(sys.argv[2]))'"

static bool prepare(struct target *target, struct error *error)
{
    static const char *const OWN[] = {
        "entrypoint",        "submission_id",        "job_id",
        "metadata",          "entrypoint_num_cpus",  "entrypoint_num_gpus",
        "entrypoint_memory", "entrypoint_resources", "entrypoint_label_selector"};
    if (target->user || target->version)
        return fail(error, "--user and --api-version are for --api slurm");
    target->access.kept_connections = 1000;
    if (target->token)
        array_push(&target->access.headers,
                   arena_format(&target->arena, "Authorization: Bearer %s", target->token));
    return target_check_fields(target, NAMES(OWN), error);
}

static bool greet(struct target *target, struct client *client, struct error *error)
{
    byte_array body = {0};
    int status = target_fetch(target, client, "/api/version", &body, error);
    struct span answer = {body.items, body.items + body.count};
    struct span version = skim_member(answer, "ray_version");
    target->is_headroom = skim_is(skim_member(answer, "ray_commit"), "\"headroom\"");
    target->tells_obstacles = target->is_headroom;
    int64_t pass_interval_ms = skim_number(skim_member(answer, "pass_interval_ms"), 0);
    target->pass_interval = max_i64(min_i64(pass_interval_ms, DAY / 1000), 0) * 1000;
    target->name = target->is_headroom ? phrase_of("headroom serve")
                                       : phrase_of("Ray %.40s", target_quote(target, version).text);
    if (status && (status != 200 || !version.start))
        error_write(
            error, true,
            "%s does not answer as a Ray head: /api/version gave HTTP %d (\"%s\"). Name the "
            "dashboard's port, 8265 as a rule; for slurmrestd, add --api slurm",
            target->access.url, status, target_quote(target, answer).text);
    array_free(&body);
    return status == 200 && version.start;
}

// NULL if Ray has none that means the same.
static const char *strategy_of(const struct request *request)
{
    if (request->max_per_node == 1 || request->nodes == request->tasks)
        return "STRICT_SPREAD";
    if (request->nodes > 1 || (request->max_per_node && request->max_per_node < request->tasks))
        return NULL;
    return request->nodes ? "STRICT_PACK" : "PACK";
}

static bool hides_start(const struct target *target, const struct request *request)
{
    return !target->is_headroom && request->tasks > 1;
}

static bool vet(const struct target *target, const struct order *order, struct warnings *warnings,
                struct error *error)
{
    const struct request *request = order->request;
    if (target->is_headroom)
        return true;
    if (!request_is_plain(request))
        return fail(error, "Ray cannot be sent these `sbatch` options, or bundles that differ or "
                           "are spread; give its size in plain job fields");
    if (request->gpu_model)
        warn(warnings, "Ray is not told `gpu_model`, as its names for models are its own; ask for "
                       "one with a label, as in labels: {ray.io/accelerator-type: A100}");
    const struct request_ext *ext = request_ext(request);
    if (ext->queue.priority || ext->queue.names[QUEUE_NAME_THROTTLE] ||
        request_source(request)->constraint ||
        (request_source(request)->partition_name && *request_source(request)->partition_name))
        warn(warnings, "Ray has no priorities, throttles, partitions or constraints, so jobs go "
                       "without them there");
    if (order->runtime > order->limit)
        warn(warnings, "Ray has no time limits, so jobs sleep past their `limit` there");
    if (request->tasks == 1)
        return true;
    warn(warnings,
         "on Ray a gang is a Python driver that holds a placement group. Ray calls it "
         "running while it waits for the group, so its start is reckoned back from its end");
    if (!strategy_of(request))
        return fail(error, "Ray has no placement group for its `nodes` or `max_per_node`; leave "
                           "them out, or ask for one node, or for one task to a node");
    return request->cpus || request->gpus || request->memory || request->resources ||
           fail(error,
                "Ray has no placement group for tasks that ask for nothing; give them `cpus`");
}

// A submit is put together as text: trees took a fifth of the generator's time.

// Starts a member of the object that is open.
static void put_key(byte_array *json, const char *key)
{
    bytes_put(json, array_last(json) == '{' ? "" : ",");
    json_append_string(json, key);
    bytes_put(json, ":");
}

static void put_plain(byte_array *json, const char *key, const char *value)
{
    put_key(json, key);
    bytes_put(json, value);
}

static void put_string(byte_array *json, const char *key, const char *text)
{
    put_key(json, key);
    json_append_string(json, text);
}

static void put_resources(byte_array *json, const struct resource *resources)
{
    for (; resources && resources->name; resources++)
        put_plain(json, resources->name, exact_amount(resources->amount).text);
}

// Under these keys, each unless the request has none or its key is NULL.
static void put_maps(byte_array *json, const char *resources_key, const char *labels_key,
                     const struct request *request)
{
    if (request->resources && resources_key) {
        put_plain(json, resources_key, "{");
        put_resources(json, request->resources);
        bytes_put(json, "}");
    }
    if (request->labels) {
        put_plain(json, labels_key, "{");
        for (const struct label *label = request->labels; label->name; label++)
            put_string(json, label->name, label->value);
        bytes_put(json, "}");
    }
}

static void put_amounts(byte_array *json, const char *const keys[3], const struct request *request)
{
    if (request->cpus)
        put_plain(json, keys[0], exact_amount(request->cpus).text);
    if (request->gpus)
        put_plain(json, keys[1], exact_amount(request->gpus).text);
    if (request->memory)
        put_plain(json, keys[2], exact_count(request->memory).text);
}

static void write_gang_driver(byte_array *command, const struct request *request)
{
    const char *strategy = strategy_of(request);
    byte_array group = {0};
    bytes_put(&group, "{");
    put_plain(&group, "tasks", exact_count(request->tasks).text);
    put_string(&group, "strategy", strategy ? strategy : "PACK");
    put_plain(&group, "bundles", "{");
    put_amounts(&group, (const char *[]){"CPU", "GPU", "memory"}, request);
    put_resources(&group, request->resources);
    bytes_put(&group, "}");
    put_maps(&group, NULL, "bundle_label_selector", request);
    // A shell reads it within single quotes, so those in users' names are written as JSON escapes.
    bytes_put(command, GANG_DRIVER " '");
    for (const char *next = group.items; *next; next++)
        bytes_put(command, *next == '\'' ? "\\u0027" : (char[]){*next, '\0'});
    bytes_put(command, "}' ");
    array_free(&group);
}

static void put_size(byte_array *json, const struct request *request)
{
    put_plain(json, "tasks", exact_count(request->tasks).text);
    put_plain(json, "cpus", exact_amount(request->cpus).text);
    put_plain(json, "gpus", exact_amount(request->gpus).text);
    if (request->memory)
        put_string(json, "memory", phrase_of("%lldB", (long long)request->memory).text);
    if (request->nodes)
        put_plain(json, "nodes", exact_count(request->nodes).text);
    if (request->max_per_node)
        put_plain(json, "max_per_node", exact_count(request->max_per_node).text);
    if (request_source(request)->shards)
        put_plain(json, "shards", exact_count(request_source(request)->shards).text);
    if (request_source(request)->mps)
        put_plain(json, "mps", exact_count(request_source(request)->mps).text);
}

static void put_bundles(byte_array *json, const struct request *request)
{
    put_string(json, "strategy", STRATEGY_NAMES[request->ext->strategy]);
    put_plain(json, "bundles", "[");
    for (const char *opening = "{"; request; request = request->ext->next_group) {
        for (int64_t bundle = 0; bundle < request->tasks; bundle++, opening = ",{") {
            bytes_put(json, opening);
            put_amounts(json, (const char *[]){"CPU", "GPU", "memory"}, request);
            put_resources(json, request->resources);
            bytes_put(json, "}");
        }
    }
    bytes_put(json, "]");
}

static void write_job_fields(byte_array *json, const struct order *order)
{
    const struct request *request = order->request;
    bytes_put(json, "{");
    put_plain(json, "runtime", exact_seconds(order->runtime).text);
    if (order->limit != NEVER)
        put_plain(json, "limit", exact_seconds(order->limit).text);
    const struct request_ext *ext = request_ext(request);
    if (ext->queue.priority)
        put_plain(json, "priority", phrase_of("%lld", (long long)ext->queue.priority).text);
    if (ext->queue.names[QUEUE_NAME_THROTTLE])
        put_string(json, "throttle", ext->queue.names[QUEUE_NAME_THROTTLE]);
    if (request_source(request)->sbatch)
        put_string(json, "sbatch", request_source(request)->sbatch);
    else if (request_source(request)->bundles)
        put_bundles(json, request);
    else
        put_size(json, request);
    if (request_source(request)->partition_name && !request_source(request)->sbatch)
        put_string(json, "partition", request_source(request)->partition_name);
    if (request_source(request)->constraint)
        put_string(json, "constraint", request_source(request)->constraint);
    if (request->gpu_memory)
        put_string(json, "gpu_memory", phrase_of("%lldB", (long long)request->gpu_memory).text);
    if (request->gpu_model && !request_source(request)->sbatch)
        put_string(json, "gpu_model", request->gpu_model);
    if (order->user)
        put_string(json, "user", order->user);
    put_maps(json, request_source(request)->bundles ? NULL : "resources", "labels", request);
    bytes_put(json, "}");
}

static void write_submit(const struct target *target, const struct order *order, byte_array *body)
{
    const struct request *request = order->request;
    byte_array text = {0};
    array_reserve(&text, 256);
    if (hides_start(target, request))
        write_gang_driver(&text, request);
    else
        bytes_put(&text, "sleep ");
    bytes_put(&text, exact_seconds(order->runtime).text);
    bytes_put(body, "{");
    put_string(body, "entrypoint", text.items);
    put_string(body, "submission_id", order->mark);
    put_plain(body, "metadata", "{");
    put_string(body, MARK_KEY, order->mark);
    text.count = 0;
    write_job_fields(&text, order);
    put_string(body, "headroom.job", text.items);
    bytes_put(body, "}");
    array_free(&text);
    if (request->tasks == 1) {
        put_amounts(
            body,
            (const char *[]){"entrypoint_num_cpus", "entrypoint_num_gpus", "entrypoint_memory"},
            request);
        put_maps(body, "entrypoint_resources", "entrypoint_label_selector", request);
    }
    const char *key;
    const json_t *value;
    json_object_foreach (target->fields, key, value) {
        put_key(body, key);
        json_append_tree(body, value);
    }
    bytes_put(body, "}");
}

// Ray wraps the client's own mistakes in a 500 too.
static void explain_500(struct span body, struct ruling *ruling)
{
    static const struct {
        const char *sign, *cause;
        enum blame blame;
    } SIGNS[] = {{"already exists", "the id is taken", BLAME_REQUEST},
                 {"status code 400", "the request was refused", BLAME_REQUEST},
                 {"No available agent", "its job agent did not answer", BLAME_HEAD}};
    for (size_t index = 0; index < LENGTH(SIGNS); index++) {
        if (strstr(body.start, SIGNS[index].sign)) {
            ruling->cause = phrase_of("HTTP 500: %s", SIGNS[index].cause);
            ruling->blame = SIGNS[index].blame;
            return;
        }
    }
}

static void rule(enum call_kind kind, int status, struct span body, struct ruling *ruling)
{
    static const char *const PROMISED[CALL_KINDS] = {[CALL_SUBMIT] = "submission_id",
                                                     [CALL_STATUS] = "status",
                                                     [CALL_STOP] = "stopped",
                                                     [CALL_LOGS] = "logs",
                                                     [CALL_DELETE] = "deleted"};
    if (status == 404 && RAY_API.routes[kind].after)
        ruling->result = RESULT_NO_SUCH_JOB;
    if (status == 500)
        explain_500(body, ruling);
    if (ruling->result != RESULT_FINE || !PROMISED[kind])
        return;
    struct span value = skim_member(body, PROMISED[kind]);
    ruling->value = kind == CALL_STATUS ? body : value;
    if (!value.start || skim_is(value, "null") || (kind == CALL_DELETE && !skim_is(value, "true")))
        ruling_unreadable(ruling, body);
}

static int64_t time_of(struct span milliseconds)
{
    int64_t number = skim_number(milliseconds, 0);
    return number > 0 ? number * 1000 : NEVER;
}

static bool mentions(struct span message, const char *words)
{
    return message.start &&
           memmem(message.start, (size_t)(message.end - message.start), words, strlen(words));
}

// `headroom serve` says what each job waits for.
static enum obstacle obstacle_on_headroom(struct span message)
{
    if (mentions(message, "next pass"))
        return OBSTACLE_UNTOLD;
    return mentions(message, "quota") ? OBSTACLE_LIMIT : OBSTACLE_ROOM;
}

static bool read_record(struct span record, struct sighting *sighting)
{
    enum {
        ID,
        STATUS,
        METADATA,
        SUBMITTED,
        ENDED,
        CAUSE,
        MESSAGE,
        AGENT,
        STARTED,
        OWN_STATE,
        KEY_COUNT
    };
    static const char *const KEYS[KEY_COUNT] = {
        "submission_id",  "status",     "metadata", "start_time",
        "end_time",       "error_type", "message",  "driver_agent_http_address",
        "run_start_time", "state"};
    static const char *const STATUSES[JOB_STATES] = {[JOB_PENDING] = "\"PENDING\"",
                                                     [JOB_RUNNING] = "\"RUNNING\"",
                                                     [JOB_COMPLETED] = "\"SUCCEEDED\"",
                                                     [JOB_FAILED] = "\"FAILED\"",
                                                     [JOB_CANCELLED] = "\"STOPPED\""};
    struct span values[KEY_COUNT];
    skim_members(record, NAMES(KEYS), values);
    enum job_state state = 0;
    while (state < JOB_STATES && !(STATUSES[state] && skim_is(values[STATUS], STATUSES[state])))
        state++;
    state = state == JOB_STATES ? JOB_PENDING : state; // a word that a later Ray may have
    // `headroom serve` tells these apart.
    if (state == JOB_FAILED && skim_is(values[OWN_STATE], "\"timeout\""))
        state = JOB_TIMEOUT;
    if (state == JOB_FAILED && skim_is(values[OWN_STATE], "\"rejected\""))
        state = JOB_REJECTED;
    struct span mark = skim_member(values[METADATA], MARK_KEY);
    *sighting = (struct sighting){
        .id = values[ID],
        .mark = mark.start ? mark : values[ID],
        .state = state,
        .submitted = time_of(values[SUBMITTED]),
        .started = time_of(values[STARTED]),
        .ended = time_of(values[ENDED]),
        .cause = values[CAUSE],
        .message = values[MESSAGE],
        .afterglow = values[AGENT].start && !skim_is(values[AGENT], "null") ? AFTERGLOW : 0};
    if (state == JOB_PENDING && values[OWN_STATE].start)
        sighting->obstacle = obstacle_on_headroom(values[MESSAGE]);
    return values[STATUS].start;
}

const struct api RAY_API = {
    .name = "ray",
    .token_variable = "HEADROOM_TOKEN",
    .routes = {[CALL_SUBMIT] = {"POST", "/api/jobs/", NULL},
               [CALL_STATUS] = {"GET", "/api/jobs/", ""},
               [CALL_LIST] = {"GET", "/api/jobs/", NULL},
               [CALL_STOP] = {"POST", "/api/jobs/", "/stop"},
               [CALL_LOGS] = {"GET", "/api/jobs/", "/logs"},
               [CALL_DELETE] = {"DELETE", "/api/jobs/", ""}},
    .tick = SECOND / 1000,
    .ids_are_marks = true,
    .prepare = prepare,
    .greet = greet,
    .vet = vet,
    .write_submit = write_submit,
    .rule = rule,
    .read_record = read_record,
    .hides_start = hides_start,
};
