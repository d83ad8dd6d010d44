// What an API has in addition if its jobs run as pods, as on Kubernetes.
//
// There, a job's own record tells only when the job has ended. Its pods tell when it runs, and
// events tell why it has no pods. Each of the three is a collection, whose list comes in pages and
// has a version. A watch reports every change to a collection since some version.
#pragma once

#include "loadgen/targets/calls.h"

struct target;

// A pod passes these in order, unless it fails.
enum pod_stage {
    POD_CREATED,
    POD_BOUND, // to a node
    POD_RUNNING,
    POD_SUCCEEDED,
    POD_STAGES,
};

// What the head says of one pod. The spans are JSON values within its answer.
struct pod_status {
    struct span id;
    struct span tag;      // of its job
    enum pod_stage stage; // the last that it has reached

    // When it reached each stage, on the head's clock; NEVER where the head does not say.
    int64_t reached[POD_STAGES];

    enum pending_reason pending_reason; // why the scheduler has found no node for it
    struct span message;                // why it has not gone further
};

// An event which says that a job could not make a pod.
struct pod_refusal {
    struct span tag; // of the job
    struct span message;
    bool is_by_quota;
};

// What a page of a list says of the list. Both are JSON strings.
struct list_page {
    struct span version;
    struct span next; // missing or empty on the last page
};

enum change_kind {
    CHANGE_UPDATE, // the object is new, or has changed
    CHANGE_REMOVAL,
    CHANGE_BOOKMARK, // only the version has changed
    CHANGE_ERROR,    // the watch cannot go on, or the line cannot be read
};

// One line of a watch.
struct change {
    enum change_kind kind;
    struct span object;
    struct span version; // from which another watch would go on after this change
};

// What a watch is to report.
struct watch_args {
    const char *run;
    enum collection collection;
    const char *version; // the changes after this one
    int64_t duration;    // the head is to end the watch after so long
};

struct pod_api {
    void (*write_watch)(const struct target *target, const struct watch_args *args,
                        byte_array *path);
    struct change (*read_change)(struct span line);
    struct list_page (*read_page)(struct span envelope);

    // These read an object from the values of the API's `record_keys`.
    struct pod_status (*read_pod)(const struct span *values);
    struct pod_refusal (*read_refusal)(const struct span *values);
};
