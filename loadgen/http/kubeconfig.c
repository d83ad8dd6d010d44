#include "loadgen/http/kubeconfig.h"

#include <pthread.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/util/clock.h"
#include "base/util/format.h"
#include "base/util/strings.h"
#include "loadgen/http/credential_checks.h"
#include "loadgen/http/exec_plugin.h"
#include "loadgen/http/kubeconfig_values.h"

// Whoever writes a token file replaces its token well before that expires, so it is read this
// often.
#define TOKEN_FILE_LIFETIME (2 * MINUTE)

#define KILL_INTERVAL (SECOND / 100)

// Where a newer credential comes from: the token file if there is one, and else the plugin.
struct credential_source {
    const struct doc *token_file;
    struct exec_plugin plugin;

    bool has_thread; // which is yet to be joined
    pthread_t thread;
    _Atomic bool is_ready;

    // Until it is ready, only the thread touches these.
    struct arena arena; // has the texts of all credentials from this source
    struct kube_credential fetched;
    bool has_succeeded;
    struct error error;
};

// To ignore one of these would be to reach another server, or as another user, than kubectl does.
struct unsupported_key {
    const char *key;
    const char *remedy;
};

#define NO_IMPERSONATION "impersonation is not done, so use that user's own credential"

static const struct unsupported_key UNSUPPORTED_OF_CLUSTER[] = {
    {"proxy-url", "a test would measure the proxy, so run it where the server can be reached"},
    {"insecure-skip-tls-verify", "certificates are always checked, so give certificate-authority"},
    {"tls-server-name", "put a name that the server's certificate has in `server`"},
};

static const struct unsupported_key UNSUPPORTED_OF_USER[] = {
    {"auth-provider", "use an exec plugin, such as kubelogin or gke-gcloud-auth-plugin"},
    {"username", "Kubernetes no longer takes passwords, so use a token or a certificate"},
    {"password", "Kubernetes no longer takes passwords, so use a token or a certificate"},
    {"as", NO_IMPERSONATION},
    {"as-uid", NO_IMPERSONATION},
    {"as-groups", NO_IMPERSONATION},
    {"as-user-extra", NO_IMPERSONATION},
};

static const struct pem_key AUTHORITY = {.key = "certificate-authority",
                                         .is_valid = is_pem_certificate,
                                         .expected = "a certificate in PEM"};
static const struct pem_key CLIENT_CERTIFICATE = {.key = "client-certificate",
                                                  .is_valid = is_pem_certificate,
                                                  .expected = "a certificate in PEM"};
static const struct pem_key CLIENT_KEY = {.key = "client-key",
                                          .is_valid = is_plain_pem_key,
                                          .expected = "an unencrypted private key in PEM"};

static bool refuse_unsupported(const struct doc *map, const struct unsupported_key *keys,
                               size_t count, struct error *error)
{
    for (size_t index = 0; index < count; index++)
        if (kubeconfig_is_set(map, keys[index].key))
            return fail_at(error, doc_get(map, keys[index].key)->origin, "%s is not supported; %s",
                           keys[index].key, keys[index].remedy);
    return true;
}

// ---- Contexts, clusters and users, which are lists of {name: NAME, KIND: {...}} ----

static void append_names(const struct doc *list, struct error *error)
{
    for (size_t index = 0; index < list->count; index++)
        error_append(error, "%s%s", index > 0 ? ", " : "",
                     doc_text_at(list->items[index].value, "name"));
}

// The entry is NULL if none has this name.
static bool find_entry(const struct doc *list, const char *name, const struct doc **entry,
                       struct error *error)
{
    *entry = NULL;
    for (size_t index = 0; index < doc_count(list, DOC_LIST); index++) {
        const struct doc *candidate = list->items[index].value;
        if (strcmp(doc_text_at(candidate, "name"), name) != 0)
            continue;
        if (*entry)
            return fail_at(error, candidate->origin, "line %zu has the same name; rename one",
                           (*entry)->origin.line);
        *entry = candidate;
    }
    return true;
}

static bool choose_context(const struct doc *contexts, const char *name, const struct doc **entry,
                           struct error *error)
{
    if (!name && contexts->count == 1) {
        *entry = contexts->items[0].value;
        return true;
    }

    if (name && !find_entry(contexts, name, entry, error))
        return false;
    if (name && *entry)
        return true;

    if (name)
        error_write(error, false, "there is no context '%.200s'; give --context one of: ", name);
    else
        error_write(error, false,
                    "there are several contexts, and current-context is never used, so that no "
                    "cluster is loaded by mistake; give --context one of: ");
    append_names(contexts, error);
    return failed_at(error, contexts->origin);
}

