// The factors of Slurm's multifactor priority that never change for a job: all but its age and its
// fair share. docs/policy/priority.md defines each.
#pragma once

#include "scheduler/core/rules.h"

// What the factors for a QOS and for an association are measured against.
struct highest_priorities {
    int64_t of_qos;
    int64_t of_associations;
};

struct highest_priorities highest_priorities_in(const struct accounts *accounts);

// The weighted QOS factor. `qos` may be NULL.
double priority_of_qos(const struct slurm_tuning *tuning, struct highest_priorities highest,
                       const struct qos *qos);

// The sum of the weighted factors for one part of a shape, and so for one of the job's partitions.
// The job's own `priority` is added, which its --nice has lowered.
double priority_of_part(const struct order_context *context, struct highest_priorities highest,
                        const struct shape *part);
