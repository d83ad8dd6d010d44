// Slurm's ways of writing times, sizes and lists of hosts.
#pragma once

#include "base/util/arena.h"
#include "base/util/array.h"
#include "base/util/error.h"

// M, M:S, H:M:S, D-, D-H, D-H:M or D-H:M:S. NEVER for UNLIMITED and its like.
bool slurm_duration(const char *text, int64_t *duration);

// The same, but 0 is no limit too, and it is rounded up to minutes.
bool slurm_limit(const char *text, int64_t *limit);

// A whole number, up to a billion, with K for 1024 of them.
bool slurm_count(const char *text, int64_t *count);

// A number of MiB, or of K, M, G or T. `end` is set to what follows.
bool slurm_memory(const char *text, const char **end, int64_t *bytes);

typedef ARRAY(const char *) name_array;

// Adds the names of a list such as g[08-10,15],r[1-2]n[1-2]. They live in `arena`.
bool hostlist_expand(const char *list, name_array *names, struct arena *arena, struct error *error);

// name[:type][:count] or name[:type]=count, as one item of a list of generic resources.
struct gres {
    const char *name, *type; // the second may be NULL
    int64_t count;
};

// Reads the item at `cursor`, and moves that past its comma. The texts live in `arena`.
bool gres_next(const char **cursor, struct gres *gres, struct arena *arena);
