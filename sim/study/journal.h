// The figures of finished runs, a line each, written down as they come so that an interrupted
// study can go on from them. A run is known by a key made of everything that decides it, so
// whatever a later study has in common with an earlier one is used, and nothing else.
// A zeroed journal keeps nothing. Threads may share one.
#pragma once

#include <stdio.h>

#include "base/util/error.h"
#include "base/util/intern.h"

struct journal {
    const char *path;
    FILE *file;
    struct intern keys;
    ARRAY(char *) figures; // by key
    _Atomic size_t used;   // runs that were found
};

// Borrows `path`. The caller closes the journal, even after a failure.
bool journal_open(struct journal *journal, const char *path, struct error *error);
void journal_close(struct journal *journal);

// A copy of what was there when the journal was opened, which the caller frees; or NULL.
char *journal_find(struct journal *journal, uint64_t key);
bool journal_add(struct journal *journal, uint64_t key, const char *figures, struct error *error);
