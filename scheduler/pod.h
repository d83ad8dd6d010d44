// What Kubernetes knows of a pod beyond its requests. Each task of a job is one pod.
#pragma once

#include "scheduler/cluster.h"

BEGIN_COMPARED_AS_BYTES

// An amount of each of the two resources that a container may leave unstated. It is 0 for none.
struct pod_amounts {
    int64_t cpus;
    int64_t memory;
};

// Zeroed for a job that says none of this. Each text may be NULL.
struct pod {
    const char *tolerations; // as in taints.h
    const char *affinity;    // a selector, as in selector.h
    const char *preferences; // selectors with weights
    const char *priority_class;

    // The nodes, joined by '|', on which it runs already although its filters would now bar them.
    const char *exempt_nodes;

    // Where `states_scored_*` is set, what the score `fit` counts in place of its request.
    struct pod_amounts scored;
    struct pod_amounts limits; // each is 0 unless all its containers have one

    bool states_scored_cpus;
    bool states_scored_memory;
    bool omits_cpus; // some container has no request for them
    bool omits_memory;
    bool has_deadline; // its activeDeadlineSeconds is set
    bool is_bare;      // no controller makes it, or makes it again

    // It is bare, and uses some resource quota from its submit on. It does that even if no node
    // could ever take it, so it is then left waiting, and is not rejected.
    bool uses_quota_at_submit;
    uint8_t unused[1];
};

END_COMPARED_AS_BYTES

// Never NULL.
const struct pod *request_pod(const struct request *request);

// What one task counts for in the score `fit`, where a missing request is 0.1 CPUs or 200 MiB.
struct pod_amounts request_scored_amounts(const struct request *request);

// Whether its tolerations and its affinity allow the node of this name in the pool. With NULL for
// the name, whether they may allow some node of the pool.
bool pod_allows_node(const struct pod *pod, const struct pool *pool, const char *name);

// Whether that answer may differ within a pool.
bool pod_names_nodes(const struct pod *pod);
