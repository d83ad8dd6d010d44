// Runs the same jobs on the same cluster without `sharing`, to show what sharing saves.
#pragma once

#include "sim/engine/engine.h"

// The caller frees the schedule, even after a failure.
bool unshared_run(const struct sim_config *shared, struct schedule *schedule, struct error *error);
