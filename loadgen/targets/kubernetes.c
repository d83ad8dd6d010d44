// The API of Kubernetes, for batch/v1 Jobs in one namespace. Lists and watches of Jobs and pods ask
// only for those with the run's label, and the only thing that is ever deleted is a Job, by name.
#include "loadgen/targets/kubernetes.h"

#include "base/io/json.h"
#include "loadgen/targets/api_support.h"
#include "loadgen/targets/quote.h"

#define DEFAULT_IMAGE "busybox:1.37"

enum {
    MAX_IDLE_CONNECTIONS = 1000,
    MAX_NAMESPACE_LENGTH = 63,
    PAGE_SIZE = 500, // as kubectl has it
};

static const struct {
    const char *group_path;
    const char *name;
    const char *selector; // NULL for the run's label
} RESOURCES[COLLECTIONS] = {
    [COLLECTION_JOBS] = {.group_path = "/apis/batch/v1", .name = "jobs"},
    [COLLECTION_PODS] = {.group_path = "/api/v1", .name = "pods"},
    [COLLECTION_EVENTS] = {.group_path = "/api/v1",
                           .name = "events",
                           .selector =
                               "fieldSelector=reason%3DFailedCreate%2CinvolvedObject.kind%3DJob"},
};

static bool is_namespace_name(const char *name)
{
    size_t length = strlen(name);
    if (length == 0 || length > MAX_NAMESPACE_LENGTH || name[0] == '-' || name[length - 1] == '-')
        return false;
    return strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == length;
}

static bool configure(struct target *target, const struct api_options *options, struct error *error)
{
    if (options->user || options->api_version)
        return fail(error, "--user and --api-version are for --api slurm");
    if (!target->namespace)
        return fail(error, "`stress` has no default namespace; name one with --namespace");
    if (!is_namespace_name(target->namespace))
        return fail(error, "--namespace: a name has up to 63 small letters, digits and dashes");
    if (options->image && !*options->image)
        return fail(error, "--image: name one that has `sleep`, as in " DEFAULT_IMAGE);

    struct kubernetes_state *kubernetes = target->state;
    kubernetes->image = options->image ? options->image : DEFAULT_IMAGE;
    target->http.max_idle_connections = MAX_IDLE_CONNECTIONS;
    target->http.prefers_http2 = true;
    target->http.bearer_token = target->token;
    target->explains_pending = true;
    return kubernetes_check_fields(target, error);
}

// Paths

static void append_collection(byte_array *path, const struct target *target,
                              enum collection collection)
{
    bytes_put(path, RESOURCES[collection].group_path);
    bytes_put(path, "/namespaces/");
    bytes_put(path, target->namespace);
    bytes_put(path, "/");
    bytes_put(path, RESOURCES[collection].name);
}

// Appends the collection, and the query that selects the run's part of it.
static void append_selection(byte_array *path, const struct target *target,
                             enum collection collection, const char *run)
{
    append_collection(path, target, collection);
    bytes_put(path, "?");
    if (RESOURCES[collection].selector) {
        bytes_put(path, RESOURCES[collection].selector);
        return;
    }
    bytes_put(path, "labelSelector=" KUBERNETES_RUN_LABEL "%3D");
    api_append_percent_encoded(path, run);
}

static void write_list(const struct target *target, const struct call_args *args, byte_array *path)
{
    append_selection(path, target, args->collection, args->run);
    bytes_put(path, phrase_of("&limit=%d", PAGE_SIZE).text);
    if (args->page) {
        bytes_put(path, "&continue=");
        api_append_percent_encoded(path, args->page);
    }
}

static void write_watch(const struct target *target, const struct watch_args *args,
                        byte_array *path)
{
    append_selection(path, target, args->collection, args->run);
    bytes_put(path, "&watch=1&allowWatchBookmarks=true&timeoutSeconds=");
    bytes_put(path, exact_count(args->duration / SECOND).text);
    bytes_put(path, "&resourceVersion=");
    api_append_percent_encoded(path, args->version);
}

