// Makes a cluster of Kubernetes' Nodes. They keep their names and their order.
//
// Nodes that are alike in everything are one part of a pool (see pools.h). Parts share a pool, and
// so a name, if they differ only in their labels and slightly in their memory.
#pragma once

#include "sim/scenario/cluster/cluster_file.h"
#include "workloads/kubernetes/listings.h"
#include "workloads/kubernetes/unmodelled.h"

struct kube_node {
    const char *name;
    struct origin origin;
    const char *pool_name; // as it would be if no other pool had it
    struct pool pool;      // its texts and lists are interned, and its labels are sorted
};

// A zeroed list is empty.
struct kube_nodes {
    ARRAY(struct kube_node) nodes;
    struct intern names; // numbered as the nodes, until some are removed
    struct intern parts; // all else that the nodes point to
    struct listings listings;
    bool has_nvidia_gpus;
    size_t nodes_with_other_gpus;
};

// kube_node.c: adds one. A node that is there already is replaced.
bool kube_nodes_add(struct kube_nodes *nodes, const struct kube_object *object,
                    struct unmodelled *unmodelled, struct error *error);

// kube_node.c: once all are added, removes those that a later dump lacks.
void kube_nodes_remove_deleted(struct kube_nodes *nodes, struct unmodelled *unmodelled);

// kube_pools.c: adds them all to the source's cluster.
bool kube_nodes_make_pools(const struct kube_nodes *nodes, const struct cluster_source *source,
                           struct unmodelled *unmodelled, struct error *error);

void kube_nodes_free(struct kube_nodes *nodes);
