// Ray's Jobs API, as Ray and `headroom serve` speak it.
#include "loadgen/targets/api_support.h"
#include "loadgen/targets/quote.h"
#include "loadgen/targets/ray_submit.h"
#include "workloads/model/request_source.h"

#define MILLISECOND (SECOND / 1000)

// Ray checks on a job's supervisor once a second. If it finds the supervisor gone and the record
// deleted, it creates the record again, as FAILED.
#define DELETE_GRACE (3 * SECOND)

struct ray_state {
    bool is_headroom; // the head is `headroom serve`, which understands every job field
};

static const struct api_route ROUTES[CALL_KINDS] = {
    [CALL_SUBMIT] = {.method = "POST", .path = "/api/jobs/"},
    [CALL_STATUS] = {.method = "GET", .path = "/api/jobs/", .after_id = ""},
    [CALL_LIST] = {.method = "GET", .path = "/api/jobs/"},
    [CALL_STOP] = {.method = "POST", .path = "/api/jobs/", .after_id = "/stop"},
    [CALL_LOGS] = {.method = "GET", .path = "/api/jobs/", .after_id = "/logs"},
    [CALL_DELETE] = {.method = "DELETE", .path = "/api/jobs/", .after_id = ""},
};

static bool is_headroom(const struct target *target)
{
    const struct ray_state *ray = target->state;
    return ray->is_headroom;
}

static bool configure(struct target *target, const struct api_options *options, struct error *error)
{
    static const char *const RESERVED_FIELDS[] = {
        "entrypoint",        "submission_id",        "job_id",
        "metadata",          "entrypoint_num_cpus",  "entrypoint_num_gpus",
        "entrypoint_memory", "entrypoint_resources", "entrypoint_label_selector",
    };

    if (options->user || options->api_version)
        return fail(error, "--user and --api-version are for --api slurm");

    target->http.bearer_token = target->token;
    return api_check_extra_fields(target, NAMES(RESERVED_FIELDS), error);
}

static bool read_version(struct target *target, int http_status, struct span answer,
                         struct error *error)
{
    struct span version = skim_member(answer, "ray_version");
    if (http_status != HTTP_OK || !version.start)
        return fail_environment(
            error,
            "%s does not answer as a Ray head: /api/version gave HTTP %d (\"%s\"). Name the "
            "dashboard's port, 8265 as a rule; for slurmrestd, add --api slurm",
            target->http.url, http_status, quote_of(target, answer).text);

    struct ray_state *ray = target->state;
    ray->is_headroom = skim_is(skim_member(answer, "ray_commit"), "\"headroom\"");
    target->explains_pending = ray->is_headroom;
    if (ray->is_headroom)
        target->name = phrase_of("headroom serve");
    else
        target->name = phrase_of("Ray %.40s", quote_of(target, version).text);

    int64_t interval_ms = skim_number(skim_member(answer, "pass_interval_ms"), 0);
    interval_ms = max_i64(min_i64(interval_ms, DAY / MILLISECOND), 0);
    target->pass_interval = interval_ms * MILLISECOND;
    return true;
}

static bool identify(struct target *target, struct http_client *client, struct error *error)
{
    byte_array body = {0};
    int http_status = api_get(target, client, "/api/version", &body, error);

    bool is_ray = false;
    if (http_status != 0)
        is_ray = read_version(target, http_status, span_of_bytes(&body), error);

    array_free(&body);
    return is_ray;
}

// On Ray itself, a gang is a driver that runs while it waits for its placement group.
static bool hides_start(const struct target *target, const struct request *request)
{
    return !is_headroom(target) && request->tasks > 1;
}

static void warn_of_dropped_fields(const struct sleep_job *job, struct warnings *warnings)
{
    const struct request *request = job->request;
    const struct request_source *source = request_source(request);

    if (request->gpu_model)
        warn(warnings, "Ray is not told `gpu_model`, as its names for models are its own; ask for "
                       "one with a label, as in labels: {ray.io/accelerator-type: A100}");

    bool has_partition = source->partition_name && *source->partition_name;
    if (source->constraint || has_partition)
        warn(warnings, "Ray has no partitions or constraints, so jobs go without them there");
    warn_of_unsent_attrs("Ray", request, 0, "it has no such thing", warnings);

    if (job->runtime > job->limit)
        warn(warnings, "Ray has no time limits, so jobs sleep past their `limit` there");
}

