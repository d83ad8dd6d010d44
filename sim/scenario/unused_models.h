// Warns of GPU models that a scenario names, in a pool's `accepts` or a job's `speed`, and that
// nothing has. A typo there would silently leave new nodes idle, or at the wrong speed.
#pragma once

#include "sim/scenario/scenario.h"

void unused_models_warn(const struct scenario *scenario, struct warnings *warnings);
