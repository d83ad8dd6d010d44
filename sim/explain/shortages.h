// Says where more GPUs would have helped: in which pool, and within it in which partition and of
// which kind of device.
//
// A shortage is the GPUs that jobs asked for, times how long they waited with too few free. The
// engine measures it for each shape of job. It counts here for every pool that could run the shape.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// Adds `shortages` to the run's figures. The replication must have run with `explains`.
void shortages_add(json_t *figures, const struct replication *run);
