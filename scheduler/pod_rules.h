// What a Kubernetes site lays down for its pods: how nodes are scored, the priority classes, and
// the resource quotas. This is a description, which borrows its texts and lists.
#pragma once

#include "scheduler/accounts.h"

// The name of the resource that every task takes one of, on a pool that has `pods` and in a quota.
#define PODS_RESOURCE "pods"

// The highest that any one score can be, before its weight.
enum { MAX_SCORE = 100 };

enum { MAX_SCORED_RESOURCES = 16 };

enum scoring_strategy {
    SCORING_LEAST_ALLOCATED,
    SCORING_MOST_ALLOCATED,
    SCORING_BY_SHAPE,
    SCORING_STRATEGIES,
};

// As Kubernetes writes them.
extern const char *const SCORING_STRATEGY_NAMES[SCORING_STRATEGIES];

// The scores that are added up. In Kubernetes each is a plugin.
enum score_part { SCORE_FIT, SCORE_BALANCED, SCORE_TAINTS, SCORE_AFFINITY, SCORE_PARTS };

// CPUs, memory, GPUs, or a custom resource.
struct scored_resource {
    struct tres tres;
    int64_t weight;
};

struct scored_resources {
    const struct scored_resource *items;
    size_t count;
};

// A point of RequestedToCapacityRatio's broken line. Both numbers are from 0 to 100.
struct shape_point {
    int64_t utilisation;
    int64_t score;
};

struct scoring {
    enum scoring_strategy strategy;
    struct scored_resources fit;
    struct scored_resources balanced; // their weights do not count
    const struct shape_point *points; // in order of utilisation; only for SCORING_BY_SHAPE
    size_t point_count;
    int64_t weights[SCORE_PARTS];
    int64_t percentage_of_nodes; // that are scored; 0 to let it follow from the cluster's size
};

// Kubernetes' own.
extern const struct scoring DEFAULT_SCORING;

struct priority_class {
    const char *name;
    int64_t value;
    bool never_preempts;
    bool is_default; // for pods that name none
};

// What a quota adds up.
enum quota_measure { QUOTA_REQUESTS, QUOTA_LIMITS, QUOTA_PODS };

struct quota_bound {
    struct limit limit;
    enum quota_measure measure;
};

// It bounds the unfinished pods of one namespace, which is a job's user.
struct resource_quota {
    const char *user;
    const char *name;
    const char *scope; // a selector on `priority_class`, `best_effort` and `deadline`; or NULL
    const struct quota_bound *bounds;
    size_t bound_count;
};

struct pod_rules {
    struct scoring scoring;
    const struct priority_class *classes;
    size_t class_count;
    const struct resource_quota *quotas;
    size_t quota_count;
};

// The site's class of this name, or one that Kubernetes has built in. For NULL, the default class.
// Returns NULL if there is none.
const struct priority_class *pod_rules_class(const struct pod_rules *rules, const char *name);

// Whether the pods of this request count towards the quota.
bool quota_covers(const struct resource_quota *quota, const struct request *request);

// What all the request's pods count for.
double quota_amount(const struct quota_bound *bound, const struct request *request);

// Whether some container leaves out a value that the bound needs, for which a pod is refused.
bool quota_lacks_value(const struct quota_bound *bound, const struct request *request);
