// Talks to the Slurm controller through its command-line clients: sbatch, squeue and scancel.
#pragma once

#include "base/util/arena.h"
#include "base/util/error.h"

// Submits a job. `words` is the whole command line, ending with NULL; it starts with "sbatch" and
// must include --parsable. Returns the job's id, which lives in `arena`, or NULL with an error.
const char *slurm_client_submit(const char *const *words, struct arena *arena, struct error *error);

enum queue_presence {
    QUEUE_HAS_JOB,   // it is pending or running
    QUEUE_LACKS_JOB, // it has ended
    QUEUE_NO_ANSWER, // squeue failed
};

enum queue_presence slurm_client_find(const char *job_id);

// Returns whether scancel succeeded.
bool slurm_client_cancel(const char *job_id);