static void write_request(const struct target *target, const struct call_args *args,
                          struct call_request *request)
{
    // Without `fieldValidation`, a misspelt field is dropped. Without `propagationPolicy`, the pods
    // of a deleted Job run on.
    static const struct api_route ROUTES[CALL_KINDS] = {
        [CALL_SUBMIT] = {.method = "POST", .path = "?fieldValidation=Strict"},
        [CALL_STATUS] = {.method = "GET", .path = "/", .after_id = ""},
        [CALL_STOP] = {"DELETE", .path = "/", .after_id = "?propagationPolicy=Background"},
        [CALL_DELETE] = {"DELETE", .path = "/", .after_id = "?propagationPolicy=Background"},
    };

    if (args->kind == CALL_LIST) {
        request->method = "GET";
        write_list(target, args, &request->path);
        return;
    }

    append_collection(&request->path, target, COLLECTION_JOBS);
    api_write_route(&ROUTES[args->kind], args->id, request);
    if (args->kind != CALL_SUBMIT)
        return;

    json_t *job = kubernetes_plain_job(target, args->job, args->run);
    kubernetes_apply_fields(target, job);
    json_append_tree(&request->body, job);
    json_decref(job);
}

// Before the test. `body` is scratch.

static bool read_version(struct target *target, struct http_client *client, byte_array *body,
                         struct error *error)
{
    int http_status = api_get(target, client, "/version", body, error);
    if (http_status == 0)
        return false;

    struct span version = skim_member(span_of_bytes(body), "gitVersion");
    if (http_status != HTTP_OK || !version.start)
        return fail_environment(
            error, "%s does not answer as a Kubernetes API server: /version gave HTTP %d (\"%s\")",
            target->http.url, http_status, quote_of(target, span_of_bytes(body)).text);

    struct quote quote = quote_of(target, version);
    const char *number = quote.text;
    target->name = phrase_of("Kubernetes %.40s", *number == 'v' ? number + 1 : number);
    return true;
}

// Lists the collection for a run that does not exist. That shows whether we may read it, and gives
// the version from which to watch it.
static bool read_first_version(struct target *target, struct http_client *client,
                               enum collection collection, byte_array *body, struct error *error)
{
    byte_array path = {0};
    write_list(target, &(struct call_args){.collection = collection, .run = "none"}, &path);
    int http_status = api_get(target, client, path.items, body, error);
    array_free(&path);
    if (http_status == 0)
        return false;

    struct span version = kubernetes_read_page(span_of_bytes(body)).version;
    if (http_status != HTTP_OK || !version.start)
        return fail_environment(error, "%s: the list of %s gave HTTP %d (\"%s\")", target->http.url,
                                RESOURCES[collection].name, http_status,
                                quote_of(target, span_of_bytes(body)).text);

    byte_array text = {0};
    target->first_versions[collection] = arena_text(&target->arena, skim_text(version, &text));
    array_free(&text);
    return true;
}

// Only a plain "no" counts, for a proxy may not pass the question on.
static bool check_may_delete(const struct target *target, struct http_client *client,
                             byte_array *body, struct error *error)
{
    const char *question = "{\"apiVersion\":\"authorization.k8s.io/v1\","
                           "\"kind\":\"SelfSubjectAccessReview\",\"spec\":{\"resourceAttributes\":"
                           "{\"verb\":\"delete\",\"group\":\"batch\",\"resource\":\"jobs\","
                           "\"namespace\":\"";
    byte_array review = {0};
    bytes_put(&review, question);
    bytes_put(&review, target->namespace);
    bytes_put(&review, "\"}}}");
    api_post(target, client, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review.items,
             body, error);
    array_free(&review);

    struct span status = skim_member(span_of_bytes(body), "status");
    if (!skim_is(skim_member(status, "allowed"), "false"))
        return true;
    return fail_environment(error,
                            "%s: you may not delete Jobs in the namespace %s, so a test could not "
                            "clean up. The role `edit` has all that it needs",
                            target->http.url, target->namespace);
}

static bool check_access(struct target *target, struct http_client *client, byte_array *body,
                         struct error *error)
{
    if (!read_first_version(target, client, COLLECTION_JOBS, body, error))
        return false;
    if (!read_first_version(target, client, COLLECTION_PODS, body, error))
        return false;

