// A scenario: the cluster, the policy and the workload of a simulation, and how it is to be run.
// It is read from a tree (see scenario_load), checked, and turned into plain descriptions.
#pragma once

#include "scheduler/cluster.h"
#include "scheduler/policy.h"
#include "sim/scenario/cluster/cluster_config.h"
#include "sim/scenario/head_model.h"
#include "sim/scenario/site/rules.h"
#include "workloads/mix.h"

enum {
    SCENARIO_FORMAT = 1, // the `version` that is saved, and the highest that can be read
    MAX_REPLICATIONS = 10000,
};

// The table in scenario_keys.c says which key sets which members.
struct scenario {
    // The tree from which the scenario is saved. Its job scripts are inlined, but its dates are
    // still as the user wrote them.
    const struct doc *root;

    bool has_cluster;
    struct cluster_config cluster_config;

    struct site_rules site; // what the exports say, if there is a site's folder

    struct policy policy;
    int64_t max_attempts; // how often one job may be started
    struct head_model head;

    bool has_workload;
    struct mix mix;

    uint64_t seed;
    uint32_t replications;
    int64_t until;  // when the clock stops; NEVER to run until the last job ends
    int64_t warmup; // what happens before this time is left out of the figures

    const char *title;         // of the report; or NULL
    const char *currency;      // of every price; or NULL
    double yearly_growth;      // of the work: 0.3 for 30% a year
    const struct doc *options; // for `compare`: maps of dotted keys, by name; or NULL

    // For an option, that of the scenario as it is; else NULL. A trace's jobs are then given the
    // tasks and the run times that they have there, so that every option plays the same jobs.
    const struct submit_context *as_is;

    struct arena arena;
};

// Reads a scenario, which borrows from the tree. It need not have a cluster or a workload. The
// caller frees it, even after a failure.
bool scenario_read(struct scenario *scenario, const struct doc *root, struct file_cache *files,
                   struct error *error);
void scenario_free(struct scenario *scenario);

// Returns what decides the requests that the scenario's jobs make. It borrows from the scenario.
static inline struct submit_context scenario_submit_context(const struct scenario *scenario)
{
    struct submit_context context = {
        .cluster = &scenario->cluster_config.cluster,
        .recorded_cluster = scenario->cluster_config.recorded_cluster,
        .slurm_config = scenario->cluster_config.slurm_config,
        .accounts = &scenario->policy.accounts,
        .pod_rules = &scenario->policy.pod_rules,
        .tells_users_apart = policy_tells_users_apart(&scenario->policy),
    };

    const struct submit_context *as_is = scenario->as_is;
    if (as_is) {
        context.split_for = as_is;
        context.recorded_cluster =
            as_is->recorded_cluster ? as_is->recorded_cluster : as_is->cluster;
    }
    return context;
}

// Returns the seed of the scheduler's own random choices in one replication.
static inline uint64_t scenario_scheduler_seed(const struct scenario *scenario,
                                               uint32_t replication)
{
    return mix64(scenario->seed) + replication;
}

// Whether replications of the scenario can differ.
bool scenario_is_random(const struct scenario *scenario);

// Fails unless the scenario has a cluster. `name` is what the user called the scenario.
bool scenario_check_cluster(const struct scenario *scenario, const char *name, struct error *error);

// Fails unless the scenario has a workload.
bool scenario_check_workload(const struct scenario *scenario, const char *name,
                             struct error *error);

// Fails unless the scenario has both a cluster and a workload.
bool scenario_check_complete(const struct scenario *scenario, const char *name,
                             struct error *error);

// Fails if a script of the policy has failed in any run so far. engine_run reports that itself, so
// this is for commands that play runs in steps, or in copies of the process.
bool scenario_check_scripts(const struct scenario *scenario, struct error *error);
