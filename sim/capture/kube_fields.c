#include "sim/capture/kube_fields.h"

#include "base/util/names.h"

// clang-format off
#define FIELDS(...) {__VA_ARGS__, {0}}
#define PLAIN(name) {.key = (name), .value = KUBE_PLAIN}
#define AS(name, kind) {.key = (name), .value = KUBE_##kind}
#define WITH(name, list) {.key = (name), .value = KUBE_OBJECT, .members = (list)}
#define OF(name, ...) WITH(name, ((const struct kube_member[])FIELDS(__VA_ARGS__)))

// ---- Parts that several kinds have ----

static const struct kube_member REQUIREMENT[] = FIELDS(
    AS("key", LABEL_KEY), PLAIN("operator"), AS("values", LABEL_VALUE));

static const struct kube_member SELECTOR[] = FIELDS(
    AS("matchLabels", LABELS), WITH("matchExpressions", REQUIREMENT),
    WITH("matchFields", REQUIREMENT));

// A toleration has the same, and more.
static const struct kube_member TAINT[] = FIELDS(
    AS("key", LABEL_KEY), PLAIN("operator"), AS("value", LABEL_VALUE), PLAIN("effect"),
    PLAIN("tolerationSeconds"));

static const struct kube_member CONDITION[] = FIELDS(
    PLAIN("type"), PLAIN("status"), PLAIN("lastTransitionTime"));

static const struct kube_member RESOURCES[] = FIELDS(
    AS("requests", AMOUNTS), AS("limits", AMOUNTS));

// ---- Nodes ----

const struct kube_member KUBE_NODE_FIELDS[] = FIELDS(
    OF("metadata", AS("name", NODE), PLAIN("creationTimestamp"), AS("labels", LABELS)),
    OF("spec", PLAIN("unschedulable"), WITH("taints", TAINT)),
    OF("status", AS("capacity", AMOUNTS), AS("allocatable", AMOUNTS),
       OF("conditions", PLAIN("type"), PLAIN("status"))));

// ---- Pods and Jobs ----

static const struct kube_member WORKLOAD_METADATA[] = FIELDS(
    AS("name", WORKLOAD), AS("namespace", NAMESPACE),
    PLAIN("creationTimestamp"),
    AS("labels", KNOWN_LABELS), AS("annotations", KNOWN_LABELS),
    OF("ownerReferences", PLAIN("kind"), AS("name", WORKLOAD), PLAIN("controller")));

static const struct kube_member CONTAINER[] = FIELDS(
    WITH("resources", RESOURCES), PLAIN("restartPolicy"), AS("command", SLEEP), AS("args", SLEEP),
    OF("ports", PLAIN("hostPort")));

static const struct kube_member NODE_AFFINITY[] = FIELDS(
    OF("requiredDuringSchedulingIgnoredDuringExecution", WITH("nodeSelectorTerms", SELECTOR)),
    OF("preferredDuringSchedulingIgnoredDuringExecution", PLAIN("weight"),
       WITH("preference", SELECTOR)));

static const struct kube_member POD_SPEC[] = FIELDS(
    WITH("containers", CONTAINER), WITH("initContainers", CONTAINER),
    WITH("resources", RESOURCES), AS("overhead", AMOUNTS),
    AS("nodeName", NODE), AS("nodeSelector", LABELS), WITH("tolerations", TAINT),
    OF("affinity", WITH("nodeAffinity", NODE_AFFINITY), AS("podAffinity", PRESENCE),
       AS("podAntiAffinity", PRESENCE)),
    PLAIN("priority"), AS("priorityClassName", PRIORITY_CLASS), PLAIN("preemptionPolicy"),
    PLAIN("schedulerName"), PLAIN("activeDeadlineSeconds"),
    AS("schedulingGates", PRESENCE), AS("topologySpreadConstraints", PRESENCE),
    AS("resourceClaims", PRESENCE), AS("workloadRef", PRESENCE),
    AS("runtimeClassName", OTHER_NAME),
    OF("volumes", AS("persistentVolumeClaim", PRESENCE), AS("ephemeral", PRESENCE)));

