// When a head that is slow to record the ends of jobs has recorded them. docs/stress/stress.md
// gives the rule. A job's resources are free from its end, so this changes nothing in the schedule.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// Adds `completion`, if the head has `completions`.
void completions_add(json_t *figures, const struct replication *run);
