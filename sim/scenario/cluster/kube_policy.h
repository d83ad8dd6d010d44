// What a Kubernetes site's KubeSchedulerConfiguration, PriorityClasses and ResourceQuotas say, as
// the very keys that a scenario's `policy` could have. So there is one reader and one set of checks
// for both, and a scenario's own keys can be laid over the site's.
#pragma once

#include "base/util/warnings.h"
#include "workloads/kubernetes/objects.h"

// Whether the object is of one of those kinds.
bool kube_policy_reads(const struct kube_object *object);

// Passes over objects of other kinds. The keys are NULL if there are none. They live in `arena`,
// and borrow from the objects.
bool kube_policy_read(const struct doc **keys, struct kube_objects objects, struct arena *arena,
                      struct warnings *warnings, struct error *error);
