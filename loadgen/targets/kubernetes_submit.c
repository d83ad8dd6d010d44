// Describes a job to Kubernetes: as a batch/v1 Job with a pod for each task, which only sleeps.
#include "loadgen/targets/kubernetes.h"

#include "base/io/json.h"
#include "base/util/memory.h"
#include "loadgen/targets/api_support.h"
#include "workloads/model/request_source.h"

// A Job's deadline counts its wait too, so it must not come before the test is over. And a finished
// Job must be there for the test to see. So both its deadline and its time to live are this much
// longer than the test may be.
#define LIFETIME_MARGIN (5 * MINUTE)

enum { NOBODY = 65534 }; // the id of that user

static void warn_of_changes(const struct sleep_job *job, struct warnings *warnings)
{
    const struct request *request = job->request;
    const struct request_source *source = request_source(request);

    if (request->gpus % WHOLE != 0)
        warn(warnings, "Kubernetes takes only whole GPUs, so smaller amounts are rounded up");
    if (request->gpu_model)
        warn(warnings, "Kubernetes is not told `gpu_model`; ask for one with a label, as in "
                       "labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}");
    if (source->constraint || (source->partition_name && *source->partition_name))
        warn(warnings, "Kubernetes has no partitions or constraints; choose nodes with `labels`");
    if (job->runtime > job->limit)
        warn(warnings, "Kubernetes is not told a job's `limit`, so jobs sleep past it there");
    if (request->tasks > 1)
        warn(warnings, "a gang is sent as an Indexed Job, whose pods start one by one unless the "
                       "cluster has gang admission. It counts as started when its last pod runs");

    warn_of_unsent_attrs("Kubernetes", request, 0,
                         "a --field such as pod.priorityClassName=low applies to every job",
                         warnings);
}

bool kubernetes_check_job(const struct target *target, const struct sleep_job *job,
                          struct warnings *warnings, struct error *error)
{
    (void)target;

    const struct request *request = job->request;
    if (!request_is_plain(request))
        return fail(error, "a Job's pods are all alike, which cannot say all that its `sbatch` or "
                           "`bundles` does; give plain job fields, and the rest with --field");
    if (request->tasks > 1 && task_layout_of(request) == LAYOUT_OTHER)
        return fail(error, "pod affinity cannot say its `nodes` or `max_per_node`; leave them out, "
                           "or ask for one node, or for one task to a node");

    for (const struct resource *each = request->resources; each && each->name; each++) {
        if (!strchr(each->name, '/') && !strstr(each->name, "hugepages-") &&
            strcmp(each->name, "ephemeral-storage") != 0)
            return fail(error,
                        "Kubernetes has no resource `%.80s`; name it with its domain, as in "
                        "example.com/fpga",
                        each->name);
    }

    warn_of_changes(job, warnings);
    return true;
}

static void put_quantity(json_t *amounts, const char *name, int64_t amount, const char *suffix)
{
    if (amount > 0)
        json_put(amounts, name, json_sprintf("%lld%s", (long long)amount, suffix));
}

// Requests and limits are equal, because a quota or a LimitRange may insist on either.
static json_t *resources_of(const struct request *request)
{
    json_t *amounts = json_object();
    put_quantity(amounts, "cpu", divide_rounding_up(request->cpus, WHOLE / 1000), "m");
    put_quantity(amounts, "memory", request->memory, "");
    put_quantity(amounts, "nvidia.com/gpu", divide_rounding_up(request->gpus, WHOLE), "");
    for (const struct resource *each = request->resources; each && each->name; each++)
        put_quantity(amounts, each->name, divide_rounding_up(each->amount, WHOLE), "");

    return json_pack("{so so}", "requests", json_deep_copy(amounts), "limits", amounts);
}

// Its security context is what the Pod Security Standard "restricted" asks for.
static json_t *container_of(const struct target *target, const struct sleep_job *job)
{
    const struct kubernetes_state *kubernetes = target->state;

    json_t *container = json_object();
    json_put(container, "name", json_string("sleep"));
    json_put(container, "image", json_of_text(kubernetes->image));
    json_put(container, "imagePullPolicy", json_string("IfNotPresent"));
    json_put(container, "command", json_pack("[ss]", "sleep", exact_seconds(job->runtime).text));
    json_put(container, "resources", resources_of(job->request));
    json_put(container, "securityContext",
             json_pack("{sb sb si s{s[s]} s{ss}}", "allowPrivilegeEscalation", false,
                       "runAsNonRoot", true, "runAsUser", NOBODY, "capabilities", "drop", "ALL",
                       "seccompProfile", "type", "RuntimeDefault"));
    return container;
}

