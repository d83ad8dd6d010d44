// slurmrestd. Version 0.0.38 is tested against the real thing; later ones follow their documents.
#include "loadgen/target.h"

#include <string.h>

#include "base/numbers.h"
#include "base/units.h"
#include "files/json.h"

// As in v0.0.38.
enum {
    TESTED = 38,
    WRAPPED_NUMBERS = 39,
    SLASHED_GRES = 40,
    SCRIPT_IN_JOB = 41,
    NEWEST_READ = 44,
    NEWEST_TRIED = 50
};

// Slurm's error numbers. Those from 2000 to 2999 are slurmctld's reasons to refuse a request.
enum {
    QUEUE_FULL = 11,
    NOT_AUTHENTIC = 1007,
    DENIED = 2002,
    NO_SUCH_USER = 2010,
    NO_SUCH_JOB = 2017,
    ALREADY_DONE = 2021
};

static void use_version(struct target *target, int version)
{
    target->prefix = phrase_of("/slurm/v0.0.%d", version);
}

static int version_of(const struct target *target)
{
    return target->version ? target->version : TESTED;
}

static bool prepare(struct target *target, struct error *error)
{
    static const char *const OWN[] = {"name", "script", "array"};
    if (target->version && target->version < TESTED)
        return fail(error, "--api-version: the oldest that `stress` speaks is v0.0.%d", TESTED);
    if (target->user)
        array_push(&target->access.headers,
                   arena_format(&target->arena, "X-SLURM-USER-NAME: %s", target->user));
    if (target->token)
        array_push(&target->access.headers,
                   arena_format(&target->arena, "X-SLURM-USER-TOKEN: %s", target->token));
    // It serves 124 connections, and ignores more for as long as those stay open.
    target->access.kept_connections = 100;
    target->tells_obstacles = true;
    use_version(target, version_of(target));
    return target_check_fields(target, NAMES(OWN), error);
}

// The tested version if it is offered, else the newest that was read about, else any later one.
static int find_version(struct target *target, struct client *client, byte_array *body,
                        struct error *error)
{
    int asked = target->version;
    int status = 404;
    for (int turn = TESTED; status == 404 && turn <= (asked ? TESTED : NEWEST_TRIED); turn++) {
        bool is_read = turn > TESTED && turn <= NEWEST_READ;
        target->version = asked ? asked : is_read ? NEWEST_READ + TESTED + 1 - turn : turn;
        use_version(target, target->version);
        status = target_fetch(target, client, phrase_of("%.20s/ping", target->prefix.text).text,
                              body, error);
    }
    return status;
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
    bool is_up = status == 200 && skim_member(answer, "pings").start;
    if (status == 500)
        error_write(error, true,
                    "%s cannot ask slurmctld: the token is wrong or has expired, or slurmctld is "
                    "down. `export $(scontrol token)` sets SLURM_JWT",
                    target->access.url);
    else if (status && !is_up)
        error_write(error, true,
                    "%s does not answer as slurmrestd with API v0.0.%d or later: HTTP %d (\"%s\")",
                    target->access.url, TESTED, status, target_quote(target, answer).text);
    else if (!status && !target->user && strstr(error->text, "HTTP 401"))
        error_append(error, ", and slurmrestd wants --user too");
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
    if (request_terms(request)->pools || request_terms(request)->priority)
        warn(warnings, "Slurm is not told a job's partition, constraint or priority; a --field "
                       "such as partition=debug applies to every job");
    if (target->version > TESTED)
        warn(warnings,
             "what is sent to API v0.0.%d rests on its documents alone; only v0.0.%d was "
             "tested against Slurm",
             target->version, TESTED);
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
    const char *lead = version == TESTED ? "" : version < SLASHED_GRES ? "gres:gpu:" : "gres/gpu:";
    json_put(job, version == TESTED ? "gpus_per_task" : "tres_per_task",
             json_sprintf("%s%s%s%lld", lead, model, *model ? ":" : "",
                          (long long)rounded_up(request->gpus, WHOLE)));
}

