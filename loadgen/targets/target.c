#include "loadgen/targets/target.h"

#include <ctype.h>
#include <string.h>

#include "base/io/json.h"
#include "base/io/words.h"
#include "base/util/memory.h"
#include "base/util/units.h"

const char *const CALL_NAMES[CALL_KINDS] = {"submit", "status", "list", "stop", "logs", "delete"};

static const struct api *const APIS[] = {&RAY_API, &SLURM_API};

const struct api *api_named(const char *name, struct error *error)
{
    const char *names[LENGTH(APIS)];
    for (size_t index = 0; index < LENGTH(APIS); index++)
        names[index] = APIS[index]->name;
    uint32_t index = names_choose(NAMES(names), name, "API", error);
    return index == NO_INDEX ? NULL : APIS[index];
}

void target_free(struct target *target)
{
    array_free(&target->access.headers);
    array_free(&target->secrets);
    json_decref(target->fields);
    arena_free(&target->arena);
}

const char *target_path(const struct target *target, enum call_kind kind, const char *id,
                        byte_array *buffer)
{
    const struct route *route = &target->api->routes[kind];
    buffer->count = 0;
    bytes_put(buffer, target->prefix.text);
    bytes_put(buffer, route->before);
    if (!route->after)
        return buffer->items;
    for (const unsigned char *byte = (const unsigned char *)id; *byte; byte++) {
        if (isalnum(*byte) || *byte == '-' || *byte == '_')
            bytes_append(buffer, (const char *)byte, 1);
        else
            bytes_append(buffer, phrase_of("%%%02X", *byte).text, 3);
    }
    bytes_put(buffer, route->after);
    return buffer->items;
}

static struct ruling ruling_on_status(int status, struct span body)
{
    static const struct {
        int from, to;
        enum blame blame;
        const char *words;
    } STATUSES[] = {
        {300, 399, BLAME_ACCESS, "a redirect, which is not followed"},
        {401, 401, BLAME_ACCESS, "no token, or a wrong one"},
        {403, 403, BLAME_ACCESS, "access refused"},
        {511, 511, BLAME_ACCESS, "a wrong or expired token"},
        {408, 408, BLAME_HEAD, "the head gave up reading"},
        {429, 429, BLAME_HEAD, "too many jobs or requests"},
        {400, 499, BLAME_REQUEST, "the request was refused"},
        {502, 504, BLAME_HEAD, "the head is unavailable"},
        {0, 999, BLAME_HEAD, "an unexplained error"},
    };
    if (status >= 200 && status < 300)
        return (struct ruling){.result = RESULT_FINE};
    size_t row = 0;
    while (row + 1 < LENGTH(STATUSES) && (status < STATUSES[row].from || status > STATUSES[row].to))
        row++;
    return (struct ruling){RESULT_ERROR, STATUSES[row].blame,
                           phrase_of("HTTP %d: %s", status, STATUSES[row].words), .sample = body};
}

struct ruling target_rule(const struct target *target, enum call_kind kind,
                          const struct reply *reply)
{
    static const struct ruling UNANSWERED[] = {
        [DELIVERY_TIMED_OUT] = {RESULT_TIMEOUT, BLAME_HEAD, .cause = {"no answer in time"}},
        [DELIVERY_BROKEN] = {RESULT_ERROR, BLAME_HEAD, .cause = {"the connection broke"}},
        [DELIVERY_UNREACHED] = {RESULT_ERROR, BLAME_HEAD, .cause = {"no connection"}},
        [DELIVERY_NO_MEANS] = {RESULT_ERROR, BLAME_GENERATOR,
                               .cause = {"this machine is out of ports or files"}},
        [DELIVERY_ABANDONED] = {.result = RESULT_ABANDONED},
    };
    if (reply->delivery != DELIVERY_ANSWERED) {
        struct ruling ruling = UNANSWERED[reply->delivery];
        ruling.sample = (struct span){reply->trouble, strchr(reply->trouble, '\0')};
        return ruling;
    }
    struct ruling ruling = ruling_on_status(reply->status, reply->body);
    target->api->rule(kind, reply->status, reply->body, &ruling);
    return ruling;
}

void ruling_unreadable(struct ruling *ruling, struct span body)
{
    *ruling =
        (struct ruling){RESULT_ERROR, BLAME_HEAD,
                        phrase_of("HTTP 200, but not the answer to that call"), .sample = body};
}

