// slurmrestd, from API v0.0.38 on.
#include "loadgen/targets/target.h"

#include <string.h>

#include "base/io/json.h"
#include "base/util/numbers.h"
#include "base/util/units.h"
#include "loadgen/targets/slurm_fields.h"
#include "workloads/model/request_source.h"
#include "workloads/sbatch/sbatch.h"

// As in v0.0.38.
enum {
    OLDEST = 38,
    WRAPPED_NUMBERS = 39,
    SLASHED_GRES = 40,
    SCRIPT_IN_JOB = 41,
    NEWEST_KNOWN = 44,
    NEWEST_TRIED = 50
};

// Slurm's error numbers. Those from 2000 to 2999 are slurmctld's reasons to refuse a request, and
// those from 9200 to 9299 slurmrestd's for a value that it cannot read.
enum {
    QUEUE_FULL = 11,
    NOT_AUTHENTIC = 1007,
    DENIED = 2002,
    NO_SUCH_USER = 2010,
    NO_SUCH_JOB = 2017,
    ALREADY_DONE = 2021,
    UNKNOWN_IDENTITY = 6010
};

// It is above the highest MaxJobId.
#define UNUSED_JOB_ID "67108000"

#define TOKEN_ADVICE "`export $(scontrol token lifespan=7200)` sets SLURM_JWT"

static int64_t code_of(struct span flaw)
{
    int64_t number = skim_number(skim_member(flaw, "error_number"), 0);
    return skim_number(skim_member(flaw, "error_code"), number);
}

static bool is_about_access(int64_t code)
{
    return code == NOT_AUTHENTIC || code == DENIED || code == NO_SUCH_USER ||
           code == UNKNOWN_IDENTITY;
}

static bool is_about_request(int64_t code)
{
    return (code >= 2000 && code < 3000) || (code >= 9200 && code < 9300);
}

static void use_version(struct target *target, int version)
{
    target->prefix = phrase_of("/slurm/v0.0.%d", version);
}

static int version_of(const struct target *target)
{
    return target->version ? target->version : NEWEST_KNOWN;
}

static bool prepare(struct target *target, struct error *error)
{
    static const char *const OWN[] = {"name", "script", "array"};
    if (target->version && target->version < OLDEST)
        return fail(error, "--api-version: the oldest that `stress` speaks is v0.0.%d", OLDEST);
    if (target->user)
        array_push(&target->access.headers,
                   arena_format(&target->arena, "X-SLURM-USER-NAME: %s", target->user));
    if (target->token)
        array_push(&target->access.headers,
                   arena_format(&target->arena, "X-SLURM-USER-TOKEN: %s", target->token));
    // It serves 124 connections, and ignores more for as long as those stay open.
    target->access.kept_connections = 100;
    target->tells_obstacles = true;
    // The usual batch_sched_delay, and then the next whole second.
    target->pass_interval = 4 * SECOND;
    use_version(target, version_of(target));
    return target_check_fields(target, NAMES(OWN), error);
}

// The oldest version if it is offered, else the newest that is known, else any later one.
static int find_version(struct target *target, struct client *client, byte_array *body,
                        struct error *error)
{
    int asked = target->version;
    int status = 404;
    for (int turn = OLDEST; status == 404 && turn <= (asked ? OLDEST : NEWEST_TRIED); turn++) {
        bool is_known = turn > OLDEST && turn <= NEWEST_KNOWN;
        target->version = asked ? asked : is_known ? NEWEST_KNOWN + OLDEST + 1 - turn : turn;
        use_version(target, target->version);
        status = target_fetch(target, client, phrase_of("%.20s/ping", target->prefix.text).text,
                              body, error);
    }
    return status;
}

// There may be several controllers. Each version has its own word for one that is up.
static bool is_any_controller_up(const json_t *answer)
{
    size_t index;
    const json_t *ping;
    json_array_foreach (json_object_get(answer, "pings"), index, ping)
        if (json_is_true(json_object_get(ping, "responding")) ||
            strcmp(json_text(ping, "pinged"), "UP") == 0 ||
            strcmp(json_text(ping, "ping"), "UP") == 0)
            return true;
    return false;
}