    // A test can do without events.
    struct error ignored;
    read_first_version(target, client, COLLECTION_EVENTS, body, &ignored);
    return check_may_delete(target, client, body, error);
}

static bool identify(struct target *target, struct http_client *client, struct error *error)
{
    byte_array body = {0};
    bool ok = read_version(target, client, &body, error);
    if (ok)
        ok = check_access(target, client, &body, error);
    array_free(&body);
    return ok;
}

// Answers

// A proxy may answer anything with a 200, so a success must be the object that is due.
static void read_success(enum call_kind kind, struct span body, struct call_result *result)
{
    // A list is checked while it streams in.
    if (kind == CALL_LIST)
        return;

    struct span object_kind = skim_member(body, "kind");
    struct span name = skim_member(skim_member(body, "metadata"), "name");
    bool is_job = skim_is(object_kind, "\"Job\"") && name.start;
    bool is_removal = kind == CALL_STOP || kind == CALL_DELETE;
    if (is_job)
        result->value = kind == CALL_SUBMIT ? name : body;
    else if (!is_removal || !skim_is(object_kind, "\"Status\""))
        call_result_set_unreadable(result, body);
}

// An error is a Status object, except for a 429 and for whatever a proxy says.
static void read_error(enum call_kind kind, int http_status, struct span body,
                       struct call_result *result)
{
    struct span message = skim_member(body, "message");
    if (message.start)
        result->message = message;

    bool is_about_one_job = kind != CALL_SUBMIT && kind != CALL_LIST;
    if (http_status == HTTP_TOO_MANY_REQUESTS) {
        result->code = RESULT_THROTTLED;
        result->cause = phrase_of("HTTP 429: throttled by the API server");
    } else if (http_status == HTTP_NOT_FOUND && is_about_one_job && message.start) {
        result->code = RESULT_NO_SUCH_JOB;
    } else if (http_status == HTTP_GONE && kind == CALL_LIST) {
        result->code = RESULT_EXPIRED;
    } else if (http_status == HTTP_FORBIDDEN && kubernetes_blames_quota(message)) {
        result->blame = BLAME_LIMIT;
        result->cause = phrase_of("HTTP 403: a quota allows no more Jobs");
    }
}

static void read_answer(enum call_kind kind, int http_status, struct span body,
                        struct call_result *result)
{
    if (result->code == RESULT_OK)
        read_success(kind, body, result);
    else
        read_error(kind, http_status, body, result);
}

// These two refusals would be the same for every job.
static bool check_submit_answer(const struct target *target, struct span answer,
                                struct warnings *warnings, struct error *error)
{
    (void)warnings;

    int64_t code = skim_number(skim_member(answer, "code"), HTTP_OK);
    if (code != HTTP_BAD_REQUEST && code != HTTP_NOT_FOUND)
        return true;

    struct quote words = quote_of(target, skim_member(answer, "message"));
    if (code == HTTP_NOT_FOUND)
        return fail(error, "--namespace: Kubernetes says \"%s\"; create it first", words.text);
    return fail(error, "Kubernetes cannot read the Job (\"%s\"); check each --field", words.text);
}

static const struct pod_api PODS = {
    .write_watch = write_watch,
    .read_change = kubernetes_read_change,
    .read_page = kubernetes_read_page,
    .read_pod = kubernetes_read_pod,
    .read_refusal = kubernetes_read_refusal,
};

const struct target_api KUBERNETES_API = {
    .name = "kubernetes",
    .token_variable = "HEADROOM_TOKEN",
    .state_size = sizeof(struct kubernetes_state),

    .offers = {[CALL_SUBMIT] = true,
               [CALL_STATUS] = true,
               [CALL_LIST] = true,
               [CALL_STOP] = true,
               [CALL_DELETE] = true},
    .list_key = "\"items\"",
    .time_resolution = SECOND,
    .uses_tags_as_ids = true,
    .purges_finished = true,
    .stop_deletes = true,
    .pods = &PODS,

    .configure = configure,
    .identify = identify,
    .check_job = kubernetes_check_job,
    .write_request = write_request,
    .read_answer = read_answer,
    .record_keys = &KUBERNETES_OBJECT_KEYS,
    .read_status = kubernetes_read_job,
    .check_submit_answer = check_submit_answer,
};