static bool check_gang(const struct request *request, struct warnings *warnings,
                       struct error *error)
{
    warn(warnings,
         "on Ray a gang is a Python driver that holds a placement group. Ray calls it "
         "running while it waits for the group, so its start is reckoned back from its end");

    if (!ray_strategy_of(request))
        return fail(error, "Ray has no placement group for its `nodes` or `max_per_node`; leave "
                           "them out, or ask for one node, or for one task to a node");
    if (!request->cpus && !request->gpus && !request->memory && !request->resources)
        return fail(error,
                    "Ray has no placement group for tasks that ask for nothing; give them `cpus`");
    return true;
}

static bool check_job(const struct target *target, const struct sleep_job *job,
                      struct warnings *warnings, struct error *error)
{
    if (is_headroom(target))
        return true;
    if (!request_is_plain(job->request))
        return fail(error, "Ray cannot be sent these `sbatch` options, or bundles that differ or "
                           "are spread; give its size in plain job fields");

    warn_of_dropped_fields(job, warnings);
    if (job->request->tasks == 1)
        return true;
    return check_gang(job->request, warnings, error);
}

static void write_request(const struct target *target, const struct call_args *args,
                          struct call_request *request)
{
    api_write_route(&ROUTES[args->kind], args->id, request);
    if (args->kind == CALL_SUBMIT)
        ray_write_submit(&request->body, target, args->job);
}

// Ray answers the client's own mistakes with a 500 too, so only the text tells who is at fault.
static void explain_internal_error(struct span body, struct call_result *result)
{
    static const struct {
        const char *text;
        const char *cause;
        enum error_blame blame;
    } KNOWN_ERRORS[] = {
        {"already exists", .cause = "the id is taken", .blame = BLAME_REQUEST},
        {"status code 400", .cause = "the request was refused", .blame = BLAME_REQUEST},
        {"No available agent", .cause = "its job agent did not answer", .blame = BLAME_HEAD},
    };

    for (size_t row = 0; row < LENGTH(KNOWN_ERRORS); row++) {
        if (strstr(body.start, KNOWN_ERRORS[row].text)) {
            result->cause = phrase_of("HTTP 500: %s", KNOWN_ERRORS[row].cause);
            result->blame = KNOWN_ERRORS[row].blame;
            return;
        }
    }
}

// A proxy may answer anything with a 200, so a success must have the member that Ray would send.
static void read_success(enum call_kind kind, struct span body, struct call_result *result)
{
    static const char *const EXPECTED_KEYS[CALL_KINDS] = {
        [CALL_SUBMIT] = "submission_id", [CALL_STATUS] = "status",
        [CALL_STOP] = "stopped",         [CALL_LOGS] = "logs",
        [CALL_DELETE] = "deleted",
    };

    // A list is checked while it streams in.
    if (kind == CALL_LIST)
        return;

    struct span value = skim_member(body, EXPECTED_KEYS[kind]);
    bool is_missing = !value.start || skim_is(value, "null");
    bool is_not_deleted = kind == CALL_DELETE && !skim_is(value, "true");
    if (is_missing || is_not_deleted)
        call_result_set_unreadable(result, body);
    else if (kind == CALL_STATUS)
        result->value = body;
    else
        result->value = value;
}

static void read_answer(enum call_kind kind, int http_status, struct span body,
                        struct call_result *result)
{
    bool is_about_one_job = ROUTES[kind].after_id != NULL;
    if (http_status == HTTP_NOT_FOUND && is_about_one_job)
        result->code = RESULT_NO_SUCH_JOB;
    else if (http_status == HTTP_INTERNAL_ERROR)
        explain_internal_error(body, result);
    else if (result->code == RESULT_OK)
        read_success(kind, body, result);
}

static int64_t time_of(struct span milliseconds)
{
    int64_t number = skim_number(milliseconds, 0);
    if (number <= 0)
        return NEVER;
    return number * MILLISECOND;
}

