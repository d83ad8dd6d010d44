// What the two parts of the stand-in for Kubernetes share: fake_kubernetes_cluster.c moves Jobs and
// pods along, and fake_kubernetes_api.c answers requests. Both run under the stand-in head's lock.
#pragma once

#include "tests/support/fake_head_state.h"

// A Job or a pod, as its latest JSON.
struct fake_object {
    json_t *tree;
    bool is_deleted;
    size_t job;      // of a pod: the index of its Job
    int64_t runtime; // of a Job
    int64_t due;     // when a running pod ends
    enum kubernetes_fault fault;
    bool has_begun;     // the Job controller has seen the Job
    int64_t ended_pods; // of a Job
    bool has_ended;
};

typedef ARRAY(struct fake_object) fake_objects;

enum fake_collection { FAKE_JOBS, FAKE_PODS, FAKE_EVENTS, FAKE_COLLECTIONS };

struct fake_cluster {
    struct kubernetes_config config;
    fake_objects objects[FAKE_COLLECTIONS];
    json_t *changes; // a watch's line for each version, from 1, with the `collection` added
    int64_t next_creation;
    int64_t next_completion;

    struct kubernetes_facts facts; // only the counts of calls are kept up
    int deletes;
    bool has_expired[FAKE_COLLECTIONS];
};

extern struct fake_cluster fake_cluster;

// Takes over the Job, and returns it as it is stored.
json_t *fake_cluster_add_job(json_t *job, enum kubernetes_fault fault);

// NULL if there is none, or it is deleted.
struct fake_object *fake_cluster_find_job(const char *name);
void fake_cluster_delete_job(struct fake_object *job, bool with_pods);

// Does all that the controllers, the scheduler and the kubelets have to do by now.
void fake_cluster_advance(void);
