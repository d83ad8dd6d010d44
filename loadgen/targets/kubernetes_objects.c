// Reads what the Kubernetes API says of Jobs, pods and events, in lists and in watches.
#include "loadgen/targets/kubernetes.h"

#include "base/util/date.h"
#include "loadgen/targets/quote.h"

// Kubernetes gives a Job or a pod at most eight, and a site may add some.
enum { MAX_CONDITIONS = 32 };

enum object_key { KEY_METADATA, KEY_SPEC, KEY_STATUS, KEY_INVOLVED, KEY_MESSAGE, OBJECT_KEYS };

static const char *const OBJECT_KEY_NAMES[OBJECT_KEYS] = {
    [KEY_METADATA] = "metadata",       [KEY_SPEC] = "spec",       [KEY_STATUS] = "status",
    [KEY_INVOLVED] = "involvedObject", [KEY_MESSAGE] = "message",
};

const struct names KUBERNETES_OBJECT_KEYS = {
    .rows = OBJECT_KEY_NAMES, .count = OBJECT_KEYS, .stride = sizeof *OBJECT_KEY_NAMES};

// NEVER if the value is no date.
static int64_t time_of(struct span stamp)
{
    size_t size = (size_t)(stamp.end - stamp.start);
    if (size < 2 || size > sizeof(struct phrase) || *stamp.start != '"')
        return NEVER;

    struct phrase text = phrase_of("%.*s", (int)size - 2, stamp.start + 1);
    int64_t time = NEVER;
    date_parse(text.text, DATE_ORDER_UNKNOWN, &time);
    return time;
}

struct object_metadata {
    struct span name;
    struct span tag;
    int64_t created;
};

static struct object_metadata read_metadata(struct span metadata)
{
    enum { NAME, LABELS, CREATED, KEYS };
    static const char *const KEY_NAMES[KEYS] = {
        [NAME] = "name", [LABELS] = "labels", [CREATED] = "creationTimestamp"};

    struct span values[KEYS];
    skim_members(metadata, NAMES(KEY_NAMES), values);
    return (struct object_metadata){
        .name = values[NAME],
        .tag = skim_member(values[LABELS], KUBERNETES_TAG_LABEL),
        .created = time_of(values[CREATED]),
    };
}

struct condition {
    bool is_true;
    int64_t since; // or NEVER
    struct span reason;
    struct span message;
};

// `type` is in quotes. A condition that the object lacks is false.
static struct condition find_condition(struct span conditions, const char *type)
{
    enum { TYPE, STATUS, SINCE, REASON, MESSAGE, KEYS };
    static const char *const KEY_NAMES[KEYS] = {
        [TYPE] = "type",     [STATUS] = "status",   [SINCE] = "lastTransitionTime",
        [REASON] = "reason", [MESSAGE] = "message",
    };

    struct span items[MAX_CONDITIONS];
    size_t count = skim_items(conditions, items, LENGTH(items));
    for (size_t index = 0; index < count; index++) {
        struct span values[KEYS];
        skim_members(items[index], NAMES(KEY_NAMES), values);
        if (skim_is(values[TYPE], type))
            return (struct condition){
                .is_true = skim_is(values[STATUS], "\"True\""),
                .since = time_of(values[SINCE]),
                .reason = values[REASON],
                .message = values[MESSAGE],
            };
    }
    return (struct condition){.since = NEVER};
}

// A Job has `startTime` and `active` while its pods still wait, and `ready` comes a second late. So
// a Job that has not ended counts as pending here, and its pods say when it runs.
bool kubernetes_read_job(const struct span *values, struct job_status *status)
{
    struct object_metadata metadata = read_metadata(values[KEY_METADATA]);
    *status = (struct job_status){
        .id = metadata.name,
        .tag = metadata.tag,
        .state = JOB_PENDING,
        .is_suspended = skim_is(skim_member(values[KEY_SPEC], "suspend"), "true"),
        .submitted = metadata.created,
        .started = NEVER,
        .ended = NEVER,
    };

    struct span conditions = skim_member(values[KEY_STATUS], "conditions");
    struct condition complete = find_condition(conditions, "\"Complete\"");
    struct condition failed = find_condition(conditions, "\"Failed\"");
    if (complete.is_true) {
        status->state = JOB_COMPLETED;
        status->ended = complete.since;
    } else if (failed.is_true) {
        status->state = JOB_FAILED;
        status->ended = failed.since;
        status->cause = failed.reason;
        status->message = failed.message;
    }
    return metadata.name.start && values[KEY_SPEC].start;
}

// Of a pod that the scheduler has tried and not bound. Only a lack of room ends by itself.
static enum pending_reason pending_reason_of(const struct condition *scheduled)
{
    static const char *const OF_ROOM[] = {"Insufficient", "Too many pods", "affinity rules",
                                          "no nodes available"};
    if (!scheduled->reason.start || skim_is(scheduled->reason, "\"SchedulerError\""))
        return PENDING_UNEXPLAINED;

