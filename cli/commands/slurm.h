// Runs a sweep's shards as a Slurm job array, and waits for them.
#pragma once

#include "cli/commands/studies.h"
#include "sim/study/sweep.h"

// Replaces `sweep`, which was laid out, by the merged shards. They are kept in the work area of
// --out, so that after a failure or an interruption only the unfinished ones are submitted again.
bool slurm_sweep(struct sweep *sweep, struct inquiry *inquiry, struct call *call);
