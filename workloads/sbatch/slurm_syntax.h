// Slurm's ways of writing times, sizes, lists of hosts and generic resources. They are the same in
// sbatch's options, in slurm.conf and in sacct's output. Each reader returns false for a text that
// Slurm would not take.
#pragma once

#include "base/util/arena.h"
#include "base/util/array.h"
#include "base/util/error.h"

// Reads M, M:S, H:M:S, D-, D-H, D-H:M or D-H:M:S. UNLIMITED, INFINITE and -1 give NEVER.
bool slurm_duration(const char *text, int64_t *duration);

// Reads a time limit: a duration that is rounded up to minutes, and where 0 also gives NEVER.
bool slurm_limit(const char *text, int64_t *limit);

// Reads a whole number up to COUNT_MAX. A K after it multiplies it by 1024.
bool slurm_count(const char *text, int64_t *count);

// Reads a number of MiB, or a number with the unit K, M, G, T or P. Sets `end` to what follows.
bool slurm_memory(const char *text, const char **end, int64_t *bytes);

typedef ARRAY(const char *) name_array;

// Appends the names of a list such as g[08-10,15],r[1-2]n[1-2]. They live in `arena`.
// After an error, nothing has been appended.
bool hostlist_expand(const char *list, name_array *names, struct arena *arena, struct error *error);

// A generic resource, written as name[:type][:count] or name[:type]=count.
struct gres {
    const char *name;
    const char *type; // NULL if none is given
    int64_t count;    // 1 if none is given
};

// Reads the item of a list at `cursor`, and moves `cursor` past the item's comma. The item's texts
// live in `arena`.
bool gres_next(const char **cursor, struct gres *gres, struct arena *arena);
