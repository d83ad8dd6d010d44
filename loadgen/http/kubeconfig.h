// Reads from a kubeconfig file how to reach a Kubernetes API server, and with what credential.
//
// No message of these functions holds a token, a key, or anything that an `exec` plugin was
// given or wrote.
#pragma once

#include "base/util/arena.h"
#include "base/util/error.h"
#include "base/util/units.h"

// What proves who we are. Each text is NULL where there is none.
struct kube_credential {
    const char *token;
    const char *certificate_pem; // the client's own
    const char *key_pem;

    // In microseconds since 1970, when it must have been renewed; NEVER if nothing says so.
    int64_t expires;
};

// All of its texts, those of earlier credentials included, last until kubeconfig_free.
struct kubeconfig {
    const char *server; // a URL, as the file has it
    const char *ca_pem; // or NULL for the system's authorities
    struct kube_credential credential;
    bool is_renewable; // the credential comes from a plugin or a file, which may give a newer one

    struct credential_source *source; // the reader's own
    struct arena arena;
};

// Reads the context with this name, and gets its first credential. `context` may be NULL only if
// the file has just one: `current-context` is whatever the user last worked on, so it never chooses
// among several. A dry run sets `runs_plugin` to false, and then may get no credential. Even if it
// fails, the kubeconfig must be freed.
bool kubeconfig_load(struct kubeconfig *config, const char *path, const char *context,
                     bool runs_plugin, struct error *error);

// Replaces the credential of a renewable kubeconfig, and keeps the old one if that fails. It waits
// for the plugin, for a limited time. The caller may have signals blocked.
bool kubeconfig_renew(struct kubeconfig *config, struct error *error);

// A cloud's plugin takes seconds, for which a test must not stand still. The first starts a renewal
// on another thread, unless one is under way. Once the second is true, kubeconfig_renew takes its
// result without waiting.
void kubeconfig_begin_renewal(struct kubeconfig *config);
bool kubeconfig_renewal_is_ready(const struct kubeconfig *config);

// A zeroed kubeconfig may be freed too.
void kubeconfig_free(struct kubeconfig *config);
