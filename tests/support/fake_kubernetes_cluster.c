// The Job controller, the scheduler and the kubelets of the stand-in for Kubernetes.
#include "base/util/date.h"
#include "tests/support/fake_kubernetes_state.h"

// Its labels are those of another run of `stress`, which makes it the hardest to tell from ours.
#define OTHERS_JOB "headroom-aaaaaaaaaa-0"

struct fake_cluster fake_cluster;

static json_t *stamp(void)
{
    int64_t second = clock_now(CLOCK_REALTIME) / SECOND * SECOND;
    return json_sprintf("%sZ", date_phrase(second, NULL).text);
}

static void publish(enum fake_collection collection, const char *type, json_t *tree)
{
    size_t version = json_array_size(fake_cluster.changes) + 1;
    json_put(json_object_get(tree, "metadata"), "resourceVersion", json_sprintf("%zu", version));
    json_array_append_new(fake_cluster.changes,
                          json_pack("{ss so si}", "type", type, "object", json_deep_copy(tree),
                                    "collection", collection));
}

static void add_object(enum fake_collection collection, struct fake_object object)
{
    json_put(json_object_get(object.tree, "metadata"), "creationTimestamp", stamp());
    array_push(&fake_cluster.objects[collection], object);
    publish(collection, "ADDED", object.tree);
}

static void set_condition(json_t *tree, const char *type, const char *status, const char *reason,
                          const char *message)
{
    json_put(json_object_get(tree, "status"), "conditions",
             json_pack("[{ss ss so ss* ss*}]", "type", type, "status", status, "lastTransitionTime",
                       stamp(), "reason", reason, "message", message));
}

static const char *name_of(const struct fake_object *object)
{
    return json_text(object->tree, "metadata.name");
}

json_t *fake_cluster_add_job(json_t *job, enum kubernetes_fault fault)
{
    const json_t *container = json_array_get(json_find(job, "spec.template.spec.containers"), 0);
    const char *seconds = json_string_value(json_array_get(json_find(container, "command"), 1));
    json_put(job, "status", json_object());
    json_put(json_object_get(job, "spec"), "suspend", json_boolean(fault == KUBERNETES_SUSPENDS));

    struct fake_object object = {.tree = job, .fault = fault};
    object.runtime = seconds ? (int64_t)(strtod(seconds, NULL) * SECOND) : YEAR;
    if (fault == KUBERNETES_LOSES) {
        object.is_deleted = true;
        array_push(&fake_cluster.objects[FAKE_JOBS], object);
    } else {
        add_object(FAKE_JOBS, object);
    }
    return job;
}

struct fake_object *fake_cluster_find_job(const char *name)
{
    fake_objects *jobs = &fake_cluster.objects[FAKE_JOBS];
    for (size_t index = 0; index < jobs->count; index++)
        if (!jobs->items[index].is_deleted && strcmp(name_of(&jobs->items[index]), name) == 0)
            return &jobs->items[index];
    return NULL;
}

void fake_cluster_delete_job(struct fake_object *job, bool with_pods)
{
    job->is_deleted = true;
    publish(FAKE_JOBS, "DELETED", job->tree);

    fake_objects *pods = &fake_cluster.objects[FAKE_PODS];
    for (size_t index = 0; with_pods && index < pods->count; index++) {
        struct fake_object *pod = &pods->items[index];
        if (&fake_cluster.objects[FAKE_JOBS].items[pod->job] == job) {
            pod->is_deleted = true;
            publish(FAKE_PODS, "DELETED", pod->tree);
        }
    }
}

// The Job controller

// Whether the next step may be taken. A step that is a little late does not put off the next, so
// that the pace does not depend on how promptly the stand-in's threads are woken.
static bool take_turn(int64_t *next, int64_t gap, int64_t now)
{
    if (now < *next)
        return false;
    *next = max_i64(*next, now - SECOND / 5) + gap;
    return true;
}