// Finds the settings of the "cluster" or the "user" that a context names. They are NULL if it names
// none, or if they are empty.
static bool find_part(const struct doc *root, const struct doc *context, const char *kind,
                      const struct doc **settings, struct error *error)
{
    const struct doc *name;
    *settings = NULL;
    if (!kubeconfig_get(context, kind, DOC_TEXT, &name, error))
        return false;
    if (!name)
        return true;

    struct phrase list_key = phrase_of("%ss", kind);
    const struct doc *entry;
    if (!find_entry(doc_get(root, list_key.text), name->text, &entry, error))
        return false;
    if (!entry)
        return fail_at(error, name->origin,
                       "this %s is not among the file's %s; `kubectl config view --minify "
                       "--flatten` writes a context as one whole file",
                       kind, list_key.text);
    return kubeconfig_get(entry, kind, DOC_MAP, settings, error);
}

// ---- The cluster ----

static bool read_cluster(struct kubeconfig *config, const struct doc *cluster, struct error *error)
{
    const struct doc *server;
    if (!refuse_unsupported(cluster, UNSUPPORTED_OF_CLUSTER, LENGTH(UNSUPPORTED_OF_CLUSTER),
                            error) ||
        !kubeconfig_get(cluster, "server", DOC_TEXT, &server, error))
        return false;
    if (!server)
        return fail_at(error, cluster->origin,
                       "the cluster has no server; give one such as https://example.org:6443");

    // The URL is shown and saved, so it may hold nothing secret.
    const char *url = server->text;
    bool has_scheme = starts_with(url, "https://") || starts_with(url, "http://");
    if (!has_scheme || strpbrk(url, "@?# \n"))
        return fail_at(error, server->origin,
                       "server must be a URL such as https://example.org:6443, without a user, a "
                       "password or a query");

    config->server = url;
    return kubeconfig_get_pem(cluster, AUTHORITY, &config->arena, &config->ca_pem, error);
}

// ---- The user ----

// Returns the token without the white space around it, or NULL if it cannot be sent.
static const char *trimmed_token(const char *text, struct arena *arena)
{
    text += strspn(text, " \t\n");
    size_t size = strlen(text);
    while (size > 0 && strchr(" \t\n", text[size - 1]))
        size--;

    const char *token = arena_copy(arena, text, size);
    return is_sendable_token(token) ? token : NULL;
}

static bool read_token_file(const struct doc *name, struct arena *arena,
                            struct kube_credential *credential, struct error *error)
{
    char *contents = kubeconfig_load_file("tokenFile", name, error);
    if (!contents)
        return false;

    credential->token = trimmed_token(contents, arena);
    credential->expires = clock_now(CLOCK_REALTIME) + TOKEN_FILE_LIFETIME;
    free(contents);
    if (!credential->token)
        return fail_at(error, name->origin,
                       "the file that tokenFile names must hold one token, and nothing else");
    return true;
}

static bool read_certificate(struct kubeconfig *config, const struct doc *user, struct error *error)
{
    struct kube_credential *credential = &config->credential;
    struct arena *arena = &config->arena;
    if (!kubeconfig_get_pem(user, CLIENT_CERTIFICATE, arena, &credential->certificate_pem, error) ||
        !kubeconfig_get_pem(user, CLIENT_KEY, arena, &credential->key_pem, error))
        return false;

    if (credential->certificate_pem && !credential->key_pem)
        return fail_at(error, user->origin, "the user has a certificate; add its client-key");
    if (credential->key_pem && !credential->certificate_pem)
        return fail_at(error, user->origin, "the user has a key; add its client-certificate");
    return true;
}

static bool read_token(struct kubeconfig *config, const struct doc *user, struct error *error)
{
    const struct doc *token;
    if (!kubeconfig_get(user, "token", DOC_TEXT, &token, error))
        return false;
    if (!token)
        return true;

    config->credential.token = trimmed_token(token->text, &config->arena);
    if (!config->credential.token)
        return fail_at(error, token->origin,
                       "the token has a space or a control character in it; give the token alone");
    if (strcmp(config->credential.token, "REDACTED") == 0)
        return fail_at(error, token->origin,
                       "the token was left out; give `kubectl config view` the option --raw");
    return true;
}

