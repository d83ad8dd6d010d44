#include "loadgen/targets/api_support.h"

#include <ctype.h>

#include "loadgen/targets/quote.h"
#include "workloads/requests/job_spec_write.h"

enum task_layout task_layout_of(const struct request *request)
{
    if (request->max_per_node == 1 || request->nodes == request->tasks)
        return LAYOUT_ONE_TO_A_NODE;

    bool limits_tasks_per_node = request->max_per_node && request->max_per_node < request->tasks;
    if (request->nodes > 1 || limits_tasks_per_node)
        return LAYOUT_OTHER;
    return request->nodes == 1 ? LAYOUT_ONE_NODE : LAYOUT_ANY;
}

void api_append_percent_encoded(byte_array *path, const char *text)
{
    for (const char *next = text; *next; next++) {
        unsigned char byte = (unsigned char)*next;
        if (isalnum(byte) || byte == '-' || byte == '_')
            bytes_append(path, next, 1);
        else
            bytes_put(path, phrase_of("%%%02X", byte).text);
    }
}

void api_write_route(const struct api_route *route, const char *id, struct call_request *request)
{
    request->method = route->method;
    bytes_put(&request->path, route->path);
    if (route->after_id) {
        api_append_percent_encoded(&request->path, id);
        bytes_put(&request->path, route->after_id);
    }
}

void api_add_header(struct target *target, const char *name, const char *value)
{
    const char *header = arena_format(&target->arena, "%s: %s", name, value);
    array_push(&target->http.headers, header);
}

bool api_check_extra_fields(const struct target *target, struct names reserved, struct error *error)
{
    for (size_t index = 0; index < reserved.count; index++) {
        const char *key = names_at(reserved, index);
        if (json_object_get(target->extra_fields, key))
            return fail(error, "--field %s: `stress` needs that one for itself", key);
    }
    return true;
}

// The state of one api_get or api_post.
struct pending_request {
    const struct target *target;
    byte_array *body;
    struct error *error;
    int http_status;
    bool is_done;
};

static void explain_no_answer(const struct target *target, const struct call_result *result,
                              struct error *error)
{
    if (result->code == RESULT_ABANDONED) {
        error_write(error, true, "cannot reach %s: interrupted", target->http.url);
        return;
    }

    struct quote failure = quote_of(target, result->message);
    error_write(error, true, "cannot reach %s: %s", target->http.url, failure.text);
    if (strstr(failure.text, "certificate problem") && !target->kubeconfig.server)
        error_append(error, "; name its CA with --ca-file");
}

static void on_request_done(void *context, const struct http_response *response)
{
    struct pending_request *pending = context;
    pending->is_done = true;

    struct span body = response->body;
    pending->body->count = 0;
    bytes_append(pending->body, body.start, (size_t)(body.end - body.start));

    // Reading it as a list makes the API look for errors, and for nothing about a particular job.
    struct call_result result = target_read_response(pending->target, CALL_LIST, response);
    if (result.code == RESULT_ERROR && result.blame == BLAME_ACCESS)
        target_explain_denial(pending->target, &result, pending->error);
    else if (response->delivery != DELIVERY_ANSWERED)
        explain_no_answer(pending->target, &result, pending->error);
    else
        pending->http_status = response->status;
}

static int await_answer(const struct target *target, struct http_client *client,
                        struct http_request request, byte_array *body, struct error *error)
{
    struct pending_request pending = {.target = target, .body = body, .error = error};
    request.on_done = on_request_done;
    request.context = &pending;
    http_client_send(client, &request);

    while (!pending.is_done && http_client_interruptions(client).count == 0)
        http_client_wait(client, NEVER);
    http_client_abandon(client);
    return pending.http_status;
}

int api_get(const struct target *target, struct http_client *client, const char *path,
            byte_array *body, struct error *error)
{
    struct http_request request = {.method = "GET", .path = path};
    return await_answer(target, client, request, body, error);
}

int api_post(const struct target *target, struct http_client *client, const char *path,
             const char *json, byte_array *body, struct error *error)
{
    struct http_request request = {.method = "POST", .path = path, .body = json};
    return await_answer(target, client, request, body, error);
}

void warn_of_unsent_attrs(const char *api_title, const struct request *request, field_set sent,
                          const char *advice, struct warnings *warnings)
{
    // Most jobs have no extension, and so no attribute.
    if (!request->ext)
        return;

    struct job_spec spec;
    job_spec_to_send(&spec, request);

    // Each API has its own warnings about the fields that say what a job asks for, and where.
    field_set asking = fields_replaced_by(field_bit(FIELD_SBATCH)) | field_bit(FIELD_SBATCH) |
                       field_bit(FIELD_STRATEGY) | fields_with_home(FIELD_HOME_REQUEST);
    field_set unsent = spec.given & ~asking & ~sent;
    for (field_set rest = unsent; rest; rest = field_set_rest(rest))
        warn(warnings, "%s is not told a job's `%s`; %s", api_title,
             FIELDS[field_set_first(rest)].name, advice);
}
