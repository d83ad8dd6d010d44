#include "loadgen/http/exec_plugin.h"

#include <nettle/base64.h>
#include <signal.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/io/json.h"
#include "base/util/date.h"
#include "base/util/memory.h"
#include "loadgen/http/credential_checks.h"
#include "loadgen/http/kubeconfig_values.h"

#define PLUGIN_TIMEOUT (30 * SECOND)
enum { MAX_PLUGIN_OUTPUT = 1 << 20 };

static const char *const API_VERSIONS[] = {"client.authentication.k8s.io/v1",
                                           "client.authentication.k8s.io/v1beta1"};

// ---- Reading the kubeconfig's `exec` ----

static bool read_arguments(struct exec_plugin *plugin, const struct doc *exec, struct arena *arena,
                           struct error *error)
{
    const struct doc *command;
    const struct doc *args;
    if (!kubeconfig_get(exec, "command", DOC_TEXT, &command, error) ||
        !kubeconfig_get(exec, "args", DOC_LIST, &args, error))
        return false;
    if (!command)
        return fail_at(error, exec->origin, "exec has no command; name the plugin's program");

    size_t count = doc_count(args, DOC_LIST);
    plugin->origin = command->origin;
    plugin->arguments = arena_zeroed(arena, count + 2, sizeof *plugin->arguments);

    // A bare name is looked up in PATH.
    plugin->arguments[0] = strchr(command->text, '/') ? doc_path(command, arena) : command->text;

    for (size_t index = 0; index < count; index++) {
        const struct doc *argument = args->items[index].value;
        if (argument->kind != DOC_TEXT)
            return fail_at(error, argument->origin,
                           "each of args must be a single value; put quotes around it");
        plugin->arguments[index + 1] = argument->text;
    }
    return true;
}

// A tree has only texts, so what YAML would not take for one is told by its looks.
static json_t *json_of_scalar(const char *text)
{
    json_t *literal = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_boolean(literal))
        return literal;

    json_decref(literal);
    return json_of_text(text);
}

// NOLINTNEXTLINE(misc-no-recursion): the reader bounds the depth of a tree
static json_t *json_of_doc(const struct doc *doc)
{
    if (doc->kind == DOC_TEXT)
        return json_of_scalar(doc->text);

    json_t *json = memory_checked(doc->kind == DOC_MAP ? json_object() : json_array());
    for (size_t index = 0; index < doc->count; index++) {
        const struct doc_item *item = &doc->items[index];
        if (doc->kind == DOC_MAP)
            json_put(json, item->key, json_of_doc(item->value));
        else
            json_array_append_new(json, json_of_doc(item->value));
    }
    return json;
}

static json_t *describe_cluster(const struct doc *cluster, struct kubeconfig *config)
{
    json_t *info = memory_checked(json_object());
    json_put(info, "server", json_of_text(config->server));

    if (config->ca_pem) {
        size_t size = strlen(config->ca_pem);
        char *encoded = arena_zeroed(&config->arena, BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);
        base64_encode_raw(encoded, size, (const uint8_t *)config->ca_pem);
        json_put(info, "certificate-authority-data", json_of_text(encoded));
    }

    const struct doc *extensions = doc_get(cluster, "extensions");
    for (size_t index = 0; index < doc_count(extensions, DOC_LIST); index++) {
        const struct doc *entry = extensions->items[index].value;
        const struct doc *settings = doc_get(entry, "extension");
        if (settings &&
            strcmp(doc_text_at(entry, "name"), "client.authentication.k8s.io/exec") == 0)
            json_put(info, "config", json_of_doc(settings));
    }
    return info;
}

// `cluster` is NULL unless the plugin is to be told of it.
static const char *exec_info_variable(const struct exec_plugin *plugin, const struct doc *cluster,
                                      struct kubeconfig *config)
{
    json_t *info =
        memory_checked(json_pack("{s:s, s:s, s:{s:b}}", "kind", "ExecCredential", "apiVersion",
                                 plugin->api_version, "spec", "interactive", false));
    if (cluster)
        json_put(json_object_get(info, "spec"), "cluster", describe_cluster(cluster, config));

