// What sharing GPUs gains and costs. Each job is compared with itself in a second schedule of the
// same jobs, on the same cluster without `sharing`.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// Adds `sharing`, over the jobs from number `first` on.
void sharing_effect_add(json_t *figures, const struct replication *run, size_t first);
