// The state of one audit: its findings, what is free on each node, and what each user holds.
//
// The free amounts are always the cluster's capacity less the attempts that have been acquired and
// not yet released. They are not clamped, so an overbooked node shows as a negative amount.
#pragma once

#include "sim/audit/audit.h"

struct audit_device {
    int64_t free;
    int64_t busy;         // the sum of `gpu_busy` over the tasks on it
    wide_int used_memory; // the sum of their `gpu_memory`
    int64_t job_count;
    uint64_t last_change; // the auditor's `change_count` when `job_count` last changed
};

struct audit_node {
    int64_t free_cpus;
    int64_t free_gpus;
    wide_int free_memory;
    int64_t *free_resources; // in the order of the pool's list
    struct audit_device *devices;
    int64_t allocation_count;
    bool is_down;
};

struct auditor {
    const struct sim_config *config;
    const struct schedule *schedule;
    struct head_model head;
    struct findings findings;

    struct audit_node *nodes;
    struct audit_node *empty_nodes; // these go down and come back too, but never have jobs
    uint64_t change_count;          // how often an attempt has been acquired or released

    struct quota *quota_use;   // by user; kept only if the policy has quotas
    uint32_t *throttle_of;     // by request; throttle 0 stands for none
    int64_t *throttle_use;     // by throttle: its running jobs
    int64_t *submit_served_at; // by job: when the head was done with its submit

    bool jobs_can_slow; // whether any pool shares its GPUs, or has devices of several speeds
    double *work_done;  // by attempt; kept only if jobs can slow
    int64_t *slots;     // by node: scratch space for audit_fits
    struct arena arena; // holds all of the arrays
};

// Starts with an empty cluster. The auditor borrows the config and the schedule.
void auditor_init(struct auditor *auditor, const struct sim_config *config,
                  const struct schedule *schedule);
void auditor_free(struct auditor *auditor);

// Adds a finding. `time` is NEVER if the fault is not tied to one.
void auditor_report(struct auditor *auditor, size_t job, int64_t time, enum audit_fault fault);

// Takes all that the attempt holds. Returns false if that overbooks a node, but takes it even so.
bool auditor_acquire(struct auditor *auditor, size_t attempt);

// Undoes auditor_acquire.
void auditor_release(struct auditor *auditor, size_t attempt);

// Whether the jobs that run are within the quota and the throttle that apply to this job.
bool auditor_limits_are_kept(const struct auditor *auditor, size_t job);

// Whether they still would be if this job started as well.
bool auditor_limits_allow_start(const struct auditor *auditor, size_t job);

// Where the node counts what is free of a custom resource, or NULL if it has no such resource.
int64_t *audit_node_resource(const struct audit_node *node, const struct pool *pool,
                             const char *name);

// The rest look things up in the config and the schedule, which own what is returned.

static inline const struct job *auditor_job(const struct auditor *auditor, size_t job)
{
    return &auditor->config->workload->jobs.items[job];
}

static inline const struct request *auditor_request(const struct auditor *auditor, size_t job)
{
    return workload_request(auditor->config->workload, auditor_job(auditor, job)->request);
}

static inline const struct pool *auditor_pool(const struct auditor *auditor, size_t node)
{
    return cluster_pool_of(auditor->config->cluster, node);
}

static inline const struct attempt *auditor_attempt(const struct auditor *auditor, size_t attempt)
{
    return &auditor->schedule->history.attempts.items[attempt];
}

// `index` is below the attempt's `attempt_node_count`.
static inline const struct attempt_node *
auditor_node_alloc(const struct auditor *auditor, const struct attempt *attempt, size_t index)
{
    return &auditor->schedule->history.attempt_nodes.items[attempt->first_attempt_node + index];
}

// `index` is below the allocation's `device_count`.
static inline struct device_alloc
auditor_device_alloc(const struct auditor *auditor, const struct attempt_node *alloc, size_t index)
{
    return auditor->schedule->history.devices.items[alloc->first_device_alloc + index];
}
