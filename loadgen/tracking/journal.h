// The marks of a run, on disk before any job is sent, so that its jobs can be found after a crash.
// A journal is RUN.jobs in $XDG_STATE_HOME/headroom, or else in ~/.local/state/headroom: a line of
// JSON, then a mark to a line. It is locked while its run lives, and goes when its jobs have.
#pragma once

#include "loadgen/tracking/ledger.h"

struct run_journal {
    struct phrase run;
    char *path;
    FILE *file;
    size_t marks; // written so far
};

typedef ARRAY(struct phrase) run_array;

// A name that no other run has.
struct phrase run_name_new(void);
bool run_name_is_sound(const char *name);

bool run_journal_create(struct run_journal *journal, const char *run, const struct target *target,
                        struct error *error);

// Adds the marks of the bookings that it lacks, and waits for the disk.
bool run_journal_extend(struct run_journal *journal, const struct ledger *ledger,
                        struct error *error);

// Takes over the journal of an earlier run. Having none is no error: it then has no file.
bool run_journal_reopen(struct run_journal *journal, const char *run, const struct target *target,
                        struct error *error);

void run_journal_close(struct run_journal *journal, bool removes);

// The runs against this target that are over, and may have left jobs; `others` counts the remaining
// journals. The caller frees the array.
run_array run_journals_left(const struct target *target, size_t *others);
