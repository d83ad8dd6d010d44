// Asks a Kubernetes cluster through `kubectl get --raw`, which can only read. kubectl's own
// `get -o json` would hold a whole list in memory, at many times its size.
#pragma once

#include "base/util/arena.h"
#include "base/util/error.h"
#include "base/util/units.h"

struct kubectl {
    const char *context;
    const char *kubeconfig; // or NULL for kubectl's own choice of file
    int64_t timeout;
};

enum kubectl_outcome {
    KUBECTL_ANSWERED,
    KUBECTL_FORBIDDEN,
    KUBECTL_NOT_FOUND,
    KUBECTL_FAILED, // with an error
};

// The command up to its path, for the user to read.
const char *kubectl_command(const struct kubectl *kubectl, struct arena *arena);

// The caller frees the answer, which is NULL unless there is one.
enum kubectl_outcome kubectl_get(const struct kubectl *kubectl, const char *path, char **answer,
                                 struct error *error);
