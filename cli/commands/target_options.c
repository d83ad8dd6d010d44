#include "cli/commands/target_options.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/io/json.h"
#include "base/io/text.h"
#include "base/util/strings.h"
#include "cli/token.h"
#include "loadgen/targets/credential.h"

// A shorter word in a header is no secret, and hiding it would garble what the head says.
enum { MIN_SECRET_LENGTH = 6 };

// A line break in a header or an address would let it add headers of its own.
static bool has_control_characters(const char *text)
{
    for (const char *next = text; *next; next++)
        if ((unsigned char)*next < ' ' && *next != '\t')
            return true;
    return false;
}

// `host` may be followed by a port and a path.
static bool is_loopback(const char *host)
{
    if (starts_with(host, "127.") || starts_with(host, "[::1]"))
        return true;

    size_t length = strcspn(host, ":/");
    return substring_is(host, length, "localhost");
}

// What is wrong with an address may be a password in it, so no message here shows the address.
static bool read_url(struct target *target, const char *url, const char *source, struct call *call)
{
    if (!starts_with_any_case(url, "http://") && !starts_with_any_case(url, "https://"))
        return fail(&call->error, "%s: start with http:// or https://, as in http://127.0.0.1:8265",
                    source);

    const char *host = strstr(url, "//") + strlen("//");
    bool has_host = strcspn(host, ":/") > 0;
    if (!has_host || strpbrk(url, "@?# \t") || has_control_characters(url))
        return fail(&call->error,
                    "%s: give a host, with a port and a path if need be, and no more; "
                    "a password goes in --header or --token-file",
                    source);

    size_t length = strlen(url);
    while (url[length - 1] == '/')
        length--;
    target->http.url = arena_copy(&target->arena, url, length);

    if (target->token && starts_with_any_case(url, "http://") && !is_loopback(host))
        warn(&call->warnings,
             "the token crosses the network unencrypted; use https:// where the head has it");
    return true;
}

// Each word is hidden by itself, because a head may echo a credential without its scheme.
static void add_secrets(struct target *target, const char *header_value)
{
    char *rest = arena_text(&target->arena, header_value);
    while (rest) {
        const char *word = strsep(&rest, " \t;,=");
        if (strlen(word) >= MIN_SECRET_LENGTH)
            array_push(&target->secrets, word);
    }
}

static bool add_header(struct target *target, const char *line, struct origin origin,
                       struct error *error)
{
    size_t name_length = strcspn(line, ": \t");
    if (name_length == 0 || line[name_length] != ':' || has_control_characters(line))
        return fail_at(error, origin, "write a header as 'Name: value'");

    const char *header = arena_text(&target->arena, line);
    array_push(&target->http.headers, header);
    add_secrets(target, line + name_length + 1);
    return true;
}

// It cuts up `lines`. Blank lines and comments are skipped.
static bool add_header_lines(struct target *target, char *lines, const char *path,
                             struct error *error)
{
    for (struct origin origin = {.source = path, .line = 1}; lines; origin.line++) {
        const char *line = strsep(&lines, "\n");
        line += strspn(line, " \t");
        if (!*line || *line == '#')
            continue;
        if (!add_header(target, line, origin, error))
            return false;
    }
    return true;
}

// The value of a --header is a header, or @ and the path of a file of them.
static bool read_header_option(struct target *target, const char *value, struct error *error)
{
    if (*value != '@')
        return add_header(target, value, (struct origin){.source = "--header"}, error);

    const char *path = value + 1;
    struct text text;
    if (!text_load(&text, path, NULL, error))
        return false;

    bool ok = add_header_lines(target, text.bytes, path, error);
    text_free(&text);
    return ok;
}

static bool read_field_option(struct target *target, const char *text, struct error *error)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return fail(error, "--field: write KEY=VALUE, as in partition=debug");
    const char *key = arena_copy(&target->arena, text, (size_t)(equals - text));
    const char *written = equals + 1;

    // A value that is not JSON is a string, unless it was clearly meant to be JSON.
    json_error_t json_error;
    json_t *value = json_loads(written, JSON_DECODE_ANY, &json_error);
    if (!value && (*written == '{' || *written == '['))
        return fail(error, "--field %.80s: the value is not JSON, at its character %d", key,
                    json_error.position);
    if (!value)
        value = json_string(written);

    json_put(target->extra_fields, key, value);
    return true;
}

