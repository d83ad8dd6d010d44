// A capture of a Kubernetes cluster. Each list goes into the folder page by page, so only one page
// is ever in memory. The usual sequence is kube_capture_fetch for each kind in its order,
// kube_capture_finish and kube_capture_free.
#pragma once

#include "base/io/folder.h"
#include "sim/capture/kube_pseudonyms.h"
#include "sim/capture/kubectl.h"
#include "sim/scenario/site/capture_note.h"

// Pods change fastest, so they come last, and give the capture its moment.
enum kube_kind {
    KUBE_NODES,
    KUBE_PRIORITY_CLASSES,
    KUBE_QUOTAS,
    KUEUE_CLUSTER_QUEUES,
    KUEUE_LOCAL_QUEUES,
    KUEUE_FLAVORS,
    KUEUE_PRIORITY_CLASSES,
    KUEUE_COHORTS,
    KUBE_JOBS,
    KUBE_PODS,
    KUBE_KINDS,
};

struct kube_kind_info {
    const char *kind;
    const char *resource;    // as a path has it; the file is RESOURCE.json
    const char *api_version; // NULL for Kueue's, of which the cluster is asked
    bool is_namespaced;
    enum hidden_data hidden_if_refused;
    const struct kube_member *fields;
};

extern const struct kube_kind_info KUBE_KIND_INFO[KUBE_KINDS];

// It tells whether the cluster has Kueue, and in which version.
#define KUEUE_GROUP_PATH "/apis/kueue.x-k8s.io"

// The caller sets the first four members, and zeroes the rest.
struct kube_capture {
    struct kubectl kubectl;
    const char *namespace; // the only one to be saved; or NULL for all
    bool anonymizes;
    struct folder *folder;

    enum kubectl_outcome outcomes[KUBE_KINDS];
    size_t counts[KUBE_KINDS];
    struct capture_note note;

    enum kubectl_outcome kueue_outcome;
    const char *kueue_version; // such as kueue.x-k8s.io/v1beta2
    int64_t moment;
    struct kube_pseudonyms pseudonyms;
    struct arena arena;
};

const char *kube_capture_file(struct kube_capture *capture, enum kube_kind kind);

// The path of the list's first page. Kueue's have VERSION in them until that is known.
const char *kube_capture_path(struct kube_capture *capture, enum kube_kind kind);

// A kind that the user may not list, or that the cluster lacks, is only noted. Any other failure
// ends the capture, since a part of a list would pass for all of it.
bool kube_capture_fetch(struct kube_capture *capture, enum kube_kind kind, struct error *error);

// Adds the moment and the note, and commits the folder. It fails if there is nothing to save, or
// less than an earlier capture in the folder has.
bool kube_capture_finish(struct kube_capture *capture, struct error *error);

void kube_capture_free(struct kube_capture *capture);