static int64_t pods_wanted(const struct fake_object *job)
{
    return max_i64(json_integer_value(json_find(job->tree, "spec.completions")), 1);
}

static void refuse_pods(const struct fake_object *job, const char *reason)
{
    json_t *event =
        json_pack("{s{ss} s{ss ss} ss so}", "metadata", "name", name_of(job), "involvedObject",
                  "kind", "Job", "name", name_of(job), "reason", "FailedCreate", "message",
                  json_sprintf("Error creating: pods \"x\" is forbidden: %s", reason));
    add_object(FAKE_EVENTS, (struct fake_object){.tree = event});
}

static void create_pods(size_t job_index)
{
    const struct fake_object *job = &fake_cluster.objects[FAKE_JOBS].items[job_index];
    json_t *labels = json_find(job->tree, "spec.template.metadata.labels");
    for (int pod = 0; pod < pods_wanted(job); pod++) {
        json_t *tree = json_pack("{s{so so} s{} s{ss}}", "metadata", "name",
                                 json_sprintf("%s-%d-abcde", name_of(job), pod), "labels",
                                 json_deep_copy(labels), "spec", "status", "phase", "Pending");
        add_object(FAKE_PODS, (struct fake_object){.tree = tree, .job = job_index});
    }
}

// As the real one, it sets `startTime` and `active` whether or not a pod runs.
static void begin_job(size_t index, int64_t now)
{
    struct fake_object *job = &fake_cluster.objects[FAKE_JOBS].items[index];
    if (job->has_begun || job->is_deleted || job->fault == KUBERNETES_SUSPENDS)
        return;
    if (!take_turn(&fake_cluster.next_creation, fake_cluster.config.creation_gap, now))
        return;

    job->has_begun = true;
    if (job->fault == KUBERNETES_OVER_QUOTA)
        refuse_pods(job, "exceeded quota: team, requested: pods=1");
    else if (fake_cluster.config.fault == KUBERNETES_REFUSES_PODS)
        refuse_pods(job, "violates PodSecurity");
    else
        create_pods(index);

    json_put(job->tree, "status", json_pack("{so si}", "startTime", stamp(), "active", 1));
    publish(FAKE_JOBS, "MODIFIED", job->tree);
}

static bool has_phase(const struct fake_object *pod, const char *phase)
{
    return strcmp(json_text(pod->tree, "status.phase"), phase) == 0;
}

static void conclude_job(struct fake_object *job, int64_t now)
{
    if (job->has_ended || job->is_deleted || job->ended_pods < pods_wanted(job))
        return;
    if (!take_turn(&fake_cluster.next_completion, fake_cluster.config.completion_gap, now))
        return;

    job->has_ended = true;
    if (job->fault == KUBERNETES_FAILS)
        set_condition(job->tree, "Failed", "True", "BackoffLimitExceeded", "Job has reached it");
    else
        set_condition(job->tree, "Complete", "True", "CompletionsReached", NULL);
    publish(FAKE_JOBS, "MODIFIED", job->tree);
}

// The scheduler and the kubelets

static bool has_room(void)
{
    int running = 0;
    const fake_objects *pods = &fake_cluster.objects[FAKE_PODS];
    for (size_t index = 1; index < pods->count; index++)
        if (!pods->items[index].is_deleted && has_phase(&pods->items[index], "Running"))
            running++;
    return fake_cluster.config.max_pods == 0 || running < fake_cluster.config.max_pods;
}

static void set_container(json_t *pod, const char *phase, json_t *state)
{
    json_t *status = json_object_get(pod, "status");
    json_put(status, "phase", json_string(phase));
    json_put(status, "containerStatuses", json_pack("[{so}]", "state", state));
    publish(FAKE_PODS, "MODIFIED", pod);
}