// A traceback ends with its point; a page or an object needs all of its lines.
static char *telling_part(char *text)
{
    char *end = strchr(text, '\0');
    while (end > text && is_blank(end[-1]))
        *--end = '\0';
    text += strspn(text, " \t\r\n");
    char *last_break = strchr("<{[", *text) ? NULL : strrchr(text, '\n');
    return last_break ? last_break + 1 : text;
}

struct quote target_quote(const struct target *target, struct span words)
{
    byte_array copy = {0};
    if (words.start != words.end && *words.start == '"')
        skim_text(words, &copy);
    else
        bytes_append(&copy, words.start,
                     skim_is(words, "null") ? 0 : (size_t)(words.end - words.start));
    for (size_t index = 0; index < target->secrets.count; index++) {
        const char *secret = target->secrets.items[index];
        for (char *found = copy.items; (found = strstr(found, secret)); found += strlen(secret))
            memset(found, '*', strlen(secret));
    }
    struct quote quote = {0};
    size_t length = 0;
    for (const char *next = telling_part(copy.items); *next && length + 1 < sizeof quote.text;
         next++) {
        char letter = (char)(is_blank(*next) ? ' ' : *next);
        if (length > 0 ? !strchr(" *", letter) || quote.text[length - 1] != letter : letter != ' ')
            quote.text[length++] = letter;
    }
    for (char *byte = json_is_utf8(quote.text) ? "" : quote.text; *byte; byte++)
        *byte = (char)(*byte & 0x80 ? '?' : *byte);
    array_free(&copy);
    return quote;
}

struct quote target_quote_error(const struct target *target, const struct ruling *ruling)
{
    struct quote quote = target_quote(target, ruling->sample);
    struct quote detail = target_quote(target, ruling->detail);
    if (!*detail.text || strcmp(detail.text, quote.text) == 0)
        return quote;
    char *both = memory_format("%s%s%s", detail.text, *quote.text ? ": " : "", quote.text);
    quote = target_quote(target, (struct span){both, strchr(both, '\0')});
    free(both);
    return quote;
}

void target_explain_refusal(const struct target *target, const struct ruling *ruling,
                            struct error *error)
{
    error_write(error, true,
                "%s: %s (\"%s\"). Check the address and --api; the token comes from %s or "
                "--token-file",
                target->access.url, ruling->cause.text, target_quote(target, ruling->sample).text,
                target->api->token_variable);
}

bool target_check_fields(const struct target *target, struct names own, struct error *error)
{
    for (size_t index = 0; index < own.count; index++)
        if (json_object_get(target->fields, names_at(own, index)))
            return fail(error, "--field %s: `stress` needs that one for itself",
                        names_at(own, index));
    return true;
}

struct fetch {
    const struct target *target;
    byte_array *body;
    struct error *error;
    int status;
    bool is_over;
};

static void take_reply(void *context, const struct reply *reply)
{
    struct fetch *fetch = context;
    const struct target *target = fetch->target;
    struct ruling ruling = target_rule(target, CALL_LIST, reply);
    bool is_barred = ruling.result == RESULT_ERROR && ruling.blame == BLAME_ACCESS;
    struct quote quote = target_quote(target, ruling.sample);
    if (is_barred)
        target_explain_refusal(target, &ruling, fetch->error);
    else if (reply->delivery != DELIVERY_ANSWERED)
        error_write(fetch->error, true, "cannot reach %s: %s%s", target->access.url,
                    reply->delivery == DELIVERY_ABANDONED ? "interrupted" : quote.text,
                    strstr(quote.text, "certificate problem") ? "; name its CA with --ca-file"
                                                              : "");
    fetch->body->count = 0;
    bytes_append(fetch->body, reply->body.start, (size_t)(reply->body.end - reply->body.start));
    fetch->status = is_barred ? 0 : reply->status;
    fetch->is_over = true;
}

int target_fetch(const struct target *target, struct client *client, const char *path,
                 byte_array *body, struct error *error)
{
    struct fetch fetch = {.target = target, .body = body, .error = error};
    client_send(client, &(struct http_request){"GET", path, .done = take_reply, .context = &fetch});
    while (!fetch.is_over && client_interruptions(client).count == 0)
        client_wait(client, NEVER);
    client_abandon(client);
    return fetch.status;
}
