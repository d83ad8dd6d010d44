// Turns sbatch's options into a request. It gets an alternative for each of the job's partitions,
// each node count that --nodes lists, each way to meet its constraint, and each size of shard.
#pragma once

#include "workloads/requests/request_parts.h"
#include "workloads/sbatch/sbatch.h"

// Replaces the builder's one alternative, and sets the limit and the array indices in `built`. With
// `keeps_limit`, the limit that is there already wins over --time. `job` was read from `options`.
void alternatives_of_sbatch(struct request_builder *builder, struct sbatch *job,
                            const char *options, bool keeps_limit, struct built_request *built);
