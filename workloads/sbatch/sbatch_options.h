// The table of sbatch's options, for sbatch.c.
#pragma once

#include "workloads/sbatch/sbatch.h"

struct sbatch_option {
    const char *name;
    char letter;
    bool takes_value;
    // False for a value that Slurm would not take. NULL where the option has no bearing.
    bool (*read)(struct sbatch *job, void *field, const char *value, struct arena *arena);
    size_t field; // its offset
};

// NULL for a word that names none. `value` is set if the word has one attached.
const struct sbatch_option *sbatch_option_of(const char *word, const char **value,
                                             bool *is_ambiguous);

void sbatch_option_apply(const struct sbatch_option *option, const char *value, struct sbatch *job,
                         struct arena *arena, struct warnings *warnings);

// The name of the option for which an unknown word is a slip, if that bears on scheduling; or NULL.
const char *sbatch_option_meant(const char *word, struct arena *arena);

// After the last option: applies those whose meaning depends on others.
void sbatch_options_settle(struct sbatch *job, struct arena *arena, struct warnings *warnings);
