// slurmrestd, from API v0.0.38 on: its table of operations, and the first contact, which finds a
// version that the head offers and makes sure that the head can serve.
#include "loadgen/targets/slurm.h"

#include "base/io/json.h"
#include "loadgen/targets/quote.h"

// Slurm's usual batch_sched_delay of 3 s, and then the next whole second.
#define PASS_INTERVAL (4 * SECOND)

// It is above the highest MaxJobId.
#define UNUSED_JOB_ID "67108000"

#define TOKEN_ADVICE "`export $(scontrol token lifespan=7200)` sets SLURM_JWT"

// slurmrestd serves 124 connections, and ignores any more for as long as those stay open.
enum { MAX_IDLE_CONNECTIONS = 100 };

// The order in which versions are tried: the oldest, then the known ones from the newest down, and
// then later ones.
static const int VERSIONS_TO_TRY[] = {38, 44, 43, 42, 41, 40, 39, 45, 46, 47, 48, 49, 50};

// Each path follows "/slurm/VERSION".
static const struct api_route ROUTES[CALL_KINDS] = {
    [CALL_SUBMIT] = {.method = "POST", .path = "/job/submit"},
    [CALL_STATUS] = {.method = "GET", .path = "/job/", .after_id = ""},
    [CALL_LIST] = {.method = "GET", .path = "/jobs"},
    [CALL_STOP] = {.method = "DELETE", .path = "/job/", .after_id = ""},
};

static struct phrase versioned_path(const struct target *target, const char *rest)
{
    return phrase_of("/slurm/v0.0.%d%s", slurm_version(target), rest);
}

static const char *without_prefix(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(text, prefix, length) != 0)
        return text;
    return text + length;
}

// Takes "v0.0.40", "0.0.40", "v40" or "40".
static bool parse_version(const char *text, int *version, struct error *error)
{
    const char *digits = without_prefix(without_prefix(text, "v"), "0.0.");
    if (strlen(digits) != 2 || strspn(digits, "0123456789") != 2)
        return fail(error, "--api-version: write it as slurmrestd does, such as v0.0.40");

    *version = (int)strtol(digits, NULL, 10);
    if (*version < SLURM_OLDEST_VERSION)
        return fail(error, "--api-version: the oldest that `stress` speaks is v0.0.%d",
                    SLURM_OLDEST_VERSION);
    return true;
}

static bool configure(struct target *target, const struct api_options *options, struct error *error)
{
    static const char *const RESERVED_FIELDS[] = {"name", "script", "array"};

    struct slurm_state *slurm = target->state;
    *slurm = (struct slurm_state){
        .version = SLURM_NEWEST_KNOWN_VERSION,
        .is_version_chosen = options->api_version != NULL,
        .has_user = options->user != NULL,
    };
    if (options->api_version && !parse_version(options->api_version, &slurm->version, error))
        return false;

    if (options->user)
        api_add_header(target, "X-SLURM-USER-NAME", options->user);
    if (target->token)
        api_add_header(target, "X-SLURM-USER-TOKEN", target->token);

    target->http.max_idle_connections = MAX_IDLE_CONNECTIONS;
    target->explains_pending = true;
    target->pass_interval = PASS_INTERVAL;
    return api_check_extra_fields(target, NAMES(RESERVED_FIELDS), error);
}

static int ping(const struct target *target, struct http_client *client, byte_array *body,
                struct error *error)
{
    return api_get(target, client, versioned_path(target, "/ping").text, body, error);
}

// Pings in one version after another until one is found. Returns what the last api_get did.
static int find_version(struct target *target, struct http_client *client, byte_array *body,
                        struct error *error)
{
    struct slurm_state *slurm = target->state;
    if (slurm->is_version_chosen)
        return ping(target, client, body, error);

    for (size_t index = 0; index < LENGTH(VERSIONS_TO_TRY); index++) {
        slurm->version = VERSIONS_TO_TRY[index];
        int http_status = ping(target, client, body, error);
        if (http_status != HTTP_NOT_FOUND)
            return http_status;
    }
    return HTTP_NOT_FOUND;
}

// There may be several controllers, and each version has its own way to say that one is up.
static bool is_any_controller_up(const json_t *pings)
{
    size_t index;
    const json_t *controller;
    json_array_foreach (pings, index, controller) {
        if (json_is_true(json_object_get(controller, "responding")) ||
            strcmp(json_text(controller, "pinged"), "UP") == 0 ||
            strcmp(json_text(controller, "ping"), "UP") == 0)
            return true;
    }
    return false;
}

static struct span first_error_of(struct span answer)
{
    return skim_first(skim_member(answer, "errors"));
}

