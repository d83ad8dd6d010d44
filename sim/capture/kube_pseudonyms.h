// Pseudonyms for the names in a Kubernetes cluster. A name has one pseudonym wherever it stands for
// the same kind of thing, so selectors, tolerations and references match as they did.
#pragma once

#include "base/util/intern.h"
#include "sim/capture/kube_fields.h"

// A zeroed one has given none yet.
struct kube_pseudonyms {
    struct intern names[KUBE_VALUES]; // in the order in which they were first seen
    char latest[64];
};

// Returns the name itself if it identifies nobody. A pseudonym lasts until the next is asked for.
const char *kube_pseudonym(struct kube_pseudonyms *pseudonyms, enum kube_value value,
                           const char *name);

void kube_pseudonyms_free(struct kube_pseudonyms *pseudonyms);