// From v0.0.40 on, a ping says "DOWN" for a bad token too. A call about a job tells the two apart.
static void explain_down(struct target *target, struct client *client, struct error *error)
{
    byte_array path = {0};
    byte_array body = {0};
    target_fetch(target, client, target_path(target, CALL_STATUS, UNUSED_JOB_ID, &path), &body,
                 error);
    struct span flaw =
        skim_first(skim_member((struct span){body.items, body.items + body.count}, "errors"));
    if (is_about_access(code_of(flaw)))
        error_write(error, true, "%s: the token is wrong or has expired (\"%s\"). " TOKEN_ADVICE,
                    target->access.url, target_quote(target, skim_member(flaw, "error")).text);
    else
        error_write(
            error, true,
            "%s finds no slurmctld up. If `scontrol ping` does, the token is wrong: " TOKEN_ADVICE,
            target->access.url);
    array_free(&body);
    array_free(&path);
}

static bool judge_ping(struct target *target, struct client *client, int status, struct span answer,
                       struct error *error)
{
    json_t *tree = json_loadb(answer.start, (size_t)(answer.end - answer.start), 0, NULL);
    bool has_pings = json_object_get(tree, "pings");
    bool is_up = is_any_controller_up(tree);
    json_decref(tree);
    struct span flaw = skim_first(skim_member(answer, "errors"));
    struct quote quote = target_quote(target, skim_member(flaw, "error"));
    if (status == 200 && is_up)
        return true;
    if (status == 200 && has_pings)
        explain_down(target, client, error);
    else if (status == 500 && is_up)
        error_write(
            error, true,
            "%s reaches slurmctld, but API v0.0.%d fails (\"%s\"); see slurmrestd's log, or "
            "try another --api-version",
            target->access.url, target->version, quote.text);
    else if (status == 500)
        error_write(
            error, true,
            "%s cannot ask slurmctld (\"%s\"): the token is wrong or has expired, or slurmctld is "
            "down. " TOKEN_ADVICE,
            target->access.url, quote.text);
    else
        error_write(error, true,
                    "%s does not answer as slurmrestd with API v0.0.%d or later: HTTP %d (\"%s\")",
                    target->access.url, OLDEST, status, target_quote(target, answer).text);
    return false;
}

static bool greet(struct target *target, struct client *client, struct error *error)
{
    byte_array body = {0};
    int status = find_version(target, client, &body, error);
    struct span answer = {body.items, body.items + body.count};
    struct span meta = skim_member(answer, "meta");
    struct span release = skim_member(
        skim_member(meta, skim_member(meta, "slurm").start ? "slurm" : "Slurm"), "release");
    target->name =
        phrase_of("Slurm %.30s, API v0.0.%d", target_quote(target, release).text, target->version);
    if (!status && !target->user && strstr(error->text, "HTTP 401"))
        error_append(error, ", and slurmrestd wants --user too");
    bool is_up = status && judge_ping(target, client, status, answer, error);
    array_free(&body);
    return is_up;
}

static int64_t rounded_up(int64_t amount, int64_t unit)
{
    return (amount + unit - 1) / unit;
}

// Slurm fills every node up to `tasks_per_node`, and adds tasks to do so.
static bool can_cap_nodes(const struct request *request)
{
    return request->max_per_node && request->tasks % request->max_per_node == 0 &&
           (!request->nodes || request->nodes * request->max_per_node == request->tasks);
}

