// Turns the sizes that sbatch was given into a request of identical tasks, and its layout on nodes.
#pragma once

#include "workloads/model/slurm_config.h"
#include "workloads/sbatch/sbatch.h"

// Sets the sizes in `request` and `layout` for a job in a partition with these defaults. It says
// nothing of where the job may run. The caller passes a request of one task and no other sizes.
// `node_gpus` is the most GPUs that any node of the partition has. A GPU fraction comes out as one
// whole GPU, for the caller to scale. Returns why Slurm would refuse the job, or NULL.
const char *sbatch_size(struct sbatch job, const struct job_defaults *defaults, int64_t node_gpus,
                        struct request *request, struct layout *layout);
