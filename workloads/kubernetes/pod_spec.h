// Turns a Pod, or the template of a Job's pods, into job fields.
#pragma once

#include "workloads/requests/job_spec.h"

// The most keys that the job field `pod` has.
enum { MAX_POD_FACTS = 8 };

struct pod_spec {
    // The caller sets these, and zeroes the rest.
    const struct doc *pod; // with `metadata` and `spec`
    bool is_manifest;      // no cluster has admitted it, so its nodeName is a demand
    bool is_bare;          // it has no controller
    bool is_pinned;        // it is bound to its nodeName for good, as a static pod is
    struct arena *arena;   // for all that the results point to

    struct job_spec fields; // its size, its priority, and where it may run
    int64_t limit;          // its activeDeadlineSeconds; or NEVER
    int64_t sleep;          // how long its command sleeps, if that is all it does; or NEVER
    const char *refusal;    // why the API would refuse it; or NULL

    struct label facts[MAX_POD_FACTS + 1]; // the job field `pod`
    size_t fact_count;
};

// The fields borrow from the tree, the arena and the pod_spec itself.
bool pod_spec_read(struct pod_spec *pod, struct error *error);

// Fails at a key of a pod's spec in this other map, where a wrong indent may have put it.
bool pod_spec_check_not_within(const struct doc *map, struct error *error);

// For the parts of the reader.

// The first reason stands.
void pod_spec_refuse(struct pod_spec *pod, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Adds a key to the job field `pod`. It copies the value.
void pod_spec_add_fact(struct pod_spec *pod, const char *key, const char *value);

// pod_requests.c: CPUs, memory, GPUs and other resources.
bool pod_spec_read_requests(struct pod_spec *pod, struct error *error);

// pod_placement.c: tolerations, the node selector and node affinity.
bool pod_spec_read_placement(struct pod_spec *pod, struct error *error);
