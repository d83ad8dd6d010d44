// Reads the value of --slurm: options for sbatch, among which --array sets the number of shards.
#pragma once

#include "cli/options.h"

struct job_array_options {
    word_array for_sbatch; // every word but --array, to be passed on as it is
    size_t shard_count;
    const char *throttle; // the limit on tasks that run at once, as in "%4"; or empty
};

// The words live in `arena`. The caller frees `for_sbatch`, even after a failure.
bool job_array_options_parse(struct job_array_options *options, const char *text,
                             struct arena *arena, struct error *error);
