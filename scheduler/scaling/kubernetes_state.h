// What the files of the rule `kubernetes` share. A pool is a node group, and each task of a job is
// a pod. Pods are fitted as the scheduler fits tasks, so its filters hold here too.
#pragma once

#include "scheduler/scaling/last_resort.h"

// A pod with a lower priority is expendable: no node is added for it, and none is kept for it.
enum { EXPENDABLE_BELOW = -10 };

// The pods of equal jobs that have yet to be put somewhere.
struct pods {
    const struct shape *part;
    int64_t jobs;
    int64_t tasks;      // of each job
    int64_t nodes_used; // by each job's other pods
    int64_t since;      // when the first of the jobs joined the queue
};

// What is remembered of each node from scan to scan. Scans are numbered from 1.
struct node_memory {
    uint64_t wanted_in;   // the last scan that put pods on it
    uint64_t unneeded_in; // the last scan that found it unneeded
    int64_t unneeded_since;

    // After its pods were found to fit nowhere else.
    int64_t recheck_at;
    uint64_t failed_as_of; // a position in the node log
};

struct cluster_autoscaler {
    struct last_resort last_resort;
    struct autoscaler *autoscaler;
    const struct scaling_tuning *tuning;

    struct node_memory *memories; // by node
    uint64_t scan;
    int64_t no_removal_until;
    bool has_expendable_pods; // some have been submitted

    // The scan that is under way.
    number_list present;    // as from survey_nodes
    struct overlay planned; // those nodes, with the pods that the scan has put on them

    // For kubernetes_growth.c.
    struct queue_walk walk;
    demand_list demands; // without the expendable jobs
    ARRAY(struct pods) unplaced;
    struct overlay fresh; // the nodes that one pool would add

    // For kubernetes_removal.c.
    number_list candidates;
    number_list destinations;
    size_t last_destination;

    // What kubernetes_put_pods has taken since `move_count` was last set to 0. The rest are spare.
    ARRAY(struct allocation) moves;
    size_t move_count;
};

static inline bool shape_is_expendable(const struct shape *shape)
{
    return shape->attrs.priority < EXPENDABLE_BELOW;
}

// kubernetes_pods.c

// How many of one job's pods to put on a node: 0 if it has no room, or too little for a job that
// may have only so many nodes.
int64_t kubernetes_pods_fitting(const struct pods *job, const struct node_avail *avail);

// Takes room for so many of them, and returns what was taken.
const struct node_alloc *kubernetes_put_pods(struct cluster_autoscaler *state, struct pods *job,
                                             int64_t tasks, struct node_avail *avail);

// kubernetes_growth.c

// Puts the waiting pods on the nodes that are up or booting. Those that are left are `unplaced`.
void kubernetes_place_waiting_pods(struct cluster_autoscaler *state);

// When those will be old enough for a pool to grow; NEVER if there are none.
int64_t kubernetes_time_to_grow(const struct cluster_autoscaler *state);

// Grows the pool that would waste least on them. Returns whether any could help.
bool kubernetes_grow(struct cluster_autoscaler *state);

// kubernetes_removal.c

// Finds the unneeded nodes, and removes those whose time has come.
void kubernetes_shrink(struct cluster_autoscaler *state);
