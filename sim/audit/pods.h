// The auditor's reference versions of Kubernetes' filters and of what a resource quota counts. They
// follow docs/site/kubernetes.md, and share no code with the scheduler's.
#pragma once

#include "scheduler/pod.h"
#include "scheduler/pod_rules.h"

// Whether the request's tolerations and affinity allow the node.
bool reference_pod_suits(const struct request *request, const struct pool *pool,
                         const char *node_name);

bool reference_quota_covers(const struct resource_quota *quota, const struct request *request);

// Whether the request's pods state the value that is bounded.
bool reference_quota_is_stated(const struct quota_bound *bound, const struct request *request);

// What all the request's pods count for.
double reference_quota_amount(const struct quota_bound *bound, const struct request *request);

// Whether the job is left waiting, and not rejected, if it fits no node.
bool reference_may_stay_pending(const struct request *request);

bool reference_is_bare(const struct request *request);
