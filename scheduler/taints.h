// Kubernetes' taints and tolerations, as lists in kubectl's syntax.
//
// A taint is KEY[=VALUE]:EFFECT. A toleration is KEY[=VALUE][:EFFECT], and what it leaves out may
// be anything. The key `*` stands for every key.
#pragma once

#include <stdint.h>

#include "base/util/error.h"

// The errors name neither the key nor the place.
bool taints_check(const char *taints, struct error *error);
bool tolerations_check(const char *tolerations, struct error *error);

struct untolerated {
    int64_t barring; // NoSchedule and NoExecute
    int64_t avoided; // PreferNoSchedule
};

// Counts the taints that no toleration matches. Each list has passed its check, or is NULL.
struct untolerated taints_untolerated(const char *taints, const char *tolerations);
