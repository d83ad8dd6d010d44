// The nodes of the cluster on which a trace says that each job ran.
#pragma once

#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

struct node_list {
    const uint32_t *nodes;
    size_t count; // 0 if the trace does not say, or names none of this cluster's nodes
    size_t named; // how many the trace names, with those that the cluster lacks
};

struct job_nodes {
    struct node_list *by_job; // NULL if the trace names no nodes at all
    struct arena arena;
};

void job_nodes_find(struct job_nodes *found, const struct cluster *cluster,
                    const struct workload *workload);
void job_nodes_free(struct job_nodes *found);