// From v0.0.40 on, a ping says "DOWN" for a bad token too. A call about a job tells the two apart.
static void explain_down(const struct target *target, struct http_client *client,
                         struct error *error)
{
    byte_array body = {0};
    api_get(target, client, versioned_path(target, "/job/" UNUSED_JOB_ID).text, &body, error);

    struct span slurm_error = first_error_of(span_of_bytes(&body));
    if (slurm_error_is_about_access(slurm_error))
        error_write(error, true, "%s: the token is wrong or has expired (\"%s\"). " TOKEN_ADVICE,
                    target->http.url, quote_of(target, skim_member(slurm_error, "error")).text);
    else
        error_write(
            error, true,
            "%s finds no slurmctld up. If `scontrol ping` does, the token is wrong: " TOKEN_ADVICE,
            target->http.url);
    array_free(&body);
}

// Fails unless the answer to a ping shows a head that can serve.
static bool check_ping(const struct target *target, struct http_client *client, int http_status,
                       struct span answer, struct error *error)
{
    json_t *tree = json_loadb(answer.start, (size_t)(answer.end - answer.start), 0, NULL);
    const json_t *pings = json_object_get(tree, "pings");
    bool has_pings = pings != NULL;
    bool is_up = is_any_controller_up(pings);
    json_decref(tree);

    if (http_status == HTTP_OK && is_up)
        return true;
    if (http_status == HTTP_OK && has_pings) {
        explain_down(target, client, error);
        return false;
    }

    const char *url = target->http.url;
    if (http_status != HTTP_INTERNAL_ERROR)
        return fail_environment(
            error, "%s does not answer as slurmrestd with API v0.0.%d or later: HTTP %d (\"%s\")",
            url, SLURM_OLDEST_VERSION, http_status, quote_of(target, answer).text);

    struct quote words = quote_of(target, skim_member(first_error_of(answer), "error"));
    if (is_up)
        return fail_environment(error,
                                "%s reaches slurmctld, but API v0.0.%d fails (\"%s\"); see "
                                "slurmrestd's log, or try another --api-version",
                                url, slurm_version(target), words.text);
    return fail_environment(error,
                            "%s cannot ask slurmctld (\"%s\"): the token is wrong or has expired, "
                            "or slurmctld is down. " TOKEN_ADVICE,
                            url, words.text);
}

static struct phrase name_of(const struct target *target, struct span ping_answer)
{
    // Older versions write the key with a capital.
    struct span meta = skim_member(ping_answer, "meta");
    struct span about = skim_member(meta, "slurm");
    if (!about.start)
        about = skim_member(meta, "Slurm");

    struct quote release = quote_of(target, skim_member(about, "release"));
    return phrase_of("Slurm %.30s, API v0.0.%d", release.text, slurm_version(target));
}

static bool identify(struct target *target, struct http_client *client, struct error *error)
{
    const struct slurm_state *slurm = target->state;
    byte_array body = {0};
    int http_status = find_version(target, client, &body, error);

    bool can_serve = false;
    if (http_status != 0) {
        target->name = name_of(target, span_of_bytes(&body));
        can_serve = check_ping(target, client, http_status, span_of_bytes(&body), error);
    } else if (!slurm->has_user && strstr(error->text, "HTTP 401")) {
        error_append(error, ", and slurmrestd wants --user too");
    }

    array_free(&body);
    return can_serve;
}

static void write_request(const struct target *target, const struct call_args *args,
                          struct call_request *request)
{
    bytes_put(&request->path, versioned_path(target, "").text);
    api_write_route(&ROUTES[args->kind], args->id, request);
    if (args->kind != CALL_SUBMIT)
        return;

    json_t *body = slurm_submit_body(target, args->job);
    json_append_tree(&request->body, body);
    json_decref(body);
}

static struct phrase token_command(double lifespan)
{
    return phrase_of("export $(scontrol token lifespan=%.0f)", lifespan);
}

const struct target_api SLURM_API = {
    .name = "slurm",
    .token_variable = "SLURM_JWT",
    .state_size = sizeof(struct slurm_state),

    .offers = {[CALL_SUBMIT] = true, [CALL_STATUS] = true, [CALL_LIST] = true, [CALL_STOP] = true},
    .list_key = "\"jobs\"",
    .time_resolution = SECOND,
    .purges_finished = true,

    .configure = configure,
    .identify = identify,
    .check_job = slurm_check_job,
    .write_request = write_request,
    .read_answer = slurm_read_answer,
    .record_keys = &SLURM_RECORD_KEYS,
    .read_status = slurm_read_status,
    .check_submit_answer = slurm_check_submit_answer,
    .token_command = token_command,
};
