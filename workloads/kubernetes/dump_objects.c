// Makes a record of each Pod and each Job: who it is, what it asks for, and what its status says.
#include "base/util/numbers.h"
#include "workloads/kubernetes/dump.h"
#include "workloads/kubernetes/fields.h"
#include "workloads/kubernetes/pod_spec.h"

#define KUEUE_PREFIX "kueue.x-k8s.io/"

// A static pod is owned by its Node.
static const char *const SERVICE_KINDS[] = {"DaemonSet", "Node", "ReplicaSet", "StatefulSet",
                                            "ReplicationController"};

// Their pods are the ranks of one program.
static const char *const TRAINING_KINDS[] = {"PyTorchJob", "MPIJob",    "TFJob",
                                             "JAXJob",     "PaddleJob", "XGBoostJob"};

static const char *const RULE_KINDS[] = {"PriorityClass", "ResourceQuota", "ClusterQueue",
                                         "LocalQueue", "KubeSchedulerConfiguration"};

// What tells one object from all others of its kind, at any time.
BEGIN_COMPARED_AS_BYTES
struct identity {
    const char *name;
    const char *namespace;
    int64_t created;
};
END_COMPARED_AS_BYTES

struct dump_reader {
    struct kube_dump *dump;
    struct arena scratch;         // for one object
    struct intern pod_identities; // numbered as the dump's pods
    struct intern job_identities; // and as its Jobs
    struct listings pod_listings;
    struct listings job_listings;
    int64_t object_date; // the latest in the object at hand
    size_t generated_names;

    // The reader of the cluster sees to these, if the text has the Nodes too.
    struct unmodelled of_the_site;
    bool has_nodes;
};

static const char *intern_owner(struct dump_reader *reader, const char *namespace, const char *kind,
                                const char *name)
{
    const char *owner = arena_format(&reader->scratch, "%s/%s/%s", namespace, kind, name);
    return intern_text(&reader->dump->texts, owner);
}

static bool read_date(struct dump_reader *reader, const struct doc *doc, const char *path,
                      int64_t *date, struct error *error)
{
    if (!kube_date_at(doc, path, date, error))
        return false;

    if (*date != NEVER)
        reader->object_date = max_i64(reader->object_date, *date);
    return true;
}

static bool begin_record(struct dump_reader *reader, const struct kube_object *object,
                         struct kube_pod *record, struct error *error)
{
    const char *name = object->name;
    if (!*name && !kube_has(object->doc, "metadata.generateName"))
        return fail_at(error, object->doc->origin,
                       "this %s has no metadata.name; add one, or check the indents", object->kind);
    if (!*name) {
        reader->generated_names++;
        name = arena_format(&reader->scratch, "%s%zu",
                            doc_text_at(object->doc, "metadata.generateName"),
                            reader->generated_names);
    }

    reader->object_date = 0;
    struct intern *texts = &reader->dump->texts;
    *record = (struct kube_pod){
        .name = intern_text(texts, name),
        .namespace = intern_text(texts, *object->namespace ? object->namespace : "default"),
        .created = NEVER,
        .bound = NEVER,
        .work_began = NEVER,
        .ended = NEVER,
        .tasks = 1,
    };
    return read_date(reader, object->doc, "metadata.creationTimestamp", &record->created, error);
}

static void apply_kueue_labels(const struct doc *object, struct kube_pod *record,
                               struct job_spec *fields)
{
    const char *queue = kube_label(object, KUEUE_PREFIX "queue-name");
    if (!*queue)
        queue = kube_label(object, KUEUE_PREFIX "local-queue-name");
    if (!*queue)
        return;

    record->is_under_kueue = true;
    job_spec_set_text(fields, FIELD_ACCOUNT, queue);
    if (*kube_label(object, KUEUE_PREFIX "priority-class"))
        job_spec_set_text(fields, FIELD_QOS, kube_label(object, KUEUE_PREFIX "priority-class"));
}

// `object` is the Pod, or the Job whose template the pod is.
static bool read_spec(struct dump_reader *reader, const struct kube_object *object,
                      struct pod_spec *pod, struct kube_pod *record, struct error *error)
{
    pod->arena = &reader->scratch;
    if (!pod_spec_read(pod, error))
        return false;

    apply_kueue_labels(object->doc, record, &pod->fields);
    record->never_retries =
        kube_text_is(object->doc, "spec.backoffLimit", "0") && !record->is_under_kueue;
    record->sleep = pod->sleep;
    record->limit = pod->limit;

