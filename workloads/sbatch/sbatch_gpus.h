// Changes how a line of sbatch's options asks for GPUs. The lines are as in sbatch_edit.h.
#pragma once

#include "workloads/sbatch/sbatch.h"

// One option that counts GPUs. For --gres, that is the item of its list that names them.
struct sbatch_gpus {
    const char *option;
    const char *type; // NULL for any
    int64_t count;    // 0 if the line does not ask for GPUs by this option
};

struct sbatch_gpus sbatch_gpus_of(const char *options, const char *option, struct arena *arena);

// With a count of 0, the GPUs are left out of the option.
const char *sbatch_with_gpus(const char *options, struct sbatch_gpus gpus, struct arena *arena);

// Gives this type, or with NULL none, to every option that counts GPUs. Returns NULL if no option
// does, or if they are in --tres-per-task.
const char *sbatch_with_gpu_type(const char *options, const char *type, struct arena *arena);

// Asks for the same GPUs as a total, which Slurm may spread over any nodes. The CPUs and the memory
// that the line names are divided among the GPUs. `request` is what the line asks for. Returns NULL
// if there is nothing to spread.
const char *sbatch_with_gpus_anywhere(const char *options, const struct request *request,
                                      struct arena *arena);
