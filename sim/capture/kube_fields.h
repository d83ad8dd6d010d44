// The fields of each kind of Kubernetes object that a capture keeps. Whatever is not listed is left
// out, since an environment, a command or an annotation may hold a secret. A field that the
// readers in workloads/kubernetes or sim/scenario/cluster come to use must be added here.
#pragma once

#include <stdbool.h>

// What a value stands for, which decides how it is kept and what pseudonym it gets.
enum kube_value {
    KUBE_PLAIN,    // a word of the API, a number or a date
    KUBE_AMOUNTS,  // a map of resources
    KUBE_OBJECT,   // it has `members`
    KUBE_PRESENCE, // the readers only ask whether it is there, so it is saved as `true`

    KUBE_NAMESPACE,
    KUBE_WORKLOAD, // the name of a pod, a Job or their owner
    KUBE_NODE,
    KUBE_POOL,
    KUBE_QUEUE, // a ClusterQueue, a LocalQueue or a cohort
    KUBE_FLAVOR,
    KUBE_PRIORITY_CLASS,
    KUBE_OTHER_NAME,

    KUBE_LABEL_KEY,
    KUBE_LABEL_VALUE,  // of the label that its object's `key` names
    KUBE_LABELS,       // a map, all of which is kept
    KUBE_KNOWN_LABELS, // a map, of which only the keys that the readers know are kept

    KUBE_SLEEP, // a part of a container's command, which is kept only if all of that just sleeps
    KUBE_VALUES,
};

// A list of members ends with one that has no key. A value may also be a list of such values.
struct kube_member {
    const char *key;
    enum kube_value value;
    const struct kube_member *members;
};

extern const struct kube_member KUBE_NODE_FIELDS[];
extern const struct kube_member KUBE_POD_FIELDS[];
extern const struct kube_member KUBE_JOB_FIELDS[];
extern const struct kube_member KUBE_PRIORITY_CLASS_FIELDS[];
extern const struct kube_member KUBE_QUOTA_FIELDS[];
extern const struct kube_member KUEUE_CLUSTER_QUEUE_FIELDS[];
extern const struct kube_member KUEUE_LOCAL_QUEUE_FIELDS[];
extern const struct kube_member KUEUE_FLAVOR_FIELDS[];

// Whether this label or annotation of a pod or a Job is kept.
bool kube_label_is_known(const char *key);

// What the values of the label with this key stand for.
enum kube_value kube_label_value(const char *key);
