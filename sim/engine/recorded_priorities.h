// Adds the offsets of priority_offsets.h to the `priority` of a run's jobs. They are always found
// under the site's own rules, so that a change to those still changes the order.
#pragma once

#include "sim/engine/replication.h"

// It does nothing unless the run starts from a snapshot of a Slurm queue.
void recorded_priorities_apply(struct replication *run, const struct scenario *scenario,
                               struct file_cache *files);
