#include "workloads/kubernetes/unmodelled.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/util/format.h"
#include "base/util/utf8.h"
#include "workloads/kubernetes/fields.h"

enum { MAX_NOTE_SIZE = 400, MAX_NOTES = 100 };

struct setting {
    const char *key; // a path, a pattern or a kind
    const char *name;
};

static const struct setting POD_SETTINGS[] = {
    {"spec.affinity.podAffinity", .name = "pod affinity"},
    {"spec.affinity.podAntiAffinity", .name = "pod anti-affinity"},
    {"spec.topologySpreadConstraints", .name = "topology spread"},
    {"spec.resourceClaims", .name = "a claim on devices (DRA)"},
    {"spec.workloadRef", .name = "gang scheduling by workloadRef"},
};

static const struct setting JOB_SETTINGS[] = {
    {"spec.podFailurePolicy", .name = "podFailurePolicy"},
    {"spec.successPolicy", .name = "successPolicy"},
    {"spec.maxFailedIndexes", .name = "maxFailedIndexes"},
    {"spec.managedBy", .name = "a Job's being run elsewhere (managedBy)"},
    {"spec.template.spec.runtimeClassName", .name = "what a RuntimeClass adds to a manifest"},
};

// These are patterns for the keys of labels and annotations.
static const struct setting MARKS[] = {
    {"kueue.x-k8s.io/job-min-parallelism", .name = "Kueue's partial admission"},
    {"kueue.x-k8s.io/podset-*-topology", .name = "Kueue's topology-aware scheduling"},
    {"kueue.x-k8s.io/pod-group-name", .name = "Kueue's admission of plain pods as a group"},
    {"scheduling.@(k8s.io/group-name|x-k8s.io/pod-group)", .name = "gang scheduling by PodGroup"},
    {"gpu-@(fraction|memory)", .name = "a share of a GPU by annotation"},
};

static const struct setting KINDS[] = {
    {"PodDisruptionBudget", .name = "a disruption budget"},
    {"LimitRange", .name = "the default requests and bounds of a LimitRange"},
    {"RuntimeClass", .name = "what a RuntimeClass adds to a manifest"},
    {"ResourceSlice", .name = "a device that is offered through DRA"},
    {"PodGroup", .name = "gang scheduling by PodGroup"},
    {"Queue", .name = "a queue of Volcano or KAI"},
    {"ElasticQuota", .name = "an ElasticQuota"},
    {"NodePool", .name = "the growth of a NodePool"},
    {"HorizontalPodAutoscaler", .name = "the autoscaling of pods"},
};

// Their pods are read, where the files have them. So are those of any other kind of Job.
static const char *const CONTROLLERS[] = {
    "DaemonSet",  "Deployment", "StatefulSet", "LeaderWorkerSet",
    "RayCluster", "RayService", "Workflow",
};

void unmodelled_count(struct unmodelled *list, const char *noun, size_t count, const char *format,
                      ...)
{
    char note[MAX_NOTE_SIZE];
    size_t text_start = (size_t)snprintf(note, sizeof note, "%s", noun) + 1;
    va_list arguments;
    va_start(arguments, format);
    utf8_vformat(note + text_start, sizeof note - text_start, format, arguments);
    va_end(arguments);

    uint32_t number = intern_add(&list->notes, note, text_start + strlen(note + text_start));
    if (number == list->counts.count)
        array_push(&list->counts, 0);
    list->counts.items[number] += count;
}

static void count_ignored(struct unmodelled *list, const char *noun, const char *setting)
{
    unmodelled_count(list, noun, 1, "not modelled, and so ignored: %s", setting);
}