    char *text = json_dump_exact(info);
    const char *variable = arena_format(&config->arena, "KUBERNETES_EXEC_INFO=%s", text);
    free(text);
    json_decref(info);
    return variable;
}

// Puts NAME=VALUE in the place of the variable with that name, or else at the end.
static void set_variable(const char **environment, const char *variable)
{
    size_t name_size = strcspn(variable, "=") + 1;
    while (*environment && strncmp(*environment, variable, name_size) != 0)
        environment++;
    *environment = variable;
}

static bool read_environment(struct exec_plugin *plugin, const struct doc *exec,
                             struct arena *arena, struct error *error)
{
    const struct doc *env;
    if (!kubeconfig_get(exec, "env", DOC_LIST, &env, error))
        return false;

    size_t own_count = 0;
    while (environ[own_count])
        own_count++;

    // There is room for KUBERNETES_EXEC_INFO, and for the NULL at the end.
    size_t count = doc_count(env, DOC_LIST);
    plugin->environment = arena_zeroed(arena, own_count + count + 2, sizeof *plugin->environment);
    for (size_t index = 0; index < own_count; index++)
        plugin->environment[index] = arena_text(arena, environ[index]);

    for (size_t index = 0; index < count; index++) {
        const struct doc *entry = env->items[index].value;
        const char *name = doc_text_at(entry, "name");
        if (!*name || strchr(name, '='))
            return fail_at(error, entry->origin, "each of env must be {name: NAME, value: VALUE}");
        set_variable(plugin->environment,
                     arena_format(arena, "%s=%s", name, doc_text_at(entry, "value")));
    }
    return true;
}

bool exec_plugin_read(struct exec_plugin *plugin, const struct doc *exec, const struct doc *cluster,
                      struct kubeconfig *config, struct error *error)
{
    *plugin = (struct exec_plugin){.api_version = doc_text_at(exec, "apiVersion"),
                                   .timeout = PLUGIN_TIMEOUT};
    if (names_find(NAMES(API_VERSIONS), plugin->api_version) == NO_INDEX)
        return fail_at(error, exec->origin,
                       "the apiVersion of exec must be %s or %s; have your cloud's tool write the "
                       "kubeconfig again",
                       API_VERSIONS[0], API_VERSIONS[1]);

    if (strcmp(doc_text_at(exec, "interactiveMode"), "Always") == 0)
        return fail_at(error, doc_get(exec, "interactiveMode")->origin,
                       "interactiveMode: Always is not supported, since a test cannot wait for a "
                       "person; log in first, and make it IfAvailable");

    if (kubeconfig_is_set(exec, "installHint"))
        plugin->install_hint = doc_text_at(exec, "installHint");
    if (!read_arguments(plugin, exec, &config->arena, error) ||
        !read_environment(plugin, exec, &config->arena, error))
        return false;

    if (!kubeconfig_is_set(exec, "provideClusterInfo"))
        cluster = NULL;
    set_variable(plugin->environment, exec_info_variable(plugin, cluster, config));
    return true;
}

// ---- Reading the plugin's answer ----

static const char *copy_member(const json_t *answer, const char *path, struct arena *arena)
{
    const char *text = json_text(answer, path);
    return *text ? arena_text(arena, text) : NULL;
}

static bool read_expiry(const json_t *answer, int64_t *expires, struct error *error)
{
    const char *text = json_text(answer, "status.expirationTimestamp");
    *expires = NEVER;
    if (*text && date_parse(text, DATE_ORDER_UNKNOWN, expires) != DATE_READ)
        return fail(error, "gave an expirationTimestamp that is not a date");
    return true;
}

static bool read_answer(const struct exec_plugin *plugin, const json_t *answer, struct arena *arena,
                        struct kube_credential *credential, struct error *error)
{
    if (strcmp(json_text(answer, "kind"), "ExecCredential") != 0)
        return fail(error, "did not write an ExecCredential in JSON");
    if (strcmp(json_text(answer, "apiVersion"), plugin->api_version) != 0)
        return fail(error, "did not answer in %s, which is the apiVersion of exec",
                    plugin->api_version);

