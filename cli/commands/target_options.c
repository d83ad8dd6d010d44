#include "cli/commands/target_options.h"

#include <string.h>
#include <unistd.h>

#include "base/io/json.h"
#include "base/io/text.h"
#include "cli/token.h"

// A shorter header value is no secret, and hiding it would garble what the head says.
enum { SHORTEST_SECRET = 6 };

static bool has_controls(const char *text)
{
    while (*text && ((unsigned char)*text >= ' ' || *text == '\t'))
        text++;
    return *text;
}

// What is wrong with an address may be a password, so no message shows it.
static bool read_url(struct target *target, struct call *call)
{
    const char *url = option_value(&call->options, OPTION_TARGET);
    if (!url)
        return fail(
            &call->error,
            "`stress` has no default target; name one, as in --target http://127.0.0.1:8265");
    bool is_plain = strncasecmp(url, "http://", strlen("http://")) == 0;
    if (!is_plain && strncasecmp(url, "https://", strlen("https://")) != 0)
        return fail(&call->error,
                    "--target: start with http:// or https://, as in http://127.0.0.1:8265");
    const char *host = strstr(url, "//") + 2;
    if (strpbrk(url, "@?# \t") || has_controls(url) || strchr("/:", *host))
        return fail(&call->error,
                    "--target: give a host, with a port and a path if need be, and no more; "
                    "a password goes in --header or --token-file");
    size_t length = strlen(url);
    while (url[length - 1] == '/')
        length--;
    target->access.url = arena_copy(&target->arena, url, length);
    bool is_local = strncmp(host, "127.", 4) == 0 || strncmp(host, "[::1]", 5) == 0 ||
                    (strncmp(host, "localhost", 9) == 0 && strchr(":/", host[9]));
    if (is_plain && !is_local && target->token)
        warn(&call->warnings,
             "the token crosses the network unencrypted; use https:// where the head has it");
    return true;
}

static bool add_header(struct target *target, const char *line, struct error *error)
{
    size_t name_length = strcspn(line, ": \t");
    if (name_length == 0 || line[name_length] != ':' || has_controls(line))
        return fail(error, "write a header as 'Name: value'");
    char *header = arena_text(&target->arena, line);
    array_push(&target->access.headers, header);
    // Each word by itself: a head may echo a credential without its scheme.
    for (char *rest = arena_text(&target->arena, header + name_length + 1), *word;
         (word = strsep(&rest, " \t;,="));)
        if (strlen(word) >= SHORTEST_SECRET)
            array_push(&target->secrets, word);
    return true;
}

static bool add_headers_of_file(struct target *target, const char *path, struct error *error)
{
    struct text text;
    if (!text_load(&text, path, NULL, NULL, error))
        return false;
    struct origin origin = {path, 1};
    bool read = true;
    for (char *rest = text.bytes, *line; read && (line = strsep(&rest, "\n")); origin.line++) {
        line += strspn(line, " \t");
        read =
            !*line || *line == '#' || add_header(target, line, error) || failed_at(error, origin);
    }
    text_free(&text);
    return read;
}

static bool read_headers(struct target *target, struct call *call)
{
    const word_array *headers = &call->options.values[OPTION_HEADER];
    for (size_t index = 0; index < headers->count; index++) {
        const char *given = headers->items[index];
        if (*given == '@' ? !add_headers_of_file(target, given + 1, &call->error)
                          : !add_header(target, given, &call->error) &&
                                !failed_at(&call->error, ((struct origin){"--header", 0})))
            return false;
    }
    return true;
}

static bool read_fields(struct target *target, struct call *call)
{
    const word_array *fields = &call->options.values[OPTION_FIELD];
    target->fields = json_object();
    for (size_t index = 0; index < fields->count; index++) {
        const char *text = fields->items[index];
        size_t length = strcspn(text, "=");
        if (length == 0 || !text[length])
            return fail(&call->error, "--field: write KEY=VALUE, as in partition=debug");
        const char *key = arena_copy(&target->arena, text, length);
        json_error_t flaw;
        json_t *value = json_loads(text + length + 1, JSON_DECODE_ANY, &flaw);
        if (!value && text[length + 1] && strchr("{[", text[length + 1]))
            return fail(&call->error, "--field %.80s: the value is not JSON, at its character %d",
                        key, flaw.position);
        json_put(target->fields, key, value ? value : json_string(text + length + 1));
    }
    return true;
}

static bool read_version(struct target *target, struct call *call)
{
    const char *text = option_value(&call->options, OPTION_API_VERSION);
    if (!text)
        return true;
    text += *text == 'v';
    text += strncmp(text, "0.0.", strlen("0.0.")) == 0 ? strlen("0.0.") : 0;
    target->version =
        strlen(text) == 2 && strspn(text, "0123456789") == 2 ? (int)strtol(text, NULL, 10) : 0;
    return target->version ||
           fail(&call->error, "--api-version: write it as slurmrestd does, such as v0.0.40");
}

static bool read_file_name(struct call *call, enum option option, const char **path)
{
    *path = option_value(&call->options, option);
    return !*path || access(*path, R_OK) == 0 ||
           fail(&call->error, "%s: cannot read %s: %m", OPTIONS[option].name, *path);
}

bool target_read(struct target *target, struct call *call)
{
    const char *api = option_value(&call->options, OPTION_API);
    if (!(target->api = api_named(api ? api : "ray", &call->error)))
        return failed_at(&call->error, ((struct origin){"--api", 0}));
    target->user = option_value(&call->options, OPTION_USER);
    if (target->user && (!*target->user || has_controls(target->user)))
        return fail(&call->error, "--user: give a user's name");
    if (!token_read(call, target->api->token_variable, &target->token))
        return false;
    if (target->token)
        array_push(&target->secrets, target->token);
    return read_url(target, call) && read_headers(target, call) && read_fields(target, call) &&
           read_version(target, call) &&
           read_file_name(call, OPTION_CA_FILE, &target->access.ca_file) &&
           read_file_name(call, OPTION_CERT, &target->access.certificate) &&
           target->api->prepare(target, &call->error);
}
