// Finds the limits that a job counts in, and which of those decide whether it may run.
//
// The order of precedence is Slurm's: the partition's QOS, the job's QOS, and then the job's
// association and its ancestors. For each scope and TRES, the first that sets a limit decides, even
// if a later one is tighter. The exception is that limits on a group hold at every ancestor, unless
// a QOS has one in their place.
#pragma once

#include "scheduler/accounts.h"

struct applied_limit {
    const struct limit *limit;

    // Whose limit it is. One of these is NULL.
    const struct qos *qos;
    const struct association *association;

    bool decides; // if not, the job only counts towards it, against other jobs
};

typedef ARRAY(struct applied_limit) applied_limit_list;

// Appends them in the order of precedence. Limits that allow anything are left out.
void limits_that_apply(const struct accounts *accounts, const struct job_accounting *job,
                       applied_limit_list *list);