    // Kueue holds work back by these means, until it admits it.
    bool is_held =
        kube_has(pod->pod, "spec.schedulingGates") || kube_is_true(object->doc, "spec.suspend");
    record->is_held = is_held && !record->is_under_kueue;

    struct parsed_trace *fields = &reader->dump->fields;
    record->fields =
        (struct parsed_trace_cursor){.row = fields->rows.count, .value = fields->values.count};
    parsed_trace_add(fields, &pod->fields);
    unmodelled_count_pod(&reader->dump->unmodelled, object->kind, pod->pod);
    return true;
}

static uint32_t number_of(struct intern *identities, const struct kube_pod *record)
{
    struct identity identity = {
        .name = record->name, .namespace = record->namespace, .created = record->created};
    return intern_add(identities, &identity, sizeof identity);
}

static void note_listing(struct dump_reader *reader, struct listings *listings,
                         const struct kube_object *object, uint32_t number,
                         const struct kube_pod *record)
{
    reader->dump->latest = max_i64(reader->dump->latest, reader->object_date);
    listings_add(listings, object, number, record->namespace, reader->object_date);
}

// An object may be in several dumps. But two manifests of one name are a mistake.
static bool check_repeat(const struct kube_object *object, const struct kube_pod *record,
                         struct error *error)
{
    if (record->created != NEVER)
        return true;
    return fail_at(error, object->doc->origin,
                   "there is already a %s called %.80s in this namespace; give each its own name",
                   object->kind, record->name);
}

// NULL for a bare pod.
static const struct doc *find_controller(const struct doc *pod)
{
    const struct doc *owners = doc_at(pod, "metadata.ownerReferences");
    for (size_t index = 0; index < doc_count(owners, DOC_LIST); index++)
        if (kube_is_true(owners->items[index].value, "controller"))
            return owners->items[index].value;
    return doc_at(owners, "0");
}

static void read_controller(struct dump_reader *reader, const struct doc *pod,
                            struct kube_pod *record)
{
    const struct doc *controller = find_controller(pod);
    if (!controller)
        return;

    const char *kind = doc_text_at(controller, "kind");
    const struct doc *annotations = doc_at(pod, "metadata.annotations");
    record->owner = intern_owner(reader, record->namespace, kind, doc_text_at(controller, "name"));
    record->is_service = names_find(NAMES(SERVICE_KINDS), kind) != NO_INDEX;
    record->is_daemon = strcmp(kind, "DaemonSet") == 0 || strcmp(kind, "Node") == 0;
    record->has_rank = doc_get(annotations, "batch.kubernetes.io/job-completion-index") ||
                       names_find(NAMES(TRAINING_KINDS), kind) != NO_INDEX;
}

// Raises `*latest`, which may be NEVER at first, to the latest date in the items of a list.
static bool read_latest_date(struct dump_reader *reader, const struct doc *list, const char *path,
                             int64_t *latest, struct error *error)
{
    for (size_t index = 0; index < doc_count(list, DOC_LIST); index++) {
        int64_t date = NEVER;
        if (!read_date(reader, list->items[index].value, path, &date, error))
            return false;
        if (date != NEVER && (*latest == NEVER || date > *latest))
            *latest = date;
    }
    return true;
}

static bool read_pod_end(struct dump_reader *reader, const struct doc *pod, struct kube_pod *record,
                         struct error *error)
{
    static const char FINISHED[] = "state.terminated.finishedAt";
    const struct doc *status = doc_get(pod, "status");
    int64_t *ended = &record->ended;
    if (!read_latest_date(reader, doc_get(status, "containerStatuses"), FINISHED, ended, error) ||
        !read_latest_date(reader, doc_get(status, "initContainerStatuses"), FINISHED, ended, error))
        return false;

    // The containers of a pod that was evicted may have no status.
    if (*ended == NEVER && !read_latest_date(reader, doc_get(status, "conditions"),
                                             "lastTransitionTime", ended, error))
        return false;
    if (record->bound != NEVER && (*ended == NEVER || *ended < record->bound))
        *ended = record->bound;
    return true;
}