static const struct kube_member CONTAINER_STATUS[] = FIELDS(
    OF("state", OF("terminated", PLAIN("finishedAt"))));

const struct kube_member KUBE_POD_FIELDS[] = FIELDS(
    WITH("metadata", WORKLOAD_METADATA),
    WITH("spec", POD_SPEC),
    OF("status", PLAIN("phase"), PLAIN("startTime"), WITH("conditions", CONDITION),
       WITH("containerStatuses", CONTAINER_STATUS),
       WITH("initContainerStatuses", CONTAINER_STATUS)));

const struct kube_member KUBE_JOB_FIELDS[] = FIELDS(
    WITH("metadata", WORKLOAD_METADATA),
    OF("spec", PLAIN("parallelism"), PLAIN("completions"), PLAIN("completionMode"),
       PLAIN("suspend"), PLAIN("backoffLimit"), PLAIN("activeDeadlineSeconds"),
       AS("podFailurePolicy", PRESENCE), AS("successPolicy", PRESENCE),
       PLAIN("maxFailedIndexes"), AS("managedBy", OTHER_NAME),
       OF("template", OF("metadata", AS("labels", KNOWN_LABELS), AS("annotations", KNOWN_LABELS)),
          WITH("spec", POD_SPEC))),
    OF("status", PLAIN("startTime"), PLAIN("completionTime"), PLAIN("active"), PLAIN("ready"),
       PLAIN("succeeded"), PLAIN("failed"), WITH("conditions", CONDITION)));

// ---- Priorities and quotas ----

const struct kube_member KUBE_PRIORITY_CLASS_FIELDS[] = FIELDS(
    OF("metadata", AS("name", PRIORITY_CLASS)),
    PLAIN("value"), PLAIN("globalDefault"), PLAIN("preemptionPolicy"));

const struct kube_member KUBE_QUOTA_FIELDS[] = FIELDS(
    OF("metadata", AS("name", OTHER_NAME), AS("namespace", NAMESPACE)),
    OF("spec", AS("hard", AMOUNTS), PLAIN("scopes"),
       OF("scopeSelector", OF("matchExpressions", PLAIN("scopeName"), PLAIN("operator"),
                              AS("values", PRIORITY_CLASS)))));

// ---- Kueue ----

static const struct kube_member RESOURCE_GROUP[] = FIELDS(
    PLAIN("coveredResources"),
    OF("flavors", AS("name", FLAVOR),
       OF("resources", PLAIN("name"), PLAIN("nominalQuota"), PLAIN("borrowingLimit"),
          PLAIN("lendingLimit"))));

// A Cohort has some of the same.
const struct kube_member KUEUE_CLUSTER_QUEUE_FIELDS[] = FIELDS(
    OF("metadata", AS("name", QUEUE)),
    OF("spec", AS("cohort", QUEUE), AS("cohortName", QUEUE), AS("parentName", QUEUE),
       WITH("resourceGroups", RESOURCE_GROUP), WITH("namespaceSelector", SELECTOR),
       PLAIN("queueingStrategy"), PLAIN("stopPolicy"),
       OF("preemption", PLAIN("reclaimWithinCohort"), PLAIN("withinClusterQueue"),
          OF("borrowWithinCohort", PLAIN("policy"), PLAIN("maxPriorityThreshold"))),
       OF("flavorFungibility", PLAIN("whenCanBorrow"), PLAIN("whenCanPreempt"),
          PLAIN("preference")),
       OF("fairSharing", PLAIN("weight")), OF("admissionScope", PLAIN("admissionMode")),
       AS("admissionChecks", OTHER_NAME),
       OF("admissionChecksStrategy", OF("admissionChecks", AS("name", OTHER_NAME)))));

const struct kube_member KUEUE_LOCAL_QUEUE_FIELDS[] = FIELDS(
    OF("metadata", AS("name", QUEUE), AS("namespace", NAMESPACE)),
    OF("spec", AS("clusterQueue", QUEUE), PLAIN("stopPolicy"), OF("fairSharing", PLAIN("weight"))));

