// Ray's Jobs API, as Ray and `headroom serve` speak it.
#include "loadgen/target.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "files/json.h"

#define MARK_KEY "headroom.mark"

// The API reserves resources for one process only, so a gang is a driver that holds a placement
// group. Its arguments are the group, as JSON, and the seconds to hold it for.
#define GANG_DRIVER                                                                                \
    "python -c 'import json,ray,sys,time; g=json.loads(sys.argv[1]); ray.init(); "                 \
    "n=g.pop(\"tasks\"); p=ray.util.placement_group(**{k: v if k == \"strategy\" else [v] * n "    \
    "for k, v in g.items()}); ray.get(p.ready()); time.sleep(float(sys.argv[2]))'"

static bool prepare(struct target *target, struct error *error)
{
    static const char *const OWN[] = {"entrypoint", "submission_id", "job_id", "metadata"};
    if (target->user || target->version)
        return fail(error, "--user and --api-version are for --api slurm");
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
    if (request->gpu_model)
        warn(warnings, "Ray is not told `gpu_model`, as its names for models are its own; ask for "
                       "one with a label, as in labels: {ray.io/accelerator-type: A100}");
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

static json_t *amounts_of(const struct resource *resources)
{
    json_t *amounts = json_object();
    for (; resources && resources->name; resources++)
        json_put_number(amounts, resources->name, in_wholes(resources->amount));
    return amounts;
}

static json_t *labels_of(const struct label *labels)
{
    json_t *wanted = json_object();
    for (; labels->name; labels++)
        json_put(wanted, labels->name, json_string(labels->value));
    return wanted;
}

static void put_amounts(json_t *object, const char *const keys[3], const struct request *request)
{
    const double amounts[] = {in_wholes(request->cpus), in_wholes(request->gpus),
                              (double)request->memory};
    for (size_t index = 0; index < LENGTH(amounts); index++)
        if (amounts[index] > 0)
            json_put_number(object, keys[index], amounts[index]);
}

static json_t *gang_entrypoint(const struct order *order)
{
    const struct request *request = order->request;
    const char *strategy = strategy_of(request);
    json_t *group = json_pack("{sI ss}", "tasks", (json_int_t)request->tasks, "strategy",
                              strategy ? strategy : "PACK");
    put_amounts(json_put(group, "bundles", amounts_of(request->resources)),
                (const char *[]){"CPU", "GPU", "memory"}, request);
    if (request->labels)
        json_put(group, "bundle_label_selector", labels_of(request->labels));
    char *text = memory_checked(json_dumps(group, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    // A shell reads it within single quotes, so those in users' names are written as JSON escapes.
    byte_array quoted = {0};
    for (const char *next = text; *next; next++)
        bytes_append(&quoted, *next == '\'' ? "\\u0027" : next,
                     *next == '\'' ? strlen("\\u0027") : 1);
    json_t *entrypoint =
        json_sprintf(GANG_DRIVER " '%s' %s", quoted.items, exact_seconds(order->runtime).text);
    array_free(&quoted);
    free(text);
    json_decref(group);
    return entrypoint;
}

static json_t *job_fields(const struct order *order)
{
    const struct request *request = order->request;
    json_t *fields = json_pack("{ss* ss*}", "user", order->user, "gpu_model", request->gpu_model);
    json_put_number(fields, "runtime", in_seconds(order->runtime));
    if (order->limit != NEVER)
        json_put_number(fields, "limit", in_seconds(order->limit));
    json_put_number(fields, "tasks", (double)request->tasks);
    json_put_number(fields, "cpus", in_wholes(request->cpus));
    json_put_number(fields, "gpus", in_wholes(request->gpus));
    if (request->memory)
        json_put(fields, "memory", json_sprintf("%lldB", (long long)request->memory));
    if (request->nodes)
        json_put_number(fields, "nodes", (double)request->nodes);
    if (request->max_per_node)
        json_put_number(fields, "max_per_node", (double)request->max_per_node);
    if (request->resources)
        json_put(fields, "resources", amounts_of(request->resources));
    if (request->labels)
        json_put(fields, "labels", labels_of(request->labels));
    char *text = memory_checked(json_dumps(fields, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    json_t *string = json_string_nocheck(text);
    free(text);
    json_decref(fields);
    return string;
}

static json_t *submission(const struct target *target, const struct order *order)
{
    static const char *const KEYS[] = {"entrypoint_num_cpus", "entrypoint_num_gpus",
                                       "entrypoint_memory"};
    const struct request *request = order->request;
    json_t *body = json_pack("{so ss s{ss so}}", "entrypoint",
                             hides_start(target, request)
                                 ? gang_entrypoint(order)
                                 : json_sprintf("sleep %s", exact_seconds(order->runtime).text),
                             "submission_id", order->mark, "metadata", MARK_KEY, order->mark,
                             "headroom.job", job_fields(order));
    if (request->tasks == 1) {
        put_amounts(body, KEYS, request);
        if (request->resources)
            json_put(body, "entrypoint_resources", amounts_of(request->resources));
        if (request->labels)
            json_put(body, "entrypoint_label_selector", labels_of(request->labels));
    }
    json_object_update(body, target->fields);
    return body;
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

static bool read_record(struct span record, struct sighting *sighting)
{
    enum { ID, STATUS, METADATA, SUBMITTED, ENDED, CAUSE, MESSAGE, STARTED, OWN_STATE, KEY_COUNT };
    static const char *const KEYS[KEY_COUNT] = {"submission_id", "status",         "metadata",
                                                "start_time",    "end_time",       "error_type",
                                                "message",       "run_start_time", "state"};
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
    // `headroom serve` tells these apart.
    if (state == JOB_FAILED && skim_is(values[OWN_STATE], "\"timeout\""))
        state = JOB_TIMEOUT;
    if (state == JOB_FAILED && skim_is(values[OWN_STATE], "\"rejected\""))
        state = JOB_REJECTED;
    struct span mark = skim_member(values[METADATA], MARK_KEY);
    *sighting = (struct sighting){.id = values[ID],
                                  .mark = mark.start ? mark : values[ID],
                                  .state = state,
                                  .submitted = time_of(values[SUBMITTED]),
                                  .started = time_of(values[STARTED]),
                                  .ended = time_of(values[ENDED]),
                                  .cause = values[CAUSE],
                                  .message = values[MESSAGE]};
    return state < JOB_STATES;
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
    .submission = submission,
    .rule = rule,
    .read_record = read_record,
    .hides_start = hides_start,
};
