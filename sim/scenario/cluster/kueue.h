// What Kueue's objects say, as the very keys that a scenario's `policy` could have: ClusterQueues
// and Cohorts as `accounts`, ResourceFlavors as `flavors`, and WorkloadPriorityClasses as `qos`.
#pragma once

#include "base/util/warnings.h"
#include "workloads/kubernetes/objects.h"

// Whether the object is one of Kueue's, in any version.
bool kueue_reads(const struct kube_object *object);

// Adds to `keys`, which may be NULL, and passes over other objects. What it adds lives in `arena`,
// and borrows from the objects.
bool kueue_read(const struct doc **keys, struct kube_objects objects, struct arena *arena,
                struct warnings *warnings, struct error *error);
