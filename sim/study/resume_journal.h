// The journal from which an interrupted study resumes. It gets the figures of each run as soon as
// the run has finished.
//
// A run's key is a hash of everything that decides its result. So a later study reuses whatever it
// has in common with an earlier one, and nothing else.
//
// A zeroed journal keeps nothing. Threads may share one, because only opening it changes the table.
#pragma once

#include <stdio.h>

#include "base/util/error.h"
#include "base/util/intern.h"

struct resume_journal {
    const char *path;
    FILE *file;
    struct intern keys;    // of the runs that the file had when it was opened
    ARRAY(char *) figures; // by the number of the key
    _Atomic size_t used;   // how many look-ups have found their run
};

// Reads the file, or creates it. Borrows `path`. The caller closes the journal, even after a
// failure.
bool resume_journal_open(struct resume_journal *journal, const char *path, struct error *error);

// Leaves the journal zeroed.
void resume_journal_close(struct resume_journal *journal);

// A copy of the run's figures, which the caller frees; NULL unless the file had them when it was
// opened.
char *resume_journal_find(struct resume_journal *journal, uint64_t key);

// Appends a run to the file, and flushes it. The figures must be on one line.
bool resume_journal_add(struct resume_journal *journal, uint64_t key, const char *figures,
                        struct error *error);
