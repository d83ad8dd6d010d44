// A run's journal has the tags of its jobs. Each is on disk before its job is sent, so that the
// jobs can be found and removed after a crash.
//
// The journal is the file RUN.jobs in $XDG_STATE_HOME/headroom, or else in ~/.local/state/headroom.
// It has one line of JSON that names the target, and then a tag on each line. It is locked while
// its run lives, and is deleted once the run's jobs are gone.
#pragma once

#include <stdio.h>

#include "loadgen/tracking/ledger.h"

struct run_journal {
    struct phrase run;
    char *path;
    FILE *file;       // NULL if there is no journal
    size_t tag_count; // how many it holds
};

// Returns a random name that no other run has.
struct phrase run_name_generate(void);

// Whether run_name_generate could have returned the name.
bool run_name_is_valid(const char *name);

// Even if one of these two fails, the journal must be closed. Reopening takes over the journal of
// an earlier run. It is no error if that has none, and `file` is then NULL.
bool run_journal_create(struct run_journal *journal, const char *run, const struct target *target,
                        struct error *error);
bool run_journal_reopen(struct run_journal *journal, const char *run, const struct target *target,
                        struct error *error);

// Appends the tags of the jobs that have been added to the ledger, and waits for the disk.
bool run_journal_extend(struct run_journal *journal, const struct ledger *ledger,
                        struct error *error);

// Deletes the file, if there is one. The journal must still be closed.
void run_journal_delete(const struct run_journal *journal);

// Leaves the journal zeroed. Closing a zeroed one does nothing.
void run_journal_close(struct run_journal *journal);

// The runs whose journals are still on this machine.
struct leftover_runs {
    ARRAY(struct phrase) names; // those that went to the target and have ended
    size_t others;              // how many went elsewhere, or are still running
};

// The caller frees `names`.
struct leftover_runs run_journal_find_leftovers(const struct target *target);
