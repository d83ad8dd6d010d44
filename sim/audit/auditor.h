// The state of one audit: its inputs, its findings, and its own records of nodes and limits.
#pragma once

#include "sim/audit/audit.h"

struct auditor {
    const struct sim_config *config;
    const struct schedule *schedule;
    struct head_model head;
    struct findings findings;

    struct audit_nodes *nodes;
    struct audit_limits *limits;
    struct audit_cohorts *cohorts;
    struct audit_fitting *fitting;
    struct audit_reservations *reservations;

    int64_t *submit_served_at;            // by job: when the head was done with its submit
    const struct audit_release *releases; // see holds.h
    const struct attempt **last_attempts; // by job; NULL if it had none
    bool has_grace;                       // whether a victim may run on after it is chosen
    bool jobs_can_slow;                   // or speed up: by hardware, shared GPUs, racks or peers
    struct audit_peer_waits *peer_waits;  // NULL if no job has peers
    struct audit_work *work;              // by attempt; kept only if jobs can slow
    struct arena arena;                   // holds all of the arrays that do not grow
};

// Starts with an empty cluster. The auditor borrows the config and the schedule.
void auditor_init(struct auditor *auditor, const struct sim_config *config,
                  const struct schedule *schedule);
void auditor_free(struct auditor *auditor);

// Adds a finding. `time` is NEVER if the fault is not tied to one.
void auditor_report(struct auditor *auditor, size_t job, int64_t time, enum audit_fault fault);

// The same for a node; or for the whole run, if `node` is NO_INDEX.
void auditor_report_node(struct auditor *auditor, uint32_t node, int64_t time,
                         enum audit_fault fault);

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

// How long the scheduler must assume that the job runs.
static inline int64_t auditor_planned_runtime(const struct auditor *auditor, size_t job)
{
    int64_t limit = auditor_job(auditor, job)->limit;
    return limit == NEVER ? PLANNED_WITHOUT_LIMIT : limit;
}

static inline int64_t auditor_planned_end(const struct auditor *auditor,
                                          const struct attempt *attempt)
{
    return attempt->start + auditor_planned_runtime(auditor, attempt->job);
}

static inline enum failure auditor_failure(const struct auditor *auditor, size_t job)
{
    const struct schedule *schedule = auditor->schedule;
    if (schedule->states[job] != JOB_FAILED || !schedule->failures)
        return FAILURE_NONE;
    return schedule->failures[job];
}

// Whether the job ran to its end, be it one that `fails` there.
static inline bool auditor_did_all_work(const struct auditor *auditor, size_t job)
{
    return auditor->schedule->states[job] == JOB_COMPLETED ||
           auditor_failure(auditor, job) == FAILURE_OWN;
}

// Whether the attempt was under way when its trace began. Limits, reservations and --switches do
// not stop it.
static inline bool auditor_was_under_way(const struct auditor *auditor,
                                         const struct attempt *attempt)
{
    return auditor_job(auditor, attempt->job)->already_running &&
           attempt->start == auditor->submit_served_at[attempt->job];
}

// The alternative of its job's request that the attempt serves.
static inline const struct request *auditor_part_that_ran(const struct auditor *auditor,
                                                          const struct attempt *attempt)
{
    const struct request *request = auditor_request(auditor, attempt->job);
    if (!request_ext(request)->alternative)
        return request;
    return request_part(request, auditor_node_alloc(auditor, attempt, 0)->part);
}