// The label's value is "a", "in(a,b)", or either of those after "!".
static json_t *node_requirement_of(const struct label *label)
{
    bool is_negated = label->value[0] == '!';
    char *copy = memory_text(is_negated ? label->value + 1 : label->value);

    char *rest = copy;
    const char *separators = "";
    if (strncmp(copy, "in(", strlen("in(")) == 0) {
        rest += strlen("in(");
        separators = ", )";
    }

    json_t *values = json_array();
    while (rest) {
        const char *value = strsep(&rest, separators);
        if (*value || !*separators)
            json_array_append_new(values, json_of_text(value));
    }
    free(copy);

    return json_pack("{so ss so}", "key", json_of_text(label->name), "operator",
                     is_negated ? "NotIn" : "In", "values", values);
}

static json_t *required(json_t *terms)
{
    return json_pack("{so}", "requiredDuringSchedulingIgnoredDuringExecution", terms);
}

static json_t *node_affinity_of(const struct label *labels)
{
    json_t *expressions = json_array();
    for (const struct label *each = labels; each->name; each++)
        json_array_append_new(expressions, node_requirement_of(each));
    return required(json_pack("{s[{so}]}", "nodeSelectorTerms", "matchExpressions", expressions));
}

// The term that stands for the nodes which have another pod of this job.
static json_t *nodes_of_job(const struct sleep_job *job)
{
    return required(json_pack("[{s{s{ss}} ss}]", "labelSelector", "matchLabels",
                              KUBERNETES_TAG_LABEL, job->tag, "topologyKey",
                              "kubernetes.io/hostname"));
}

static void put_affinity(json_t *pod, const struct sleep_job *job)
{
    const struct request *request = job->request;
    json_t *affinity = json_object();
    if (request->labels && request->labels->name)
        json_put(affinity, "nodeAffinity", node_affinity_of(request->labels));
    if (request->tasks > 1 && task_layout_of(request) == LAYOUT_ONE_NODE)
        json_put(affinity, "podAffinity", nodes_of_job(job));
    if (request->tasks > 1 && task_layout_of(request) == LAYOUT_ONE_TO_A_NODE)
        json_put(affinity, "podAntiAffinity", nodes_of_job(job));

    if (json_object_size(affinity) > 0)
        json_object_set(pod, "affinity", affinity);
    json_decref(affinity);
}

static json_t *pod_of(const struct target *target, const struct sleep_job *job)
{
    json_t *pod = json_object();
    json_put(pod, "restartPolicy", json_string("Never"));
    json_put(pod, "automountServiceAccountToken", json_false());

    // As a container's first process, `sleep` ignores SIGTERM, so a longer grace would only hold
    // the pod's resources for longer.
    json_put(pod, "terminationGracePeriodSeconds", json_integer(1));

    put_affinity(pod, job);
    json_put(pod, "containers", json_pack("[o]", container_of(target, job)));
    return pod;
}

static json_t *labels_of(const struct sleep_job *job, const char *run)
{
    return json_pack("{ss ss}", KUBERNETES_RUN_LABEL, run, KUBERNETES_TAG_LABEL, job->tag);
}

json_t *kubernetes_plain_job(const struct target *target, const struct sleep_job *job,
                             const char *run)
{
    int64_t lifetime = divide_rounding_up(target->max_time + LIFETIME_MARGIN, SECOND);
    lifetime = min_i64(lifetime, INT32_MAX);

    json_t *spec = json_object();
    json_put(spec, "backoffLimit", json_integer(0));
    json_put(spec, "activeDeadlineSeconds", json_integer(lifetime));
    json_put(spec, "ttlSecondsAfterFinished", json_integer(lifetime));
    if (job->request->tasks > 1) {
        json_put(spec, "completionMode", json_string("Indexed"));
        json_put(spec, "completions", json_integer(job->request->tasks));
        json_put(spec, "parallelism", json_integer(job->request->tasks));
    }
    json_put(spec, "template",
             json_pack("{s{so} so}", "metadata", "labels", labels_of(job, run), "spec",
                       pod_of(target, job)));

    return json_pack("{ss ss s{ss so} so}", "apiVersion", "batch/v1", "kind", "Job", "metadata",
                     "name", job->tag, "labels", labels_of(job, run), "spec", spec);
}
