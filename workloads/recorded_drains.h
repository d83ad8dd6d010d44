// Finds out from a history when its nodes began to drain.
//
// Slurm records that a node is drained only once its last job has ended. Before that, for a time
// that no record gives, it took no new job. It is taken to have drained from just after the last
// job started on it, which on a busy cluster is close to the truth.
#pragma once

#include "workloads/mix.h"

// Moves back the beginning of each event of draining that begins as its node's last job ends. The
// history's `start` must be the date of the events' time 0.
bool recorded_drains_extend(const struct mix *history, struct file_cache *file_cache,
                            struct node_event *events, size_t event_count, struct error *error);
