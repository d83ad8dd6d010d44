#include "sim/capture/kube_pseudonyms.h"

#include <stdio.h>

#include "base/util/names.h"
#include "base/util/strings.h"

// A kind of value that is missing here is never replaced.
static const char *const PREFIXES[KUBE_VALUES] = {
    [KUBE_NAMESPACE] = "namespace",
    [KUBE_WORKLOAD] = "job",
    [KUBE_NODE] = "node",
    [KUBE_POOL] = "pool",
    [KUBE_QUEUE] = "queue",
    [KUBE_FLAVOR] = "flavor",
    [KUBE_PRIORITY_CLASS] = "priority",
    [KUBE_OTHER_NAME] = "name",
    [KUBE_LABEL_KEY] = "label",
    [KUBE_LABEL_VALUE] = "value",
};

// Every cluster has these, and some have a meaning of their own.
static const char *const COMMON_NAMES[] = {
    "",     "default", "kube-system", "system-node-critical", "system-cluster-critical",
    "true", "false",
};

// The starts of the keys that Kubernetes and the makers of GPUs define. Others, such as
// node-role.kubernetes.io/TEAM, may be a site's own.
static const char *const COMMON_KEY_STARTS[] = {
    "node.kubernetes.io/", "node-role.kubernetes.io/control-plane", "nvidia.com/", "amd.com/",
    "kueue.x-k8s.io/",
};

static bool is_common_key(const char *key)
{
    for (size_t index = 0; index < LENGTH(COMMON_KEY_STARTS); index++)
        if (starts_with(key, COMMON_KEY_STARTS[index]))
            return true;
    return kube_label_value(key) != KUBE_LABEL_VALUE;
}

static bool is_kept(enum kube_value value, const char *name)
{
    if (!PREFIXES[value] || names_find(NAMES(COMMON_NAMES), name) != NO_INDEX)
        return true;
    if (value == KUBE_LABEL_KEY)
        return is_common_key(name);

    // The operators Gt and Lt compare numbers.
    return value == KUBE_LABEL_VALUE && name[strspn(name, "0123456789")] == '\0';
}

const char *kube_pseudonym(struct kube_pseudonyms *pseudonyms, enum kube_value value,
                           const char *name)
{
    if (is_kept(value, name))
        return name;

    // The reader of nodes passes over such a label, and knows it by this word.
    bool is_timestamp = value == KUBE_LABEL_KEY && strstr(name, "timestamp");
    const char *prefix = is_timestamp ? "timestamp" : PREFIXES[value];

    uint32_t number = intern_add_text(&pseudonyms->names[value], name) + 1;
    snprintf(pseudonyms->latest, sizeof pseudonyms->latest, "%s%u", prefix, number);
    return pseudonyms->latest;
}

void kube_pseudonyms_free(struct kube_pseudonyms *pseudonyms)
{
    for (enum kube_value value = 0; value < KUBE_VALUES; value++)
        intern_free(&pseudonyms->names[value]);
}
