// A trace tells what a job had in all, and the scheduler needs tasks that each fit a node. This is
// what the ways of splitting the totals share; job_spec_split is the way in.
#pragma once

#include "workloads/requests/request_builder.h"

// sacct may print memory to three digits, which can add up to one part in 200.
enum { MEMORY_ROUNDING = 200 };

enum amount { GPUS, CPUS, MEMORY, AMOUNTS };

// Nodes of one pool that the job may have run on.
struct hosts {
    uint32_t pool;
    int64_t count;
    int64_t size[AMOUNTS]; // of each
    int64_t rank;          // set before sorting, which puts the highest first
    int64_t picked;        // how many of them get a part, in an unequal split
};

struct split {
    int64_t totals[AMOUNTS];
    enum amount main; // GPUs if it has any, else CPUs
    int64_t recorded_nodes;
    bool needs_tasks;
    struct hosts *hosts;
    size_t host_count;
};

void split_sort_hosts(struct split *split);

// Makes the draft a bundle for each node. False, with the draft as it was, if no nodes hold it.
bool split_unequally(struct request_builder *builder, struct split *split, struct job_spec *spec);