static bool vet(const struct target *target, const struct order *order, struct warnings *warnings,
                struct error *error)
{
    const struct request *request = order->request;
    if (!request_is_plain(request))
        return fail(error,
                    "only a job's tasks and their sizes are sent, which cannot say all that its "
                    "`sbatch` or `bundles` does; give plain job fields, and the rest with --field");
    if (request_ext(request)->queue.priority ||
        request_ext(request)->queue.names[QUEUE_NAME_THROTTLE])
        warn(warnings, "Slurm is not told a job's priority or throttle; a --field such as "
                       "nice=100 applies to every job");
    if (target->version > NEWEST_KNOWN)
        warn(warnings, "API v0.0.%d is spoken as v0.0.%d is, the newest that `stress` knows",
             target->version, NEWEST_KNOWN);
    if (request->gpus % WHOLE != 0 || request->cpus % WHOLE != 0 || request->cpus == 0)
        warn(warnings, "Slurm is asked for whole CPUs and GPUs, and a CPU at least, so smaller "
                       "amounts are rounded up");
    if (request->gpu_model && strchr(request->gpu_model, '|'))
        warn(warnings, "Slurm takes one `gpu_model`, so a job that allows several asks for any");
    if (request->resources || request->labels)
        warn(warnings, "Slurm is not told `resources` or `labels`; a --field such as "
                       "constraints=east applies to every job");
    if (request->max_per_node && request->max_per_node < request->tasks && !can_cap_nodes(request))
        warn(warnings, "Slurm is not told a `max_per_node` that would leave a node partly filled, "
                       "as it would add tasks");
    if (order->limit != NEVER && order->runtime > order->limit)
        warn(warnings, "Slurm's limits are whole minutes, so a job may sleep past its `limit`");
    return true;
}

static void put_optional(json_t *job, const char *key, int64_t number, int version)
{
    json_put(job, key,
             version >= WRAPPED_NUMBERS
                 ? json_pack("{sb sb sI}", "set", 1, "infinite", 0, "number", (json_int_t)number)
                 : json_integer(number));
}

static void put_gpus(json_t *job, const struct request *request, int version)
{
    const char *model =
        request->gpu_model && !strchr(request->gpu_model, '|') ? request->gpu_model : "";
    const char *lead = version == OLDEST ? "" : version < SLASHED_GRES ? "gres:gpu:" : "gres/gpu:";
    json_put(job, version == OLDEST ? "gpus_per_task" : "tres_per_task",
             json_sprintf("%s%s%s%lld", lead, model, *model ? ":" : "",
                          (long long)rounded_up(request->gpus, WHOLE)));
}

// A job that is meant for one partition must not land in the default one.
static void put_place(json_t *job, const struct request *request)
{
    if (request_source(request)->partition_name && *request_source(request)->partition_name)
        json_put(job, "partition", json_of_words(request_source(request)->partition_name));
    if (request_source(request)->constraint)
        json_put(job, "constraints", json_of_words(request_source(request)->constraint));
    if (!request_source(request)->sbatch)
        return;
    struct arena arena = {0};
    struct sbatch options;
    sbatch_read(&options, request_source(request)->sbatch, &arena, NULL);
    if (options.partitions)
        json_put(job, "partition", json_of_words(options.partitions));
    if (options.constraint)
        json_put(job, "constraints", json_of_words(options.constraint));
    sbatch_free(&options);
    arena_free(&arena);
}

static void write_submit(const struct target *target, const struct order *order, byte_array *text)
{
    const struct request *request = order->request;
    int version = version_of(target);
    int64_t cpus = max_i64(rounded_up(request->cpus, WHOLE), 1);
    json_t *job = json_pack("{ss ss ss so sI sI}", "name", order->mark, "current_working_directory",
                            "/tmp", "standard_output", "/dev/null", "environment",
                            version == OLDEST ? json_pack("{ss}", "PATH", "/usr/bin:/bin")
                                              : json_pack("[s]", "PATH=/usr/bin:/bin"),
                            "tasks", (json_int_t)request->tasks, "cpus_per_task", (json_int_t)cpus);
    if (request->gpus)
        put_gpus(job, request, version);
    if (request->memory)
        put_optional(job, "memory_per_cpu", rounded_up(request->memory, MIB * cpus), version);
    if (order->limit != NEVER)
        put_optional(job, "time_limit", rounded_up(order->limit, MINUTE), version);
    if (request->nodes) // as text, for v0.0.38 takes a pair of numbers and ignores it
        json_put(job, "nodes", json_string(exact_count(request->nodes).text));
    if (request->max_per_node < request->tasks && can_cap_nodes(request))
        json_put_number(job, "tasks_per_node", (double)request->max_per_node);
    put_place(job, request);
    json_object_update(job, target->fields);
    json_t *body = json_pack("{so}", "job", job);
    json_put(version >= SCRIPT_IN_JOB ? job : body, "script",
             json_sprintf("#!/bin/sh\nsleep %s\n", exact_seconds(order->runtime).text));
    json_append_tree(text, body);
    json_decref(body);
}

