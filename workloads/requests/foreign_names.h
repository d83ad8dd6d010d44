// Matches the nodes, GPU models and resources that a trace names with those of the cluster. The
// trace may come from another cluster, or from this one as it once was. Whatever these functions
// return lasts until the next job.
#pragma once

#include "workloads/requests/request_parts.h"

// The node's number; NO_INDEX if the cluster has no node of that name.
uint32_t foreign_find_node(struct request_builder *builder, const char *name);

// Those of a job's `recorded_nodes` that the cluster has.
struct recorded_nodes {
    const int64_t *by_pool;
    int64_t count;
};

struct recorded_nodes foreign_find_recorded_nodes(struct request_builder *builder,
                                                  const struct job_spec *spec);

// Those of the GPU models that the cluster has, in its letter case; NULL if it has none of them.
// Both lists are joined by '|'.
const char *foreign_find_models(struct request_builder *builder, const char *models);

// Those of the resources that the cluster counts, each divided by `divisor`. It warns of the rest.
const struct resource *foreign_divide_resources(struct request_builder *builder,
                                                const struct resource *totals, int64_t divisor);

// Slurm's accounting lists a licence among a job's resources, as license/NAME. This moves those
// that the cluster has as licences to that field.
void foreign_separate_licences(struct request_builder *builder, struct job_spec *spec);

// Those of the licences that the cluster has, interned. It warns of the rest.
const struct resource *foreign_counted_licences(struct request_builder *builder,
                                                const struct resource *licences);

// Puts the resources and GPU models of a foreign row's request in the cluster's own names. `own`
// has the fields that the row gave itself.
bool foreign_match_cluster(struct request_builder *builder, const struct job_spec *spec,
                           field_set own, struct request *request, struct error *error);
