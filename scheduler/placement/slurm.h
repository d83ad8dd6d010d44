// What the two files of Slurm's placement share.
#pragma once

#include "scheduler/placement/node_search.h"

// Whether the job counts its GPUs for all its nodes together, or for each task.
static inline bool is_sized_by_gpus(const struct shape *shape)
{
    enum sizing sizing = shape_layout(shape)->sizing;
    return sizing == SIZING_BY_GPUS || sizing == SIZING_BY_ALL_GPUS;
}

static inline int64_t weight_of(const struct node_search *search, uint32_t node)
{
    return cluster_pool_of(search->cluster, node)->weight;
}

// Lower is better. For a job that is sized by GPUs, nodes of one weight go by their free GPUs,
// counted up to what the whole job wants.
static inline int64_t weight_for_job(const struct node_search *search, uint32_t node)
{
    int64_t weight = weight_of(search, node) * 2 * CLUSTER_MAX_GPUS_PER_NODE;
    if (!is_sized_by_gpus(search->shape))
        return weight;

    int64_t wanted = min_i64(search->shape->total.gpus / WHOLE, CLUSTER_MAX_GPUS_PER_NODE);
    return weight - min_i64(avail_free_gpus(view_node(search->view, node)) / WHOLE, wanted);
}

// Chooses among the listed nodes, which must be in the cluster's order, on a cluster with switches.
void slurm_place_on_switches(struct node_search *search);