    credential->token = copy_member(answer, "status.token", arena);
    credential->certificate_pem = copy_member(answer, "status.clientCertificateData", arena);
    credential->key_pem = copy_member(answer, "status.clientKeyData", arena);

    const char *certificate = credential->certificate_pem;
    const char *key = credential->key_pem;
    if (!credential->token && !certificate && !key)
        return fail(error, "gave neither a token nor a certificate");
    if (credential->token && !is_sendable_token(credential->token))
        return fail(error, "gave a token with a space or a control character in it");

    bool has_pair = certificate && key && is_pem_certificate(certificate) && is_plain_pem_key(key);
    if ((certificate || key) && !has_pair)
        return fail(error, "did not give both a certificate and its unencrypted key, in PEM");
    return read_expiry(answer, &credential->expires, error);
}

static bool read_outcome(const struct exec_plugin *plugin, const struct child *child,
                         struct arena *arena, struct kube_credential *credential,
                         struct error *error)
{
    if (child->timed_out)
        return fail(error, "was ended after %s, and may have been waiting for you to log in",
                    human_duration(in_seconds(plugin->timeout)).text);
    if (child->overflowed)
        return fail(error, "wrote more than %s", human_memory(MAX_PLUGIN_OUTPUT).text);
    if (!child->succeeded)
        return fail(error, "failed, as it does when your login has expired");

    json_t *answer = json_loads(child->out, 0, NULL);
    bool is_read = read_answer(plugin, answer, arena, credential, error);
    json_decref(answer);
    return is_read;
}

// ---- Running it ----

static void end_with_plugin(int signal_number)
{
    child_kill_running();
    raise(signal_number);
}

// The plugin has its own process group, so a Ctrl-C that ends this process would leave it running.
static struct child run_child(const struct exec_plugin *plugin)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction ending = {.sa_handler = end_with_plugin, .sa_flags = (int)SA_RESETHAND};
    struct sigaction previous[LENGTH(SIGNALS)];
    for (size_t index = 0; index < LENGTH(SIGNALS); index++) {
        sigaction(SIGNALS[index], NULL, &previous[index]);
        if (previous[index].sa_handler == SIG_DFL)
            sigaction(SIGNALS[index], &ending, NULL);
    }

    struct child child = child_run_within(plugin->arguments,
                                          (struct child_limits){.environment = plugin->environment,
                                                                .timeout = plugin->timeout,
                                                                .max_output = MAX_PLUGIN_OUTPUT});

    for (size_t index = 0; index < LENGTH(SIGNALS); index++)
        sigaction(SIGNALS[index], &previous[index], NULL);
    return child;
}

static void explain_missing(const struct exec_plugin *plugin, struct error *error)
{
    const char *command = plugin->arguments[0];
    if (strchr(command, ' '))
        error_write(error, true,
                    "cannot be run; there is no shell, so its arguments belong under args");
    else
        error_write(error, true, "cannot be run; install it, or put its folder in PATH");

    if (plugin->install_hint)
        error_append(error, ". The kubeconfig says: %s", plugin->install_hint);
}

bool exec_plugin_run(const struct exec_plugin *plugin, struct arena *arena,
                     struct kube_credential *credential, struct error *error)
{
    struct child child = run_child(plugin);
    bool has_credential = child.started && read_outcome(plugin, &child, arena, credential, error);
    child_free(&child);
    if (has_credential)
        return true;

    // What a plugin writes on either stream may hold a secret, so the user must ask it directly.
    if (child.started)
        error_append(error, "; to see what it says, use kubectl with the same file and context");
    else
        explain_missing(plugin, error);

    // So may the words after the first, if the arguments were written into `command`.
    const char *command = plugin->arguments[0];
    error_prefix(error, "the exec plugin %.*s ", (int)strcspn(command, " "), command);
    error->is_environment = true;
    return failed_at(error, plugin->origin);
}
