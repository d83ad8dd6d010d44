// `sweep --slurm`: runs the shards of a sweep as the tasks of a Slurm job array, and waits for
// them.
#pragma once

#include "cli/commands/study_command.h"

// Replaces `sweep`, which has been laid out, by the merged shards. The shards are kept in the work
// area of --out, so after a failure or an interruption only the unfinished ones are submitted
// again.
bool job_array_run_sweep(struct sweep *sweep, struct study_command *command, struct call *call);