// A pod holds its resources from when it is bound, though its phase is Pending until it has
// started.
static bool read_pod_status(struct dump_reader *reader, const struct doc *pod,
                            struct kube_pod *record, struct error *error)
{
    static const char *const PHASES[] = {"Pending", "Running", "Succeeded", "Failed", "Unknown"};
    uint32_t phase = doc_choose(doc_at(pod, "status.phase"), NAMES(PHASES), "phase", error);
    if (phase == NO_INDEX)
        return false;

    record->state = phase < LENGTH(PHASES) - 1 ? phase : KUBE_RUNNING;
    if (kube_has(pod, "spec.nodeName")) {
        record->nodes = intern_text(&reader->dump->texts, doc_text_at(pod, "spec.nodeName"));
        if (record->state == KUBE_WAITING)
            record->state = KUBE_RUNNING;
    }
    if (record->state == KUBE_WAITING)
        return true;

    const struct doc *scheduled = kube_condition(pod, "PodScheduled");
    if (!read_date(reader, pod, "status.startTime", &record->bound, error))
        return false;
    if (kube_text_is(scheduled, "status", "True") &&
        !read_date(reader, scheduled, "lastTransitionTime", &record->bound, error))
        return false;
    if (record->bound == NEVER && record->nodes)
        record->bound = record->created;
    return !kube_pod_has_ended(record) || read_pod_end(reader, pod, record, error);
}

static bool read_pod(struct dump_reader *reader, const struct kube_object *object,
                     struct error *error)
{
    struct kube_pod record;
    if (!begin_record(reader, object, &record, error))
        return false;
    record.has_status = kube_has(object->doc, "status.phase");
    read_controller(reader, object->doc, &record);

    struct pod_spec pod = {
        .pod = object->doc,
        .is_manifest = !record.has_status,
        .is_bare = !record.owner,
        .is_pinned = kube_text_is(find_controller(object->doc), "kind", "Node"),
    };
    if (!read_spec(reader, object, &pod, &record, error))
        return false;
    if (record.has_status && !read_pod_status(reader, object->doc, &record, error))
        return false;

    uint32_t number = number_of(&reader->pod_identities, &record);
    note_listing(reader, &reader->pod_listings, object, number, &record);
    if (number == reader->dump->pods.count) {
        array_push(&reader->dump->pods, record);
        return true;
    }

    if (record.state >= reader->dump->pods.items[number].state)
        reader->dump->pods.items[number] = record;
    return check_repeat(object, &record, error);
}

static bool apply_kueue_time_limit(const struct doc *object, struct kube_job *job,
                                   struct error *error)
{
    const struct doc *label =
        doc_get(doc_at(object, "metadata.labels"), KUEUE_PREFIX "max-exec-time-seconds");
    int64_t limit = NEVER;
    if (job->pod.is_under_kueue && !kube_seconds_at(label, "", &limit, error))
        return false;

    job->deadline = min_i64(job->deadline, limit);
    return true;
}

static bool read_job_size(const struct doc *object, struct kube_job *job, struct error *error)
{
    static const char *const KEYS[] = {"parallelism", "completions",           "completionMode",
                                       "template",    "activeDeadlineSeconds", "suspend",
                                       "backoffLimit"};
    static const char *const MODES[] = {"Indexed", "NonIndexed"};
    const struct doc *spec = doc_get(object, "spec");
    const struct doc *mode = doc_get(spec, "completionMode");
    if (!kube_check_spelling(spec, NAMES(KEYS), error) || !pod_spec_check_not_within(spec, error))
        return false;
    if (mode && doc_choose(mode, NAMES(MODES), "completionMode", error) == NO_INDEX)
        return false;

    // Without `completions`, the Job is done once its first pods are.
    job->parallelism = 1;
    if (!kube_count_at(object, "spec.parallelism", &job->parallelism, error))
        return false;
    job->completions = max_i64(job->parallelism, 1);
    if (!kube_count_at(object, "spec.completions", &job->completions, error))
        return false;

    if (job->parallelism == 0)
        job->pod.is_held = true;
    job->parallelism = min_i64(max_i64(job->parallelism, 1), job->completions);
    job->pod.has_rank = kube_text_is(object, "spec.completionMode", "Indexed");
    job->deadline = NEVER;
    return kube_seconds_at(object, "spec.activeDeadlineSeconds", &job->deadline, error) &&
           apply_kueue_time_limit(object, job, error);
}

static bool read_job_end(struct dump_reader *reader, const struct doc *object, const char *type,
                         enum kube_state state, struct kube_job *job, struct error *error)
{
    const struct doc *condition = kube_condition(object, type);
    if (!kube_text_is(condition, "status", "True"))
        return true;