    for (size_t index = 0; index < LENGTH(OF_ROOM); index++)
        if (span_mentions(scheduled->message, OF_ROOM[index]))
            return PENDING_RESOURCES;
    return PENDING_LIMIT;
}

// Reads the times of the pod's first container, and why it waits or has failed.
static void read_container(struct span statuses, struct pod_status *pod)
{
    enum { WAITING, RUNNING, TERMINATED, STATES };
    static const char *const STATE_NAMES[STATES] = {
        [WAITING] = "waiting", [RUNNING] = "running", [TERMINATED] = "terminated"};

    struct span states[STATES];
    skim_members(skim_member(skim_first(statuses), "state"), NAMES(STATE_NAMES), states);
    if (states[WAITING].start) {
        pod->message = skim_member(states[WAITING], "message");
    } else if (states[RUNNING].start) {
        pod->reached[POD_RUNNING] = time_of(skim_member(states[RUNNING], "startedAt"));
    } else {
        pod->reached[POD_RUNNING] = time_of(skim_member(states[TERMINATED], "startedAt"));
        pod->reached[POD_SUCCEEDED] = time_of(skim_member(states[TERMINATED], "finishedAt"));
    }
}

struct pod_status kubernetes_read_pod(const struct span *values)
{
    enum { PHASE, CONDITIONS, CONTAINERS, KEYS };
    static const char *const KEY_NAMES[KEYS] = {
        [PHASE] = "phase", [CONDITIONS] = "conditions", [CONTAINERS] = "containerStatuses"};

    struct span status[KEYS];
    skim_members(values[KEY_STATUS], NAMES(KEY_NAMES), status);
    struct object_metadata metadata = read_metadata(values[KEY_METADATA]);
    struct condition scheduled = find_condition(status[CONDITIONS], "\"PodScheduled\"");

    struct pod_status pod = {
        .id = metadata.name,
        .tag = metadata.tag,
        .reached = {[POD_CREATED] = metadata.created,
                    [POD_BOUND] = scheduled.since,
                    [POD_RUNNING] = NEVER,
                    [POD_SUCCEEDED] = NEVER},
    };
    read_container(status[CONTAINERS], &pod);

    // A container that could not be started has a `startedAt` of 1970.
    bool has_run = pod.reached[POD_RUNNING] != NEVER && pod.reached[POD_RUNNING] > 0;
    if (skim_is(status[PHASE], "\"Succeeded\"")) {
        pod.stage = POD_SUCCEEDED;
    } else if (has_run || skim_is(status[PHASE], "\"Running\"")) {
        pod.stage = POD_RUNNING;
    } else if (skim_member(values[KEY_SPEC], "nodeName").start) {
        pod.stage = POD_BOUND;
    } else {
        pod.stage = POD_CREATED;
        pod.pending_reason = pending_reason_of(&scheduled);
        pod.message = scheduled.message;
    }
    return pod;
}

bool kubernetes_blames_quota(struct span message)
{
    return span_mentions(message, "exceeded quota") || span_mentions(message, "failed quota") ||
           span_mentions(message, "insufficient quota");
}

// An event has no labels, but the name of one of our Jobs is its tag.
struct pod_refusal kubernetes_read_refusal(const struct span *values)
{
    return (struct pod_refusal){
        .tag = skim_member(values[KEY_INVOLVED], "name"),
        .message = values[KEY_MESSAGE],
        .is_by_quota = kubernetes_blames_quota(values[KEY_MESSAGE]),
    };
}

struct change kubernetes_read_change(struct span line)
{
    enum { TYPE, OBJECT, KEYS };
    static const char *const KEY_NAMES[KEYS] = {[TYPE] = "type", [OBJECT] = "object"};

    struct span values[KEYS];
    skim_members(line, NAMES(KEY_NAMES), values);
    struct change change = {
        .kind = CHANGE_ERROR,
        .object = values[OBJECT],
        .version = skim_member(skim_member(values[OBJECT], "metadata"), "resourceVersion"),
    };
    if (!change.version.start)
        return change;

    if (skim_is(values[TYPE], "\"ADDED\"") || skim_is(values[TYPE], "\"MODIFIED\""))
        change.kind = CHANGE_UPDATE;
    else if (skim_is(values[TYPE], "\"DELETED\""))
        change.kind = CHANGE_REMOVAL;
    else if (skim_is(values[TYPE], "\"BOOKMARK\""))
        change.kind = CHANGE_BOOKMARK;
    return change;
}

struct list_page kubernetes_read_page(struct span envelope)
{
    struct span metadata = skim_member(envelope, "metadata");
    return (struct list_page){
        .version = skim_member(metadata, "resourceVersion"),
        .next = skim_member(metadata, "continue"),
    };
}
