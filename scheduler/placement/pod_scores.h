// The scores that Kubernetes gives one node for one pod. docs/site/kubernetes.md has the formulas.
#pragma once

#include "scheduler/nodes/node_avail.h"
#include "scheduler/pod.h"
#include "scheduler/pod_rules.h"

// A node as it would be with more tasks of a shape.
struct scored_node {
    const struct catalog *catalog;
    const struct node_avail *avail;
    struct pod_amounts surplus; // what its running pods count for in `fit`, beyond their requests
    const struct shape *shape;
    int64_t tasks;
};

// The weighted sum of `fit` and `balanced`, which do not depend on any other node.
int64_t pod_resource_score(const struct scoring *scoring, const struct scored_node *node);

// What the other two scores are made from.
struct node_preference {
    int32_t avoided_taints;
    int32_t affinity;
};

// The name may be NULL unless the pod's preferences name nodes.
struct node_preference pod_preference(const struct pod *pod, const struct pool *pool,
                                      const char *node_name);

// The weighted sum of `taints` and `affinity`. `most` has the most of each on any node that is
// scored.
int64_t pod_preference_score(const struct scoring *scoring, struct node_preference node,
                             struct node_preference most);
