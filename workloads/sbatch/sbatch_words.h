// Splits sbatch's options into words as a shell would, and pairs each option with its value as
// getopt would. All texts that are returned live in `arena`.
#pragma once

#include "workloads/sbatch/sbatch_options.h"

// One option as it was written. A word that is no option, such as a script's path, is one too.
struct sbatch_item {
    const char *word;
    struct sbatch_match match; // with its value, whether that is in the word or follows it
    bool has_separate_value;
};

typedef ARRAY(struct sbatch_item) sbatch_item_array;

// Appends the words of one line, up to its end or to a comment, without their quotes.
void sbatch_split_line(const char *line, name_array *words, struct arena *arena);

// The start of the line after this one, or the end of the text.
const char *sbatch_next_line(const char *line);

// The options may span several lines. The caller frees the array.
sbatch_item_array sbatch_items_of(const char *options, struct arena *arena);