// As in kubectl, a token file comes before a token, and a plugin is only for a user with no other
// credential.
static bool read_user(struct kubeconfig *config, const struct doc *user, const struct doc *cluster,
                      bool runs_plugin, struct error *error)
{
    struct credential_source *source = config->source;
    const struct doc *exec;
    if (!refuse_unsupported(user, UNSUPPORTED_OF_USER, LENGTH(UNSUPPORTED_OF_USER), error) ||
        !kubeconfig_get(user, "tokenFile", DOC_TEXT, &source->token_file, error) ||
        !kubeconfig_get(user, "exec", DOC_MAP, &exec, error) ||
        !read_certificate(config, user, error))
        return false;

    if (source->token_file) {
        config->is_renewable = true;
        return kubeconfig_renew(config, error);
    }

    if (!read_token(config, user, error))
        return false;
    if (config->credential.token || config->credential.certificate_pem)
        return true;
    if (!exec)
        return fail_at(error, user->origin,
                       "the user has no credential; give token, tokenFile, client-certificate or "
                       "exec, with a space after the colon");

    config->is_renewable = true;
    if (!exec_plugin_read(&source->plugin, exec, cluster, config, error))
        return false;
    return !runs_plugin || kubeconfig_renew(config, error);
}

static bool read_context(struct kubeconfig *config, const struct doc *root, const struct doc *entry,
                         bool runs_plugin, struct error *error)
{
    const struct doc *context;
    const struct doc *cluster;
    const struct doc *user;
    if (!kubeconfig_get(entry, "context", DOC_MAP, &context, error) ||
        !find_part(root, context, "cluster", &cluster, error) ||
        !find_part(root, context, "user", &user, error))
        return false;
    if (!cluster)
        return fail_at(error, entry->origin,
                       "the context has no cluster with a server; name one under `context`");

    if (!read_cluster(config, cluster, error))
        return false;

    // A server behind `kubectl proxy` needs no user.
    return !user || read_user(config, user, cluster, runs_plugin, error);
}

bool kubeconfig_load(struct kubeconfig *config, const char *path, const char *context,
                     bool runs_plugin, struct error *error)
{
    *config = (struct kubeconfig){.credential.expires = NEVER};
    config->source = arena_zeroed(&config->arena, 1, sizeof *config->source);

    const struct doc *root;
    const struct doc *contexts;
    if (!kubeconfig_read_tree(arena_text(&config->arena, path), &config->arena, &root, error) ||
        !kubeconfig_get(root, "contexts", DOC_LIST, &contexts, error))
        return false;
    if (!contexts)
        return fail(error,
                    "%s:1: there are no contexts; give a kubeconfig, such as `kubectl config view "
                    "--minify --flatten` writes",
                    path);

    const struct doc *entry = NULL;
    if (!choose_context(contexts, context, &entry, error))
        return false;
    return read_context(config, root, entry, runs_plugin, error);
}

// ---- Renewal ----

static void *fetch_credential(void *context)
{
    struct credential_source *source = context;
    if (source->token_file)
        source->has_succeeded =
            read_token_file(source->token_file, &source->arena, &source->fetched, &source->error);
    else
        source->has_succeeded =
            exec_plugin_run(&source->plugin, &source->arena, &source->fetched, &source->error);

    source->is_ready = true;
    return NULL;
}

void kubeconfig_begin_renewal(struct kubeconfig *config)
{
    struct credential_source *source = config->source;
    if (source->has_thread || source->is_ready)
        return;

    source->fetched = config->credential;
    source->has_thread = pthread_create(&source->thread, NULL, fetch_credential, source) == 0;
    if (!source->has_thread)
        fetch_credential(source);
}

bool kubeconfig_renewal_is_ready(const struct kubeconfig *config)
{
    return config->source->is_ready;
}

bool kubeconfig_renew(struct kubeconfig *config, struct error *error)
{
    struct credential_source *source = config->source;
    kubeconfig_begin_renewal(config);
    if (source->has_thread)
        pthread_join(source->thread, NULL);
    source->has_thread = false;
    source->is_ready = false;

    if (source->has_succeeded)
        config->credential = source->fetched;
    else
        *error = source->error;
    return source->has_succeeded;
}

// The thread may be yet to start its plugin, so one kill is not enough.
static void abandon_renewal(struct credential_source *source)
{
    while (!source->is_ready) {
        child_kill_running();
        usleep(KILL_INTERVAL);
    }
    pthread_join(source->thread, NULL);
}

void kubeconfig_free(struct kubeconfig *config)
{
    struct credential_source *source = config->source;
    if (source && source->has_thread)
        abandon_renewal(source);
    if (source)
        arena_free(&source->arena);

    arena_free(&config->arena);
    *config = (struct kubeconfig){0};
}
