// Sorts the jobs that have the field `peers` into the groups that work together. In the order of
// the workload, each COUNT jobs of one stream and one NAME%COUNT are a group. The last may be
// smaller.
#pragma once

#include "workloads/model/workload.h"

struct peer_groups {
    uint32_t *of_job;      // NO_INDEX for a job that is in none; NULL if no job has peers
    ARRAY(uint32_t) sizes; // by group
};

bool workload_has_peers(const struct workload *workload);

struct peer_groups peer_groups_find(const struct workload *workload);
void peer_groups_free(struct peer_groups *groups);
