// A scenario's tree, checked and turned into plain descriptions.
#pragma once

#include "scheduler/cluster.h"
#include "scheduler/policy.h"
#include "sim/scenario/cluster/cluster_config.h"
#include "sim/scenario/head_model.h"
#include "workloads/mix.h"

enum { SCENARIO_FORMAT = 1, MAX_REPLICATIONS = 10000 };

struct scenario {
    const struct doc *root;
    bool has_cluster, has_workload;
    struct cluster_config cluster_config;
    struct policy policy;
    int64_t max_attempts;
    struct head_model head;
    struct mix mix;
    uint64_t seed;
    uint32_t replications;
    int64_t until;  // NEVER for none
    int64_t warmup; // what comes before it is left out of the figures
    struct arena arena;
};

// The scenario borrows from the tree. The caller frees it, even after a failure.
bool scenario_read(struct scenario *scenario, const struct doc *root, struct file_cache *file_cache,
                   struct error *error);
void scenario_free(struct scenario *scenario);

static inline struct submit_context scenario_submit_context(const struct scenario *scenario)
{
    return (struct submit_context){&scenario->cluster_config.cluster,
                                   scenario->cluster_config.slurm_config,
                                   policy_tells_users_apart(&scenario->policy)};
}

// For the scheduler's own random choices.
static inline uint64_t scenario_scheduler_seed(const struct scenario *scenario,
                                               uint32_t replication)
{
    return mix64(scenario->seed) + replication;
}

// Whether replications can differ.
bool scenario_is_random(const struct scenario *scenario);

// These fail unless there is a cluster, a workload, or both. `name` is what the user called the
// scenario.
bool scenario_check_cluster(const struct scenario *scenario, const char *name, struct error *error);
bool scenario_check_workload(const struct scenario *scenario, const char *name,
                             struct error *error);
bool scenario_check_whole(const struct scenario *scenario, const char *name, struct error *error);
