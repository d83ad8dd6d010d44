// What split.c and split_unequal.c share: a job's totals, and the nodes that may hold them.
#pragma once

#include "workloads/requests/request_parts.h"

// sacct may print memory to three digits, which can make it too large by one part in 200.
enum { MEMORY_ROUNDING = 200 };

enum split_amount { SPLIT_GPUS, SPLIT_CPUS, SPLIT_MEMORY, SPLIT_AMOUNTS };

// Nodes of one pool that the job may have run on.
struct node_group {
    uint32_t pool;
    int64_t count;
    int64_t size[SPLIT_AMOUNTS]; // of each node
    int64_t sort_key;            // set before split_sort_groups
    int64_t picked;              // how many of the nodes get a bundle, in an unequal split
};

struct split {
    int64_t totals[SPLIT_AMOUNTS];
    enum split_amount leading; // GPUs if the job has any, else CPUs
    int64_t recorded_nodes;    // how many nodes the trace says that the job had; else 1
    struct node_group *groups;
    size_t group_count;
};

// Puts the groups with the highest `sort_key` first.
void split_sort_groups(struct split *split);

// Gives the spec a bundle for each of its nodes. False, with the spec as it was, if no nodes hold
// it.
bool split_unequally(struct request_builder *builder, struct split *split, struct job_spec *spec);