// Only `headroom serve` gives `own_state`, which tells apart the kinds of failure.
static enum job_state state_of(struct span status, struct span own_state)
{
    if (skim_is(status, "\"RUNNING\""))
        return JOB_RUNNING;
    if (skim_is(status, "\"SUCCEEDED\""))
        return JOB_COMPLETED;
    if (skim_is(status, "\"STOPPED\""))
        return JOB_CANCELLED;

    // A word that a later Ray may add counts as pending too.
    if (!skim_is(status, "\"FAILED\""))
        return JOB_PENDING;

    if (skim_is(own_state, "\"timeout\""))
        return JOB_TIMEOUT;
    if (skim_is(own_state, "\"rejected\""))
        return JOB_REJECTED;
    return JOB_FAILED;
}

// Reads the message in which `headroom serve` says what a job waits for.
static enum pending_reason pending_reason_of(struct span message)
{
    static const char *const OF_ROOM[] = {"it needs",         "too few CPUs", "with room lack",
                                          "custom resources", "its turn",     "to boot"};
    if (span_mentions(message, "next pass"))
        return PENDING_UNEXPLAINED;
    for (size_t index = 0; index < LENGTH(OF_ROOM); index++)
        if (span_mentions(message, OF_ROOM[index]))
            return PENDING_RESOURCES;

    // All else is a rule of the site: a quota, a limit, a licence, a reservation or a hold.
    return PENDING_LIMIT;
}

enum record_key {
    KEY_ID,
    KEY_STATUS,
    KEY_METADATA,
    KEY_SUBMITTED,
    KEY_ENDED,
    KEY_CAUSE,
    KEY_MESSAGE,
    KEY_AGENT,
    KEY_STARTED,   // only on `headroom serve`
    KEY_OWN_STATE, // only on `headroom serve`
    RECORD_KEYS,
};

static const char *const RECORD_KEY_NAMES[RECORD_KEYS] = {
    [KEY_ID] = "submission_id",       [KEY_STATUS] = "status",
    [KEY_METADATA] = "metadata",      [KEY_SUBMITTED] = "start_time",
    [KEY_ENDED] = "end_time",         [KEY_CAUSE] = "error_type",
    [KEY_MESSAGE] = "message",        [KEY_AGENT] = "driver_agent_http_address",
    [KEY_STARTED] = "run_start_time", [KEY_OWN_STATE] = "state",
};

static const struct names KEYS_OF_RECORD = {
    .rows = RECORD_KEY_NAMES, .count = RECORD_KEYS, .stride = sizeof *RECORD_KEY_NAMES};

static bool read_status(const struct span *values, struct job_status *status)
{
    *status = (struct job_status){
        .id = values[KEY_ID],
        .tag = skim_member(values[KEY_METADATA], RAY_TAG_KEY),
        .state = state_of(values[KEY_STATUS], values[KEY_OWN_STATE]),
        .cause = values[KEY_CAUSE],
        .message = values[KEY_MESSAGE],
        .submitted = time_of(values[KEY_SUBMITTED]),
        .started = time_of(values[KEY_STARTED]),
        .ended = time_of(values[KEY_ENDED]),
    };

    // If a record of ours has lost its metadata, its id is still our tag.
    if (!status->tag.start)
        status->tag = status->id;

    // Only a job that has reached an agent has a supervisor that Ray checks on.
    if (values[KEY_AGENT].start && !skim_is(values[KEY_AGENT], "null"))
        status->delete_grace = DELETE_GRACE;

    if (status->state == JOB_PENDING && values[KEY_OWN_STATE].start)
        status->pending_reason = pending_reason_of(values[KEY_MESSAGE]);

    return values[KEY_STATUS].start != NULL;
}

const struct target_api RAY_API = {
    .name = "ray",
    .token_variable = "HEADROOM_TOKEN",
    .state_size = sizeof(struct ray_state),

    .offers = {[CALL_SUBMIT] = true,
               [CALL_STATUS] = true,
               [CALL_LIST] = true,
               [CALL_STOP] = true,
               [CALL_LOGS] = true,
               [CALL_DELETE] = true},
    .time_resolution = MILLISECOND,
    .uses_tags_as_ids = true,

    .configure = configure,
    .identify = identify,
    .check_job = check_job,
    .write_request = write_request,
    .read_answer = read_answer,
    .record_keys = &KEYS_OF_RECORD,
    .read_status = read_status,
    .hides_start = hides_start,
};