static bool has_key_like(const struct doc *map, const char *pattern)
{
    for (size_t index = 0; index < doc_count(map, DOC_MAP); index++) {
        const char *key = map->items[index].key;
        if (*key == *pattern && fnmatch(pattern, key, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

static void count_marks(struct unmodelled *list, const char *noun, const struct doc *object)
{
    const struct doc *labels = doc_at(object, "metadata.labels");
    const struct doc *annotations = doc_at(object, "metadata.annotations");
    for (size_t index = 0; index < LENGTH(MARKS); index++)
        if (has_key_like(labels, MARKS[index].key) || has_key_like(annotations, MARKS[index].key))
            count_ignored(list, noun, MARKS[index].name);
}

static bool any_item_has(const struct doc *list, const char *path)
{
    for (size_t index = 0; index < doc_count(list, DOC_LIST); index++)
        if (kube_has(list->items[index].value, path))
            return true;
    return false;
}

static bool has_host_port(const struct doc *containers)
{
    for (size_t index = 0; index < doc_count(containers, DOC_LIST); index++)
        if (any_item_has(doc_get(containers->items[index].value, "ports"), "hostPort"))
            return true;
    return false;
}

void unmodelled_count_pod(struct unmodelled *list, const char *noun, const struct doc *pod)
{
    for (size_t index = 0; index < LENGTH(POD_SETTINGS); index++)
        if (kube_has(pod, POD_SETTINGS[index].key))
            count_ignored(list, noun, POD_SETTINGS[index].name);
    count_marks(list, noun, pod);

    if (has_host_port(doc_at(pod, "spec.containers")))
        count_ignored(list, noun, "a host port");
    const struct doc *volumes = doc_at(pod, "spec.volumes");
    if (any_item_has(volumes, "persistentVolumeClaim") || any_item_has(volumes, "ephemeral"))
        count_ignored(list, noun, "which nodes can reach a persistent volume");

    const char *scheduler = doc_text_at(pod, "spec.schedulerName");
    if (*scheduler && strcmp(scheduler, "default-scheduler") != 0)
        unmodelled_count(list, noun, 1,
                         "not modelled, and so replaced by the default scheduler: the scheduler "
                         "%.80s",
                         scheduler);
}

void unmodelled_count_job(struct unmodelled *list, const struct doc *job)
{
    for (size_t index = 0; index < LENGTH(JOB_SETTINGS); index++)
        if (kube_has(job, JOB_SETTINGS[index].key))
            count_ignored(list, "Job", JOB_SETTINGS[index].name);
    count_marks(list, "Job", job);

    static const char QUEUE[] = "kueue.x-k8s.io/queue-name";
    if (*kube_label(doc_at(job, "spec.template"), QUEUE) && !*kube_label(job, QUEUE))
        count_ignored(list, "Job", "a queue label on the template, in place of the Job");
}

bool unmodelled_makes_pods(const struct kube_object *object)
{
    return names_find(NAMES(CONTROLLERS), object->kind) != NO_INDEX ||
           fnmatch("*@(Job|JobSet)", object->kind, FNM_EXTMATCH) == 0;
}

void unmodelled_count_object(struct unmodelled *list, const struct kube_object *object)
{
    uint32_t row = names_find(NAMES(KINDS), object->kind);
    if (row != NO_INDEX)
        count_ignored(list, "object", KINDS[row].name);

    if (unmodelled_makes_pods(object))
        unmodelled_count(list, "object", 1,
                         "a %s makes no pods here; only those of its pods that the files have are "
                         "read",
                         object->kind);
}

void unmodelled_add(struct unmodelled *list, const struct unmodelled *more)
{
    for (size_t index = 0; index < more->counts.count; index++) {
        const char *noun = intern_at(&more->notes, index);
        unmodelled_count(list, noun, more->counts.items[index], "%s", noun + strlen(noun) + 1);
    }
}

void unmodelled_warn(const struct unmodelled *list, const char *path, struct warnings *warnings)
{
    for (size_t index = 0; index < list->counts.count && index < MAX_NOTES; index++) {
        const char *noun = intern_at(&list->notes, index);
        const char *text = noun + strlen(noun) + 1;
        warn(warnings, "%s: %s (%s)", path, text,
             human_count((double)list->counts.items[index], noun).text);
    }
}

void unmodelled_free(struct unmodelled *list)
{
    intern_free(&list->notes);
    array_free(&list->counts);
}
