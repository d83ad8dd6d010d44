#include "loadgen/targets/target.h"

#include "base/io/splitter.h"
#include "base/util/memory.h"
#include "loadgen/targets/api_support.h"
#include "loadgen/targets/quote.h"

const char *const CALL_NAMES[CALL_KINDS] = {
    [CALL_SUBMIT] = "submit", [CALL_STATUS] = "status", [CALL_LIST] = "list",
    [CALL_STOP] = "stop",     [CALL_LOGS] = "logs",     [CALL_DELETE] = "delete",
};

// The first is the default.
static const struct target_api *const APIS[] = {&RAY_API, &SLURM_API, &KUBERNETES_API};

size_t target_api_count(void)
{
    return LENGTH(APIS);
}

const char *target_api_name(size_t index)
{
    return APIS[index]->name;
}

bool target_init(struct target *target, const char *api_name, struct error *error)
{
    *target = (struct target){0};

    const char *names[LENGTH(APIS)];
    for (size_t index = 0; index < LENGTH(APIS); index++)
        names[index] = APIS[index]->name;

    uint32_t chosen = 0;
    if (api_name)
        chosen = names_choose(NAMES(names), api_name, "API", error);
    if (chosen == NO_INDEX)
        return false;

    target->api = APIS[chosen];
    const bool *offers = target->api->offers;
    INVARIANT(offers[CALL_SUBMIT] && offers[CALL_STATUS] && offers[CALL_LIST] && offers[CALL_STOP]);

    target->state = arena_zeroed(&target->arena, 1, target->api->state_size);
    target->extra_fields = json_object();
    return true;
}

void target_free(struct target *target)
{
    array_free(&target->http.headers);
    array_free(&target->secrets);
    json_decref(target->extra_fields);
    kubeconfig_free(&target->kubeconfig);
    arena_free(&target->arena);
}

void target_write_request(const struct target *target, const struct call_args *args,
                          struct call_request *request)
{
    INVARIANT(target->api->offers[args->kind]);

    request->path.count = 0;
    request->body.count = 0;
    target->api->write_request(target, args, request);
}

void call_request_free(struct call_request *request)
{
    array_free(&request->path);
    array_free(&request->body);
}

static struct call_result result_of_http_status(int status, struct span body)
{
    // The first row that matches applies.
    static const struct {
        int first;
        int last;
        enum error_blame blame;
        const char *meaning;
    } ERRORS[] = {
        {300, 399, BLAME_ACCESS, "a redirect, which is not followed"},
        {401, 401, BLAME_ACCESS, "no token, or a wrong one"},
        {403, 403, BLAME_ACCESS, "access refused"},
        {511, 511, BLAME_ACCESS, "a wrong or expired token"},
        {408, 408, BLAME_HEAD, "the head gave up reading"},
        {429, 429, BLAME_HEAD, "too many jobs or requests"},
        {400, 499, BLAME_REQUEST, "the request was refused"},
        {502, 504, BLAME_HEAD, "the head is unavailable"},
    };

    if (status >= 200 && status <= 299)
        return (struct call_result){.code = RESULT_OK};

    enum error_blame blame = BLAME_HEAD;
    const char *meaning = "an unexplained error";
    for (size_t row = 0; row < LENGTH(ERRORS); row++) {
        if (status >= ERRORS[row].first && status <= ERRORS[row].last) {
            blame = ERRORS[row].blame;
            meaning = ERRORS[row].meaning;
            break;
        }
    }

    return (struct call_result){
        .code = RESULT_ERROR,
        .blame = blame,
        .cause = phrase_of("HTTP %d: %s", status, meaning),
        .message = body,
    };
}

static struct call_result result_without_answer(const struct http_response *response)
{
    static const struct call_result RESULTS[] = {
        [DELIVERY_TIMED_OUT] = {.code = RESULT_TIMEOUT,
                                .blame = BLAME_HEAD,
                                .cause = {"no answer in time"}},
        [DELIVERY_BROKEN] = {.code = RESULT_ERROR,
                             .blame = BLAME_HEAD,
                             .cause = {"the connection broke"}},
        [DELIVERY_UNREACHABLE] = {.code = RESULT_ERROR,
                                  .blame = BLAME_HEAD,
                                  .cause = {"no connection"}},
        [DELIVERY_NO_RESOURCES] = {.code = RESULT_ERROR,
                                   .blame = BLAME_GENERATOR,
                                   .cause = {"this machine is out of ports or files"}},
        [DELIVERY_ABANDONED] = {.code = RESULT_ABANDONED},
    };

    struct call_result result = RESULTS[response->delivery];
    result.delivery = response->delivery;
    result.message = span_of_text(response->failure);
    return result;
}

struct call_result target_read_response(const struct target *target, enum call_kind kind,
                                        const struct http_response *response)
{
    if (response->delivery != DELIVERY_ANSWERED)
        return result_without_answer(response);

    struct call_result result = result_of_http_status(response->status, response->body);
    target->api->read_answer(kind, response->status, response->body, &result);
    result.delivery = DELIVERY_ANSWERED;
    return result;
}

void call_result_set_unreadable(struct call_result *result, struct span body)
{
    *result = (struct call_result){
        .code = RESULT_ERROR,
        .delivery = DELIVERY_ANSWERED,
        .blame = BLAME_HEAD,
        .cause = {"HTTP 200, but not the answer to that call"},
        .message = body,
    };
}

bool target_read_record(const struct target *target, struct span record, struct job_status *status)
{
    struct span values[SPLITTER_MAX_WANTED];
    skim_members(record, *target->api->record_keys, values);
    return target->api->read_status(values, status);
}

bool target_hides_start(const struct target *target, const struct request *request)
{
    if (!target->api->hides_start || !request)
        return false;
    return target->api->hides_start(target, request);
}

void target_explain_denial(const struct target *target, const struct call_result *result,
                           struct error *error)
{
    error_write(error, true, "%s: %s (\"%s\"). ", target->http.url, result->cause.text,
                quote_of(target, result->message).text);
    if (target->kubeconfig.server)
        error_append(error, "Check --namespace, and the context in --kubeconfig");
    else
        error_append(error, "Check the address and %s; the token comes from %s or --token-file",
                     target->namespace ? "--namespace" : "--api", target->api->token_variable);
}
