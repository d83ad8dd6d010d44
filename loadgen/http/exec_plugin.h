// Gets a credential from a kubeconfig's `exec` plugin, such as `aws eks get-token`. The plugin is
// told of the request in KUBERNETES_EXEC_INFO, and answers with an ExecCredential on its output.
#pragma once

#include "base/io/doc.h"
#include "loadgen/http/kubeconfig.h"

struct exec_plugin {
    struct origin origin;
    const char *api_version;
    const char *install_hint; // or NULL
    const char **arguments;   // the command first, and NULL last
    const char **environment; // ending with NULL
    int64_t timeout;
};

// `exec` and `cluster` are those maps of the kubeconfig. The plugin lives in the config's arena.
bool exec_plugin_read(struct exec_plugin *plugin, const struct doc *exec, const struct doc *cluster,
                      struct kubeconfig *config, struct error *error);

// Runs it, with no shell and no input. The credential's texts live in `arena`.
bool exec_plugin_run(const struct exec_plugin *plugin, struct arena *arena,
                     struct kube_credential *credential, struct error *error);
