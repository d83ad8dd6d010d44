// The Pods and Jobs of a text, in a form that is small enough to keep for all of them. replay.c
// makes a history of it, and queue.c a snapshot.
#pragma once

#include "workloads/kubernetes/listings.h"
#include "workloads/kubernetes/unmodelled.h"
#include "workloads/streams/parsed_trace.h"

// The most pods that a text may stand for, with those that its Jobs would make.
enum { KUBE_MAX_PODS = 2000000 };

enum kube_state { KUBE_WAITING, KUBE_RUNNING, KUBE_SUCCEEDED, KUBE_FAILED };

// One job of the workload: a pod, or all the pods of a Job that Kueue admits. Its texts are among
// the dump's.
struct kube_pod {
    const char *name; // it becomes the job's id
    const char *namespace;
    const char *owner;    // its controller, as NAMESPACE/KIND/NAME; or NULL
    const char *nodes;    // a host list; NULL if it has no node, or that is not known
    const char *throttle; // the job field `throttle`; or NULL
    const char *peers;    // the job field `peers`; or NULL

    struct parsed_trace_cursor fields; // those that come from its spec

    // Each may be NEVER. The first four are dates.
    int64_t created;
    int64_t bound;      // since when it has its node
    int64_t work_began; // after `bound`, if it waited for its peers
    int64_t ended;
    int64_t sleep; // how long its command says that it runs
    int64_t limit;

    int32_t tasks;
    enum kube_state state;
    bool has_status : 1; // it is of a dump, and not of a manifest
    bool is_service : 1; // its controller keeps it running, as a DaemonSet does
    bool is_daemon : 1;  // a service that belongs to its node: a DaemonSet's pod, or a static pod
    bool is_held : 1;    // it has a scheduling gate, or its Job is suspended
    bool is_under_kueue : 1;
    bool class_exists : 1;    // its priority class exists, although its value may not be known
    bool never_retries : 1;   // its Job has a backoffLimit of 0
    bool has_rank : 1;        // it has an index in its Job, or a training operator made it
    bool wait_is_unknown : 1; // `bound` is only when its Job was started
    bool includes_waits : 1;  // from `bound` to `ended` is its share of its Job's time
    bool was_deleted : 1;     // it ran, and a later dump lacks it; how it ended is not known
    bool is_dropped : 1;      // another record stands for it, or it was deleted unstarted
};

struct kube_job {
    // Its template, with the Job's own name, times and state. `owner` names the Job itself.
    struct kube_pod pod;

    int64_t parallelism; // at most `completions`
    int64_t completions;
    int64_t succeeded;
    int64_t running;
    int64_t deadline; // or NEVER
};

struct kube_dump {
    ARRAY(struct kube_pod) pods;
    ARRAY(struct kube_job) jobs;
    struct parsed_trace fields;
    struct intern texts;
    struct unmodelled unmodelled;

    const char *path;
    int64_t latest; // the last date at which anything happened; 0 if there is none
};

// Reads a text into a zeroed dump, which the caller frees, even after a failure. Afterwards `pods`
// has all the work, each with an id of its own, and `jobs` is of no further use.
bool kube_dump_read(struct kube_dump *dump, const struct text *text, struct error *error);
void kube_dump_free(struct kube_dump *dump);

// Names what is not modelled, or was assumed. What matters only under some policies goes into the
// notes, since one reading serves them all.
void kube_dump_report(const struct kube_dump *dump, struct trace_notes *notes,
                      struct warnings *warnings);

// Gives all the pod's job fields but its times. They borrow from the dump.
void kube_dump_spec(const struct kube_dump *dump, const struct kube_pod *pod,
                    struct job_spec *spec);

// For a pod that is on its node from the start of the run.
void kube_dump_keep_on_node(const struct kube_pod *pod, struct job_spec *spec);

static inline bool kube_pod_has_ended(const struct kube_pod *pod)
{
    return pod->state == KUBE_SUCCEEDED || pod->state == KUBE_FAILED;
}

// The steps of kube_dump_read.

// deleted.c: ends the pods and Jobs that a later dump lacks. Each listing numbers its objects
// as the dump does.
void kube_dump_end_deleted(struct kube_dump *dump, struct listings *pods, struct listings *jobs);

// dump_objects.c: fills in `pods` and `jobs`.
bool kube_dump_read_objects(struct kube_dump *dump, const struct text *text, struct error *error);

// job_pods.c: adds the pods that the Jobs would make, and joins those that belong together.
bool kube_dump_apply_jobs(struct kube_dump *dump, struct error *error);
