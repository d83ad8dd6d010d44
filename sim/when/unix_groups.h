// Whether a new job's user may use a partition that has AllowGroups. Slurm does not say who is in
// which Unix group, so that is known only for whoever is logged in, or from where a user has jobs.
#pragma once

#include "sim/when/new_job.h"

// `asked` has the partitions that the job asks for, joined by '|'. The user is taken to be allowed
// in those. False if nothing shows that the user is allowed in `partition`.
bool unix_groups_allow(const struct new_job *job, const char *asked,
                       const struct partition *partition);