const struct kube_member KUEUE_FLAVOR_FIELDS[] = FIELDS(
    OF("metadata", AS("name", FLAVOR)),
    OF("spec", AS("nodeLabels", LABELS), WITH("nodeTaints", TAINT), WITH("tolerations", TAINT),
       AS("topologyName", OTHER_NAME)));
// clang-format on

// ---- Labels ----

struct label_meaning {
    const char *key;
    enum kube_value value;
};

static const struct label_meaning WORKLOAD_LABELS[] = {
    {"batch.kubernetes.io/job-completion-index", KUBE_PLAIN},
    {"kueue.x-k8s.io/queue-name", KUBE_QUEUE},
    {"kueue.x-k8s.io/priority-class", KUBE_PRIORITY_CLASS},
    {"kueue.x-k8s.io/local-queue-name", KUBE_QUEUE},
    {"kueue.x-k8s.io/max-exec-time-seconds", KUBE_PLAIN},

    // These are not modelled, which the readers say.
    {"kueue.x-k8s.io/job-min-parallelism", KUBE_PLAIN},
    {"kueue.x-k8s.io/podset-required-topology", KUBE_LABEL_KEY},
    {"kueue.x-k8s.io/podset-preferred-topology", KUBE_LABEL_KEY},
    {"kueue.x-k8s.io/podset-slice-required-topology", KUBE_LABEL_KEY},
    {"kueue.x-k8s.io/podset-unconstrained-topology", KUBE_PLAIN},
    {"kueue.x-k8s.io/pod-group-name", KUBE_OTHER_NAME},
    {"scheduling.k8s.io/group-name", KUBE_OTHER_NAME},
    {"scheduling.x-k8s.io/pod-group", KUBE_OTHER_NAME},
    {"gpu-fraction", KUBE_PLAIN},
    {"gpu-memory", KUBE_PLAIN},
};

static const struct label_meaning OTHER_LABELS[] = {
    {"kubernetes.io/hostname", KUBE_NODE},
    {"metadata.name", KUBE_NODE},
    {"kubernetes.io/metadata.name", KUBE_NAMESPACE},
    {"kubernetes.io/arch", KUBE_PLAIN},
    {"kubernetes.io/os", KUBE_PLAIN},
    {"node.kubernetes.io/instance-type", KUBE_PLAIN},
    {"topology.kubernetes.io/region", KUBE_PLAIN},
    {"topology.kubernetes.io/zone", KUBE_PLAIN},

    // The model of a node's GPUs.
    {"nvidia.com/gpu.product", KUBE_PLAIN},
    {"amd.com/gpu.product-name", KUBE_PLAIN},
    {"cloud.google.com/gke-accelerator", KUBE_PLAIN},
    {"karpenter.k8s.aws/instance-gpu-name", KUBE_PLAIN},
    {"k8s.amazonaws.com/accelerator", KUBE_PLAIN},
    {"gpu.nvidia.com/model", KUBE_PLAIN},
    {"gpu.intel.com/product", KUBE_PLAIN},
    {"accelerator", KUBE_PLAIN},
    {"nvidia.com/gpu.memory", KUBE_PLAIN},
    {"nvidia.com/gpu.replicas", KUBE_PLAIN},

    // The name of its pool.
    {"cloud.google.com/gke-nodepool", KUBE_POOL},
    {"eks.amazonaws.com/nodegroup", KUBE_POOL},
    {"alpha.eksctl.io/nodegroup-name", KUBE_POOL},
    {"karpenter.sh/nodepool", KUBE_POOL},
    {"kubernetes.azure.com/agentpool", KUBE_POOL},
    {"kops.k8s.io/instancegroup", KUBE_POOL},
};

bool kube_label_is_known(const char *key)
{
    return names_find(NAMES(WORKLOAD_LABELS), key) != NO_INDEX;
}

enum kube_value kube_label_value(const char *key)
{
    uint32_t row = names_find(NAMES(WORKLOAD_LABELS), key);
    if (row != NO_INDEX)
        return WORKLOAD_LABELS[row].value;

    row = names_find(NAMES(OTHER_LABELS), key);
    return row == NO_INDEX ? KUBE_LABEL_VALUE : OTHER_LABELS[row].value;
}
