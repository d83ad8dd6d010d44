// Changes a line of sbatch's options, and leaves the rest of it as it was written.
//
// Each line that is returned lives in `arena`, and is quoted so that a shell and sbatch_read both
// take the same words from it. An option is known by its long name, without the dashes.
#pragma once

#include "workloads/sbatch/sbatch.h"

// The same options, quoted in that way.
const char *sbatch_quoted(const char *options, struct arena *arena);

// The value that the line gives the option last: empty for a flag, and NULL if it is not given.
const char *sbatch_value_of(const char *options, const char *name, struct arena *arena);

// `names` are joined by '|'.
const char *sbatch_without(const char *options, const char *names, struct arena *arena);

// The option takes the place where it was first given, or else goes at the end.
const char *sbatch_with(const char *options, const char *name, const char *value,
                        struct arena *arena);
const char *sbatch_with_count(const char *options, const char *name, int64_t count,
                              struct arena *arena);

// The limit is rounded up to minutes.
const char *sbatch_with_limit(const char *options, int64_t limit, struct arena *arena);

// Leaves out the options that have no bearing on scheduling, such as --output.
const char *sbatch_for_scheduling(const char *options, struct arena *arena);

// Divides a command line at its first word that is no option. Returns the options before it, and
// sets `script` to that word, or to NULL.
const char *sbatch_before_script(const char *line, const char **script, struct arena *arena);