// Most of Slurm's refusals come as a 500, and only their code tells them from overload.
static void explain_code(int64_t code, int status, struct ruling *ruling)
{
    ruling->result = code == NO_SUCH_JOB ? RESULT_NO_SUCH_JOB : RESULT_ERROR;
    if (is_about_access(code))
        ruling->blame = BLAME_ACCESS;
    else if (is_about_request(code))
        ruling->blame = BLAME_REQUEST;
    if (code == QUEUE_FULL)
        ruling->cause = phrase_of("HTTP %d: the queue is full (MaxJobCount)", status);
    else if (code > 0)
        ruling->cause = phrase_of("HTTP %d: Slurm's error %lld", status, (long long)code);
    else if (status == 200)
        ruling->cause = phrase_of("HTTP 200, with an error inside");
}

// From v0.0.42 on, a cancel that fails has no `errors`, but a `status` for each job.
static void rule_on_cancel(struct span statuses, int status, struct ruling *ruling)
{
    struct span failure = skim_member(skim_first(statuses), "error");
    int64_t code = skim_number(skim_member(failure, "code"), 0);
    if (code == 0 || code == ALREADY_DONE)
        return;
    explain_code(code, status, ruling);
    ruling->sample = skim_member(failure, "message");
}

static void rule(enum call_kind kind, int status, struct span body, struct ruling *ruling)
{
    enum { ERRORS, JOB_ID, JOBS, STATUSES, KEY_COUNT };
    static const char *const KEYS[KEY_COUNT] = {"errors", "job_id", "jobs", "status"};
    struct span values[KEY_COUNT];
    skim_members(body, NAMES(KEYS), values);
    struct span flaw = skim_first(values[ERRORS]);
    int64_t code = code_of(flaw);
    // A job that is held, or must wait for its partition, comes with both an id and an error.
    if (kind == CALL_SUBMIT ? skim_number(values[JOB_ID], 0) > 0 : code == ALREADY_DONE) {
        *ruling = (struct ruling){.result = RESULT_FINE, .value = values[JOB_ID]};
    } else if (flaw.start) {
        explain_code(code, status, ruling);
        ruling->sample = skim_member(flaw, "error");
        ruling->detail = skim_member(flaw, "description");
    } else if (ruling->result != RESULT_FINE) {
        return;
    } else if (kind == CALL_SUBMIT || !values[ERRORS].start) {
        ruling_unreadable(ruling, body);
    } else if (kind == CALL_STOP) {
        rule_on_cancel(values[STATUSES], status, ruling);
    } else if (kind == CALL_STATUS) {
        ruling->value = skim_first(values[JOBS]);
        if (!ruling->value.start)
            ruling->result = RESULT_NO_SUCH_JOB;
    }
}

static int64_t time_of(struct span value)
{
    int64_t seconds = skim_number(value, skim_number(skim_member(value, "number"), 0));
    return seconds > 0 && seconds < UINT32_MAX ? seconds * SECOND : NEVER;
}

