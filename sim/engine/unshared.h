// The run without `sharing`, against which a run with it says what it saves.
#pragma once

#include "sim/engine/engine.h"

// The caller frees the schedule, even after a failure.
bool unshared_run(const struct sim_config *shared, struct schedule *schedule, struct error *error);
