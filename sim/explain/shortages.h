// Where more GPUs would have helped: by pool, and within a pool by partition and by kind of device.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// Adds `shortages`. The run must have been one that explains.
void shortages_add(json_t *figures, const struct replication *run);