static enum job_state state_of(struct span word)
{
    static const struct {
        const char *word;
        enum job_state state;
    } STATES[] = {{"\"RUNNING\"", JOB_RUNNING},     {"\"COMPLETED\"", JOB_COMPLETED},
                  {"\"CANCELLED\"", JOB_CANCELLED}, {"\"COMPLETING\"", JOB_RUNNING},
                  {"\"CONFIGURING\"", JOB_RUNNING}, {"\"SUSPENDED\"", JOB_RUNNING},
                  {"\"STAGE_OUT\"", JOB_RUNNING},   {"\"TIMEOUT\"", JOB_TIMEOUT},
                  {"\"FAILED\"", JOB_FAILED},       {"\"NODE_FAIL\"", JOB_FAILED},
                  {"\"BOOT_FAIL\"", JOB_FAILED},    {"\"OUT_OF_MEMORY\"", JOB_FAILED},
                  {"\"DEADLINE\"", JOB_FAILED},     {"\"PREEMPTED\"", JOB_FAILED}};
    for (size_t index = 0; index < LENGTH(STATES); index++)
        if (skim_is(word, STATES[index].word))
            return STATES[index].state;
    return JOB_PENDING; // in one of its many ways
}

// Of Slurm's two hundred reasons, nearly all are limits.
static enum obstacle obstacle_of(struct span reason)
{
    static const struct {
        const char *beginning;
        enum obstacle obstacle;
    } REASONS[] = {{"\"None", OBSTACLE_UNTOLD},       {"\"WaitingForScheduling", OBSTACLE_UNTOLD},
                   {"\"SchedDefer", OBSTACLE_UNTOLD}, {"\"Prolog", OBSTACLE_UNTOLD},
                   {"\"Cleaning", OBSTACLE_UNTOLD},   {"\"Resources", OBSTACLE_ROOM},
                   {"\"Priority", OBSTACLE_ROOM},     {"\"ReqNodeNotAvail", OBSTACLE_ROOM},
                   {"\"Node", OBSTACLE_ROOM}};
    size_t length = (size_t)(reason.end - reason.start);
    if (length <= strlen("\"\"") || *reason.start != '"')
        return OBSTACLE_UNTOLD;
    for (size_t index = 0; index < LENGTH(REASONS); index++) {
        const char *beginning = REASONS[index].beginning;
        if (length >= strlen(beginning) && memcmp(reason.start, beginning, strlen(beginning)) == 0)
            return REASONS[index].obstacle;
    }
    return OBSTACLE_LIMIT;
}

static bool read_record(struct span record, struct sighting *sighting)
{
    enum { ID, NAME, STATE, REASON, NODES, SUBMITTED, STARTED, ENDED, KEY_COUNT };
    static const char *const KEYS[KEY_COUNT] = {"job_id",       "name",    "job_state",
                                                "state_reason", "nodes",   "submit_time",
                                                "start_time",   "end_time"};
    struct span values[KEY_COUNT];
    skim_members(record, NAMES(KEYS), values);
    struct span word = skim_first(values[STATE]);
    enum job_state state = state_of(word);
    // A waiting job's start is a forecast, and a running one's end is its limit.
    bool has_nodes = !skim_is(values[NODES], "\"\"") && !skim_is(values[NODES], "null");
    bool has_run = state != JOB_PENDING && has_nodes;
    *sighting = (struct sighting){
        .id = values[ID],
        .mark = values[NAME],
        .state = state,
        .submitted = time_of(values[SUBMITTED]),
        .started = has_run ? time_of(values[STARTED]) : NEVER,
        .ended = job_state_is_final(state) ? time_of(values[ENDED]) : NEVER,
        .cause = word,
        .message = skim_is(values[REASON], "\"None\"") ? (struct span){0} : values[REASON]};
    if (state == JOB_PENDING)
        sighting->obstacle = obstacle_of(values[REASON]);
    return word.start;
}

const struct api SLURM_API = {
    .name = "slurm",
    .token_variable = "SLURM_JWT",
    .routes = {[CALL_SUBMIT] = {"POST", "/job/submit", NULL},
               [CALL_STATUS] = {"GET", "/job/", ""},
               [CALL_LIST] = {"GET", "/jobs", NULL},
               [CALL_STOP] = {"DELETE", "/job/", ""}},
    .list_key = "\"jobs\"",
    .tick = SECOND,
    .forgets_finished = true,
    .prepare = prepare,
    .greet = greet,
    .vet = vet,
    .write_submit = write_submit,
    .rule = rule,
    .check_submit = slurm_check_fields,
    .read_record = read_record,
};
