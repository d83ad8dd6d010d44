// scontrol does not quote users' text, so a job's name can imitate the whole record of another job.
// squeue's list of ids has no such text.
#pragma once

#include "base/util/warnings.h"
#include "sim/capture/records.h"

// Drops each job whose id is not among `ids`, or is that of an earlier one. The ids must have been
// asked for after the jobs: one that Slurm has forgotten meanwhile had ended.
void false_jobs_drop(struct records *jobs, const struct records *ids, struct warnings *warnings);
