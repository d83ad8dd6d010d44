// How well a replay agrees with the waits that its trace recorded: in all, for GPU jobs and CPU
// jobs, by partition, and week by week.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"
#include "sim/results/recorded_room.h"

// Returns a new `recorded`, as docs/reference/output.md describes it. `figures` are those of the
// replay, and must have a `recorded` with some jobs.
json_t *recorded_agreement_of(const struct replication *replay, const json_t *figures,
                              struct recorded_room room);

// Adds the figures of the agreement, all as 0, for a run that has yet to be simulated.
void recorded_agreement_outline(json_t *recorded, const struct replication *run);

// Whether this `recorded`, or a group within it, has the agreement `poor`. It may be NULL.
bool recorded_agreement_is_poor(const json_t *recorded);