static bool read_headers_and_fields(struct target *target, struct call *call)
{
    const word_array *headers = &call->options.values[OPTION_HEADER];
    for (size_t index = 0; index < headers->count; index++)
        if (!read_header_option(target, headers->items[index], &call->error))
            return false;

    const word_array *fields = &call->options.values[OPTION_FIELD];
    for (size_t index = 0; index < fields->count; index++)
        if (!read_field_option(target, fields->items[index], &call->error))
            return false;
    return true;
}

// libcurl reads the file only when it connects, and would then blame the head.
static bool read_path(struct call *call, enum option option, const char **path)
{
    *path = option_value(&call->options, option);
    if (*path && access(*path, R_OK) != 0)
        return fail(&call->error, "%s: cannot read %s: %s", OPTIONS[option].name, *path,
                    strerror(errno));
    return true;
}

static bool read_access_options(struct target *target, struct call *call)
{
    if (!options_refuse(&call->options, TAKES(CONTEXT), "is for --kubeconfig", &call->error))
        return false;
    if (!token_read(call, target->api->token_variable, &target->token))
        return false;
    if (target->token)
        array_push(&target->secrets, target->token);

    const char *url = option_value(&call->options, OPTION_TARGET);
    if (!url && target_has_pods(target))
        return fail(&call->error, "`stress` has no default cluster; name one with --kubeconfig "
                                  "FILE, or with --target URL");
    if (!url)
        return fail(
            &call->error,
            "`stress` has no default target; name one, as in --target http://127.0.0.1:8265");
    if (!read_url(target, url, "--target", call))
        return false;

    if (!read_path(call, OPTION_CA_FILE, &target->http.ca_file))
        return false;
    return read_path(call, OPTION_CERT, &target->http.certificate);
}

// The file's credential must go to the file's server and to no other, and so must no other token.
static bool read_kubeconfig(struct target *target, struct call *call)
{
    const struct options *options = &call->options;
    if (!options_refuse(options, TAKES(TARGET) | TAKES(TOKEN_FILE) | TAKES(CA_FILE) | TAKES(CERT),
                        "does not go with --kubeconfig, which names the server and the credential",
                        &call->error))
        return false;

    const char *path = option_value(options, OPTION_KUBECONFIG);
    bool runs_plugin = !option_given(options, OPTION_DRY_RUN);
    if (!kubeconfig_load(&target->kubeconfig, path, option_value(options, OPTION_CONTEXT),
                         runs_plugin, &call->error))
        return false;

    target->http.ca_pem = target->kubeconfig.ca_pem;
    credential_adopt(target);
    return read_url(target, target->kubeconfig.server, "--kubeconfig: `server`", call);
}

static bool read_access(struct target *target, struct call *call)
{
    option_set for_pods = TAKES(KUBECONFIG) | TAKES(CONTEXT) | TAKES(NAMESPACE) | TAKES(IMAGE);
    if (!target_has_pods(target) &&
        !options_refuse(&call->options, for_pods, "is for --api kubernetes", &call->error))
        return false;

    target->namespace = option_value(&call->options, OPTION_NAMESPACE);
    if (option_given(&call->options, OPTION_KUBECONFIG))
        return read_kubeconfig(target, call);
    return read_access_options(target, call);
}

bool target_options_read(struct target *target, struct call *call)
{
    if (!target_init(target, option_value(&call->options, OPTION_API), &call->error))
        return failed_at(&call->error, (struct origin){.source = "--api"});

    struct api_options api_options = {
        .user = option_value(&call->options, OPTION_USER),
        .api_version = option_value(&call->options, OPTION_API_VERSION),
        .image = option_value(&call->options, OPTION_IMAGE),
    };
    if (api_options.user && (!*api_options.user || has_control_characters(api_options.user)))
        return fail(&call->error, "--user: give a user's name");

    if (!read_access(target, call))
        return false;
    if (!read_headers_and_fields(target, call))
        return false;
    return target->api->configure(target, &api_options, &call->error);
}
