// What a slurm.conf says about how jobs are accepted, beside the nodes themselves; and the submit
// context, which is all that building a request needs to know of where the job will run.
#pragma once

#include "scheduler/cluster.h"
#include "scheduler/pod_rules.h"

// Slurm's default MaxArraySize.
enum { DEFAULT_MAX_ARRAY_SIZE = 1001 };

// A partition's defaults and limits for the size of a job. Each is 0 where it is not set.
struct job_defaults {
    int64_t memory_per_cpu;      // DefMemPerCPU
    int64_t memory_per_gpu;      // DefMemPerGPU
    int64_t memory_per_node;     // DefMemPerNode
    int64_t cpus_per_gpu;        // DefCpuPerGPU
    int64_t max_memory_per_cpu;  // MaxMemPerCPU
    int64_t max_memory_per_node; // MaxMemPerNode
    int64_t min_nodes;           // MinNodes
};

struct partition {
    const char *name;
    struct partition_attrs attrs;
    struct job_defaults defaults;
    int64_t default_time;  // NEVER for none
    int64_t max_time;      // NEVER for none
    int64_t max_nodes;     // 0 for any
    int64_t jobs_per_cpu;  // how many jobs OverSubscribe lets share a CPU; or 0
    bool has_default_time; // DefaultTime is set; otherwise `default_time` is `max_time`
    bool forces_sharing;   // its jobs share CPUs without asking to
    bool is_exclusive;     // its jobs take whole nodes
    bool is_closed;        // it is not up
    bool is_restricted;    // it is only for root, or for jobs with a reservation

    // Names joined by '|'. Each is NULL where it is not set.
    const char *allowed_groups; // of Unix; only `when` heeds it, in the ways that it offers
    const char *allowed_accounts;
    const char *denied_accounts;
    const char *allowed_qos;
    const char *denied_qos;
};

static inline bool partition_takes_any_job(const struct partition *partition)
{
    return !partition->is_closed && !partition->is_restricted;
}

struct slurm_config {
    struct partition *partitions;
    size_t partition_count;
    const struct partition *default_partition; // the default partition; or NULL

    // By pool, for jobs that name no partition. Each is NULL where it holds of no pool.
    const uint8_t *exclusive_pools;  // whether such jobs take whole nodes there
    const uint8_t *restricted_pools; // whether such jobs are kept out

    const char *const *node_names; // all that it defines, in the cluster or not
    size_t node_count;

    bool counts_memory;     // memory is a consumable resource
    bool bills_threads;     // a job's memory is for the threads that it asks for, not whole cores
    bool takes_whole_nodes; // every job does, in every partition
    bool accounts_gpus; // AccountingStorageTRES names gres/gpu, without which sacct shows no GPUs
    bool lacks_requeue; // JobRequeue=0: a job is requeued only if it asks to be
    bool binds_sockets; // ENFORCE_BINDING_GRES
    bool enforces_all_partitions;  // EnforcePartLimits=ALL: each of a job's partitions must take it
    bool weighs_partitions;        // PriorityWeightPartition is above 0
    bool lists_cover_sub_accounts; // AllowAccounts and DenyAccounts do, from Slurm 23.02 on
    int64_t array_size;            // MaxArraySize
};

// Where a workload's jobs are to run, as far as that decides what they ask for.
struct submit_context {
    const struct cluster *cluster;           // it may be empty
    const struct slurm_config *slurm_config; // or NULL
    const struct accounts *accounts;         // or NULL
    const struct pod_rules *pod_rules;       // or NULL
    bool tells_users_apart;                  // the policy does, so each request names its user

    // The nodes on which a log's jobs ran, with their speeds. NULL if those are the cluster's.
    const struct cluster *recorded_cluster;

    // Where a trace's totals are split into tasks for, so that several clusters can be given the
    // same jobs. NULL to split them for this cluster.
    const struct submit_context *split_for;
};

// Whether partitions bind even the jobs that name none.
static inline bool submit_context_binds_every_job(const struct submit_context *context)
{
    const struct slurm_config *config = context->slurm_config;
    return config && (config->exclusive_pools || config->restricted_pools);
}

// Whether a job's request depends on whose job it is.
static inline bool submit_context_minds_users(const struct submit_context *context)
{
    return context->tells_users_apart ||
           (context->accounts && accounts_are_used(context->accounts));
}

// Whether even a job that gives nothing but its size needs more than a plain request.
static inline bool submit_context_extends_every_job(const struct submit_context *context)
{
    const struct slurm_config *config = context->slurm_config;
    if (submit_context_minds_users(context) || submit_context_binds_every_job(context))
        return true;
    if (context->pod_rules && context->pod_rules->class_count > 0)
        return true;
    return config && (config->lacks_requeue || config->binds_sockets);
}

// Whether jobs that name no partition are kept out of the pool.
static inline bool submit_context_restricts_pool(const struct submit_context *context, size_t pool)
{
    const struct slurm_config *config = context->slurm_config;
    return config && config->restricted_pools && config->restricted_pools[pool];
}
