// What a slurm.conf says of how jobs are taken, beside the nodes themselves.
#pragma once

#include "scheduler/cluster.h"

enum { USUAL_ARRAY_SIZE = 1001 };

// Each is 0 where it is not set.
struct job_defaults {
    int64_t memory_per_cpu, memory_per_gpu, memory_per_node, cpus_per_gpu;
    int64_t max_memory_per_cpu, max_memory_per_node;
    int64_t min_nodes;
};

struct partition {
    const char *name;
    struct partition_attrs attrs;
    struct job_defaults defaults;
    int64_t default_time, max_time; // NEVER for none
    int64_t max_nodes;              // 0 for any
    int64_t cpu_sharers;
    bool forces_sharing, is_exclusive, is_closed;
    bool is_restricted; // to root, or to jobs with a reservation
};

static inline bool partition_takes_any_job(const struct partition *partition)
{
    return !partition->is_closed && !partition->is_restricted;
}

struct slurm_config {
    struct partition *partitions;
    size_t partition_count;
    const struct partition *usual; // or NULL
    // By pool, for jobs that name no partition: whether they take whole nodes there, and whether
    // they are kept out. Each is NULL where that holds of none.
    const uint8_t *exclusive_pools, *restricted_pools;
    const char *const *node_names; // all that it defines, in the cluster or not
    size_t node_count;
    bool counts_memory, bills_threads, takes_whole_nodes;
    bool accounts_gpus; // AccountingStorageTRES names gres/gpu, without which sacct shows no GPUs
    int64_t array_size;
};

// Where a workload's jobs are to run, as far as that decides what they ask for.
struct submit_context {
    const struct cluster *cluster;           // it may be empty
    const struct slurm_config *slurm_config; // or NULL
    bool tells_users_apart;
};

// Whether partitions bind even the jobs that name none.
static inline bool submit_context_binds_every_job(const struct submit_context *submit_context)
{
    return submit_context->slurm_config && (submit_context->slurm_config->exclusive_pools ||
                                            submit_context->slurm_config->restricted_pools);
}

static inline bool submit_context_restricts_pool(const struct submit_context *submit_context,
                                                 size_t pool)
{
    return submit_context->slurm_config && submit_context->slurm_config->restricted_pools &&
           submit_context->slurm_config->restricted_pools[pool];
}
