// The table of sbatch's options, and how a word of a command line is looked up in it.
#pragma once

#include "workloads/sbatch/sbatch_values.h"

// A row of the table. An option with neither `read` nor `is_unmodelled` has no bearing on
// scheduling, and is accepted in silence.
struct sbatch_option {
    const char *name; // without its two dashes
    char letter;      // of the short form; 0 if there is none

    bool is_flag;             // it needs no value, and never takes the next word as one
    bool is_unmodelled;       // it bears on scheduling, but Headroom only warns about it
    bool is_left_out_of_text; // it is not copied into the job's `text`

    sbatch_value_reader *read;
    size_t member; // the offset in struct sbatch that a general reader writes to
};

// What one word of a command line turned out to be.
struct sbatch_match {
    const struct sbatch_option *option; // NULL if the word names none, or is ambiguous
    const char *value;                  // points into the word, as in -N2 or --nodes=2; or NULL
    bool is_ambiguous;                  // the word is an abbreviation of several options
};

// Looks a word up. As with getopt, a long name may be abbreviated while it stays unique.
struct sbatch_match sbatch_option_match(const char *word);

// Applies an option to the context's job. `value` is NULL if none was given.
void sbatch_option_apply(const struct sbatch_option *option, const char *value,
                         const struct sbatch_context *context);

// The name of the option that an unknown word is probably a misspelling of. It is NULL if there is
// none, or if that option has no bearing on scheduling anyway.
const char *sbatch_option_suggest(const char *word, struct arena *arena);
