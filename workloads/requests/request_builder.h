// Makes a job's fields into a request for the cluster at hand. Every text and list that a request
// points to is kept once in `parts`, so equal requests are equal byte for byte.
#pragma once

#include "base/util/warnings.h"
#include "workloads/model/slurm_config.h"
#include "workloads/requests/fields.h"

// Zeroed but for the first five members.
struct maker {
    struct venue venue;
    struct intern *parts;
    struct warnings *warnings; // or NULL
    const char *name;          // of the jobs' stream, and so of their user unless they say
    bool makes_workload;       // and not single jobs, as the head does

    size_t arrays;
    struct intern node_names; // empty until a job names a node
    struct arena scratch;     // for one job
    // If draft_split made the job's bundles, the pool that each was made for; else NULL.
    const uint32_t *bundle_pools;
    ARRAY(struct resource) resources;
    ARRAY(struct label) labels;
    ARRAY(struct link {
        struct request request;
        struct terms terms;
    }) chain;
};

struct made {
    struct request request;
    int64_t limit;          // NEVER for none
    const int64_t *indices; // of a job array, until the next call; else NULL
    size_t index_count;
};

// `own` has the fields that the job gave itself, which win over its stream's. The draft must have
// its run time. What a site would refuse is no error: that request can never run.
bool maker_make(struct maker *maker, const struct draft *draft, uint32_t own, struct made *made,
                struct error *error);
void maker_free(struct maker *maker);

// Frees what was made for the last job.
static inline void maker_next_job(struct maker *maker)
{
    arena_free(&maker->scratch);
    maker->bundle_pools = NULL;
}

// Splits the totals of a row of another's trace into tasks. The draft may then borrow from the
// maker, until the next job. `needs_tasks` rules out bundles.
void draft_split(struct maker *maker, struct draft *draft, bool needs_tasks);

// Whether any node that such a row ran on, or else could have run on, has a GPU.
bool draft_reaches_gpus(struct maker *maker, const struct draft *draft);

// For its parts.

// Adds to `counts`, by pool, those of the job's recorded nodes that the cluster has. Returns how
// many.
int64_t maker_count_recorded_nodes(struct maker *maker, const struct draft *draft, int64_t *counts);

// NO_INDEX if the cluster has no node of that name.
uint32_t maker_find_node(struct maker *maker, const char *name);

// Those of a trace's GPU models that the cluster has, in its letter case; NULL if it has none.
const char *maker_spell_models(struct maker *maker, const char *models);

// Puts what a row of another's trace asks for in the cluster's own names.
bool maker_match_cluster(struct maker *maker, const struct draft *draft, uint32_t own,
                         struct request *request, struct error *error);

// A part of each of a trace's resources that the cluster has.
const struct resource *maker_divide_resources(struct maker *maker, const struct resource *totals,
                                              int64_t parts);

const struct resource *maker_keep_resources(struct maker *maker, const struct resource *given);

// Each replaces the chain, which has one link, by the groups or the alternatives.
bool chain_of_bundles(struct maker *maker, const struct draft *draft, struct error *error);
void chain_of_sbatch(struct maker *maker, const char *options, bool has_limit, struct made *made);
bool chain_of_partitions(struct maker *maker, const struct draft *draft, struct made *made,
                         struct error *error);
void chain_of_any_partition(struct maker *maker);
void chain_avoid_restricted_pools(struct maker *maker);

// Each narrows the alternatives in the chain, and leaves at least one.
bool chain_meet_constraint(struct maker *maker, const struct draft *draft, struct error *error);
bool chain_take_shards(struct maker *maker, const struct draft *draft, struct error *error);

// Puts alternatives in front, so that a job which is running already stays in its pools if it can.
void chain_prefer_recorded_pools(struct maker *maker, const struct draft *draft);