static void write_submit(const struct target *target, const struct order *order, byte_array *text)
{
    const struct request *request = order->request;
    int version = version_of(target);
    int64_t cpus = most(rounded_up(request->cpus, WHOLE), 1);
    json_t *job = json_pack("{ss ss ss so sI sI}", "name", order->mark, "current_working_directory",
                            "/tmp", "standard_output", "/dev/null", "environment",
                            version == TESTED ? json_pack("{ss}", "PATH", "/usr/bin:/bin")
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
    json_object_update(job, target->fields);
    json_t *body = json_pack("{so}", "job", job);
    json_put(version >= SCRIPT_IN_JOB ? job : body, "script",
             json_sprintf("#!/bin/sh\nsleep %s\n", exact_seconds(order->runtime).text));
    json_append_tree(text, body);
    json_decref(body);
}

// Most of Slurm's refusals come as a 500, and only their code tells them from overload.
static void explain_error(struct span flaw, int64_t code, int status, struct ruling *ruling)
{
    bool is_access = code == NOT_AUTHENTIC || code == DENIED || code == NO_SUCH_USER;
    ruling->result = code == NO_SUCH_JOB ? RESULT_NO_SUCH_JOB : RESULT_ERROR;
    ruling->sample = skim_member(flaw, "error");
    if (code > 0) {
        ruling->blame = is_access                     ? BLAME_ACCESS
                        : code >= 2000 && code < 3000 ? BLAME_REQUEST
                                                      : ruling->blame;
        ruling->cause = code == QUEUE_FULL
                            ? phrase_of("HTTP %d: the queue is full (MaxJobCount)", status)
                            : phrase_of("HTTP %d: Slurm's error %lld", status, (long long)code);
    } else if (status == 200) {
        ruling->cause = phrase_of("HTTP 200, with an error inside");
    }
}

static void rule(enum call_kind kind, int status, struct span body, struct ruling *ruling)
{
    enum { ERRORS, JOB_ID, JOBS, KEY_COUNT };
    static const char *const KEYS[KEY_COUNT] = {"errors", "job_id", "jobs"};
    struct span values[KEY_COUNT];
    skim_members(body, NAMES(KEYS), values);
    struct span flaw = skim_first(values[ERRORS]);
    int64_t code = skim_number(skim_member(flaw, "error_code"),
                               skim_number(skim_member(flaw, "error_number"), 0));
    // A job that is held, or must wait for its partition, comes with both an id and an error.
    if (kind == CALL_SUBMIT ? skim_number(values[JOB_ID], 0) > 0 : code == ALREADY_DONE)
        *ruling = (struct ruling){.result = RESULT_FINE, .value = values[JOB_ID]};
    else if (flaw.start)
        explain_error(flaw, code, status, ruling);
    else if (ruling->result == RESULT_FINE && (kind == CALL_SUBMIT || !values[ERRORS].start))
        ruling_unreadable(ruling, body);
    else if (ruling->result == RESULT_FINE && kind == CALL_STATUS &&
             !(ruling->value = skim_first(values[JOBS])).start)
        ruling->result = RESULT_NO_SUCH_JOB;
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
    bool has_run = state != JOB_PENDING && !skim_is(values[NODES], "\"\"");
    *sighting = (struct sighting){.id = values[ID],
                                  .mark = values[NAME],
                                  .state = state,
                                  .submitted = time_of(values[SUBMITTED]),
                                  .started = has_run ? time_of(values[STARTED]) : NEVER,
                                  .ended = state < JOB_PENDING ? time_of(values[ENDED]) : NEVER,
                                  .cause = word,
                                  .message = skim_is(values[REASON], "\"None\"") ? (struct span){0}
                                                                                 : values[REASON]};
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
    .pass_interval = 3 * SECOND, // batch_sched_delay, by default
    .forgets_finished = true,
    .prepare = prepare,
    .greet = greet,
    .vet = vet,
    .write_submit = write_submit,
    .rule = rule,
    .read_record = read_record,
};
