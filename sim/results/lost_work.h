// The work that a cluster does not do: jobs that it rejects, that fail on it, or that it slows into
// their limits. Such jobs leave early or never wait, so losing them flatters every other figure.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// Adds `lost_work`, of the jobs from number `first` on. Where `until` stopped the clock, those
// that were bound to be lost count too.
void lost_work_add(json_t *figures, const struct replication *run, size_t first);