    job->pod.state = state;
    return read_date(reader, condition, "lastTransitionTime", &job->pod.ended, error) &&
           read_date(reader, object, "status.completionTime", &job->pod.ended, error);
}

// `active` also counts the pods that wait, so it is used only where there is no `ready`.
static bool read_job_status(struct dump_reader *reader, const struct doc *object,
                            struct kube_job *job, struct error *error)
{
    job->pod.has_status = kube_has(object, "status");
    if (!kube_count_at(object, "status.succeeded", &job->succeeded, error) ||
        !kube_count_at(object, "status.active", &job->running, error) ||
        !kube_count_at(object, "status.ready", &job->running, error) ||
        !read_date(reader, object, "status.startTime", &job->pod.bound, error))
        return false;

    // A Job that has made pods has a class that exists, whether or not the files have it.
    job->pod.class_exists = job->succeeded > 0 || kube_has(object, "status.active") ||
                            kube_has(object, "status.failed");
    job->pod.wait_is_unknown = !job->pod.is_under_kueue;
    job->pod.state = job->running > 0 ? KUBE_RUNNING : KUBE_WAITING;
    return read_job_end(reader, object, "Failed", KUBE_FAILED, job, error) &&
           read_job_end(reader, object, "Complete", KUBE_SUCCEEDED, job, error);
}

static bool read_job(struct dump_reader *reader, const struct kube_object *object,
                     struct error *error)
{
    struct kube_job job = {0};
    if (!begin_record(reader, object, &job.pod, error))
        return false;
    job.pod.owner = intern_owner(reader, job.pod.namespace, "Job", job.pod.name);

    struct pod_spec pod = {.pod = doc_at(object->doc, "spec.template"), .is_manifest = true};
    if (doc_count(pod.pod, DOC_MAP) == 0)
        return fail_at(error, object->doc->origin,
                       "this Job has no spec.template; add one, or check the indents");
    if (!read_spec(reader, object, &pod, &job.pod, error) ||
        !read_job_size(object->doc, &job, error) ||
        !read_job_status(reader, object->doc, &job, error))
        return false;
    unmodelled_count_job(&reader->dump->unmodelled, object->doc);

    uint32_t number = number_of(&reader->job_identities, &job.pod);
    note_listing(reader, &reader->job_listings, object, number, &job.pod);
    if (number == reader->dump->jobs.count) {
        array_push(&reader->dump->jobs, job);
        return true;
    }

    if (job.pod.state >= reader->dump->jobs.items[number].pod.state)
        reader->dump->jobs.items[number] = job;
    return check_repeat(object, &job.pod, error);
}

static bool read_object(void *context, const struct kube_object *object, struct error *error)
{
    struct dump_reader *reader = context;
    arena_free(&reader->scratch);
    if (kube_object_is(object, "Pod"))
        return read_pod(reader, object, error);

    // Volcano has a kind of the same name.
    bool is_job = kube_object_is(object, "Job");
    if (is_job && (!*object->api_version || kube_object_is_of_group(object, "batch")))
        return read_job(reader, object, error);

    if (kube_object_is(object, "Node"))
        reader->has_nodes = true;
    else if (unmodelled_makes_pods(object))
        unmodelled_count_object(&reader->dump->unmodelled, object);
    else if (names_find(NAMES(RULE_KINDS), object->kind) != NO_INDEX)
        unmodelled_count(&reader->of_the_site, "object", 1,
                         "a %s has effect only if its file is in the cluster's folder",
                         object->kind);
    else
        unmodelled_count_object(&reader->of_the_site, object);
    return true;
}

bool kube_dump_read_objects(struct kube_dump *dump, const struct text *text, struct error *error)
{
    struct dump_reader reader = {.dump = dump};
    bool ok = kube_objects_visit(text, read_object, &reader, error);
    if (ok)
        kube_dump_end_deleted(dump, &reader.pod_listings, &reader.job_listings);
    if (!reader.has_nodes)
        unmodelled_add(&dump->unmodelled, &reader.of_the_site);

    unmodelled_free(&reader.of_the_site);
    arena_free(&reader.scratch);
    listings_free(&reader.pod_listings);
    listings_free(&reader.job_listings);
    intern_free(&reader.pod_identities);
    intern_free(&reader.job_identities);
    return ok;
}
