// Makes a job's fields into a request for the cluster at hand. Every text and list that a request
// points to is kept once in `parts`, so equal requests are equal byte for byte.
#pragma once

#include "base/util/warnings.h"
#include "workloads/model/request_source.h"
#include "workloads/model/slurm_config.h"
#include "workloads/requests/fields.h"

// Zeroed but for the first five members.
struct request_builder {
    struct submit_context submit_context;
    struct intern *parts;
    struct warnings *warnings; // or NULL
    const char *name;          // of the jobs' stream, and so of their user unless they say
    bool makes_workload;       // and not single jobs, as the head does

    size_t arrays;
    struct intern node_names; // empty until a job names a node
    struct arena scratch;     // for one job
    // If job_spec_split made the job's bundles, the pool that each was made for; else NULL.
    const uint32_t *bundle_pools;
    ARRAY(struct resource) resources;
    ARRAY(struct label) labels;
    ARRAY(struct link {
        struct request request;
        struct request_ext ext;
        struct request_source source;
    }) chain;
};

struct built_request {
    struct request request;
    int64_t limit;          // NEVER for none
    const int64_t *indices; // of a job array, until the next call; else NULL
    size_t index_count;
};

// `own` has the fields that the job gave itself, which win over its stream's. The draft must have
// its run time. What a site would refuse is no error: that request can never run.
bool request_builder_build(struct request_builder *builder, const struct job_spec *spec,
                           field_set own, struct built_request *built, struct error *error);
void request_builder_free(struct request_builder *builder);

// Frees what was made for the last job.
static inline void request_builder_next_job(struct request_builder *builder)
{
    arena_free(&builder->scratch);
    builder->bundle_pools = NULL;
}

// Splits the totals of a row of another's trace into tasks. The draft may then borrow from the
// maker, until the next job. `needs_tasks` rules out bundles.
void job_spec_split(struct request_builder *builder, struct job_spec *spec, bool needs_tasks);

// Whether any node that such a row ran on, or else could have run on, has a GPU.
bool job_spec_reaches_gpus(struct request_builder *builder, const struct job_spec *spec);

// For its parts.

// Adds to `counts`, by pool, those of the job's recorded nodes that the cluster has. Returns how
// many.
int64_t request_builder_count_recorded_nodes(struct request_builder *builder,
                                             const struct job_spec *spec, int64_t *counts);

// NO_INDEX if the cluster has no node of that name.
uint32_t request_builder_find_node(struct request_builder *builder, const char *name);

// Those of a trace's GPU models that the cluster has, in its letter case; NULL if it has none.
const char *request_builder_spell_models(struct request_builder *builder, const char *models);

// Puts what a row of another's trace asks for in the cluster's own names.
bool request_builder_match_cluster(struct request_builder *builder, const struct job_spec *spec,
                                   field_set own, struct request *request, struct error *error);

// A part of each of a trace's resources that the cluster has.
const struct resource *request_builder_divide_resources(struct request_builder *builder,
                                                        const struct resource *totals,
                                                        int64_t parts);

const struct resource *request_builder_keep_resources(struct request_builder *builder,
                                                      const struct resource *given);

// Each replaces the chain, which has one link, by the groups or the alternatives.
bool chain_of_bundles(struct request_builder *builder, const struct job_spec *spec,
                      struct error *error);
void chain_of_sbatch(struct request_builder *builder, const char *options, bool has_limit,
                     struct built_request *built);
bool chain_of_partitions(struct request_builder *builder, const struct job_spec *spec,
                         struct built_request *built, struct error *error);
void chain_of_any_partition(struct request_builder *builder);
void chain_avoid_restricted_pools(struct request_builder *builder);

// Each narrows the alternatives in the chain, and leaves at least one.
bool chain_meet_constraint(struct request_builder *builder, const struct job_spec *spec,
                           struct error *error);
bool chain_take_shards(struct request_builder *builder, const struct job_spec *spec,
                       struct error *error);

// Puts alternatives in front, so that a job which is running already stays in its pools if it can.
void chain_prefer_recorded_pools(struct request_builder *builder, const struct job_spec *spec);
