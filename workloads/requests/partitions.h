// Puts a job into Slurm's partitions. A job that names several gets an alternative for each.
#pragma once

#include "workloads/requests/request_parts.h"

typedef ARRAY(const struct partition *) partition_array;

// Adds to `found` the partitions in `names`, which are joined by commas, or for NULL the default
// one. They are in the order in which Slurm tries them. A cluster without partitions gives one that
// has every pool and no limits. Returns why Slurm would refuse the names, or NULL.
const char *partitions_find(struct request_builder *builder, const char *names,
                            partition_array *found);

// The same for the job with this source. One of a snapshot may name partitions that the cluster
// lacks, as it does hidden ones. It then runs on, or waits in the others, with a warning.
const char *partitions_find_for(struct request_builder *builder,
                                const struct request_source *source, const char *names,
                                partition_array *found);

// NULL for NULL, or if the cluster has no partition of that name.
const struct partition *partition_named(const struct request_builder *builder, const char *name);

// Gives the part the partition's pools, its attributes, and its rules for sharing nodes.
void partition_apply(struct request_builder *builder, const struct partition *partition,
                     struct request_part *part);

// Why the partition takes no job; NULL if it is up. The text lasts until the next job.
const char *partition_why_closed(struct request_builder *builder,
                                 const struct partition *partition);

// Each of these replaces the builder's one alternative.

// For a job with the field `partition`. A row of a foreign trace may get the partition's limit.
bool alternatives_of_partitions(struct request_builder *builder, const struct job_spec *spec,
                                struct built_request *built, struct error *error);

// For a job without that field. It may use any partition that is open to all, and tries the shared
// pools before those in which it would take whole nodes.
void alternatives_of_any_partition(struct request_builder *builder);

// Only keeps the job out of the pools that are for root or for reservations.
void alternatives_avoid_restricted_pools(struct request_builder *builder);
