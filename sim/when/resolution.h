// Bounds the work of playing a long queue at a large site.
//
// Nearly all of it is in Slurm's backfill, which plans hundreds of jobs anew after each end of a
// job. A start that is days away need not be known to the half minute, though. So backfill and the
// ranking of users run less often as the clock moves on: their periods are doubled for as long as
// they stay within a fixed fraction of the time since the snapshot. The number of backfill passes
// then grows only with the logarithm of that time. The main scheduler runs as usual.
#pragma once

#include "sim/engine/engine.h"

struct resolution {
    const struct slurm_tuning *tuning;
    int64_t divisor; // a period may be one part in so many of the time; 0 if the run is exact
};

// The run is exact unless that would take too long.
struct resolution resolution_for(const struct sim_config *config);

// As engine_play_next.
bool resolution_play_next(struct resolution resolution, struct engine *engine, int64_t last);
