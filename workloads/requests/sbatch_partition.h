// Sizes a job with sbatch's options for one partition, whose defaults and limits it must follow.
#pragma once

#include "workloads/requests/request_parts.h"
#include "workloads/sbatch/sbatch.h"

// Adds the job's alternatives in this partition: at least one, which may be a refusal. `base` has
// what is the same in every partition, and `limit` is the job's time limit.
void alternatives_add_sbatch(struct request_builder *builder, const struct sbatch *job,
                             const struct partition *partition, const struct request_part *base,
                             int64_t limit);