static void schedule_pod(struct fake_object *pod, const struct fake_object *job, int64_t now)
{
    if (!has_room()) {
        if (json_find(pod->tree, "status.conditions"))
            return;
        set_condition(pod->tree, "PodScheduled", "False", "Unschedulable",
                      "0/2 nodes are available: 2 Insufficient nvidia.com/gpu.");
        publish(FAKE_PODS, "MODIFIED", pod->tree);
        return;
    }

    json_put(json_object_get(pod->tree, "spec"), "nodeName", json_string("gpu-0"));
    set_condition(pod->tree, "PodScheduled", "True", NULL, NULL);
    publish(FAKE_PODS, "MODIFIED", pod->tree);

    pod->due = now + job->runtime;
    if (job->fault == KUBERNETES_CANNOT_PULL)
        set_container(pod->tree, "Pending",
                      json_pack("{s{ss}}", "waiting", "message", "Back-off pulling image"));
    else
        set_container(pod->tree, "Running", json_pack("{s{so}}", "running", "startedAt", stamp()));
}

static void advance_pod(struct fake_object *pod, int64_t now)
{
    struct fake_object *job = &fake_cluster.objects[FAKE_JOBS].items[pod->job];
    if (!json_find(pod->tree, "spec.nodeName")) {
        schedule_pod(pod, job, now);
    } else if (has_phase(pod, "Running") && now >= pod->due) {
        const json_t *container =
            json_array_get(json_find(pod->tree, "status.containerStatuses"), 0);
        json_t *state =
            json_pack("{s{sO so}}", "terminated", "startedAt",
                      json_find(container, "state.running.startedAt"), "finishedAt", stamp());
        set_container(pod->tree, job->fault == KUBERNETES_FAILS ? "Failed" : "Succeeded", state);
        job->ended_pods++;
    }
}

void fake_cluster_advance(void)
{
    int64_t now = clock_now(CLOCK_REALTIME);
    for (size_t index = 0; index < fake_cluster.objects[FAKE_JOBS].count; index++)
        begin_job(index, now);

    fake_objects *pods = &fake_cluster.objects[FAKE_PODS];
    for (size_t index = 0; index < pods->count; index++)
        if (!pods->items[index].is_deleted)
            advance_pod(&pods->items[index], now);

    for (size_t index = 0; index < fake_cluster.objects[FAKE_JOBS].count; index++)
        conclude_job(&fake_cluster.objects[FAKE_JOBS].items[index], now);
}

void fake_kubernetes_reset(struct kubernetes_config config)
{
    for (size_t collection = 0; collection < FAKE_COLLECTIONS; collection++) {
        fake_objects *objects = &fake_cluster.objects[collection];
        for (size_t index = 0; index < objects->count; index++)
            json_decref(objects->items[index].tree);
        array_free(objects);
    }
    json_decref(fake_cluster.changes);
    fake_cluster = (struct fake_cluster){.config = config};
    if (!config.is_on)
        return;

    json_t *metadata = json_pack("{ss s{ss ss}}", "name", OTHERS_JOB, "labels", "headroom.run",
                                 "headroom-aaaaaaaaaa", "headroom.mark", OTHERS_JOB);
    fake_cluster.changes = json_array();
    fake_cluster_add_job(json_pack("{ss so s{s{so}}}", "kind", "Job", "metadata", metadata, "spec",
                                   "template", "metadata", json_deep_copy(metadata)),
                         KUBERNETES_WELL);
    fake_cluster_advance();
}

// The first of each collection is somebody else's.
static int count_left(enum fake_collection collection)
{
    int count = 0;
    for (size_t index = 1; index < fake_cluster.objects[collection].count; index++)
        if (!fake_cluster.objects[collection].items[index].is_deleted)
            count++;
    return count;
}

struct kubernetes_facts fake_kubernetes_facts(void)
{
    pthread_mutex_lock(fake_lock());
    struct kubernetes_facts facts = fake_cluster.facts;
    facts.jobs = count_left(FAKE_JOBS);
    facts.pods = count_left(FAKE_PODS);
    facts.others_job_is_intact = fake_cluster_find_job(OTHERS_JOB) != NULL;
    pthread_mutex_unlock(fake_lock());
    return facts;
}
