// Turns the sizes that sbatch was given into tasks, as Slurm 22.05 was seen to.
#pragma once

#include "workloads/model/slurm_config.h"
#include "workloads/sbatch/sbatch.h"

// All but where the job may run. `node_gpus` is the most on any node there. It returns why Slurm
// would refuse the job, or NULL. A part of a GPU comes out as one whole.
const char *sbatch_size(struct sbatch job, const struct job_defaults *defaults, int64_t node_gpus,
                        struct request *request, struct layout *layout);
