// Joins a history from slices, which are fetched from the newest to the oldest. So what there is
// when one fails is still a whole period.
#pragma once

#include "sim/capture/records.h"

// A zeroed one has had no slice yet.
struct history_joiner {
    size_t row_count;   // of the slices so far
    struct intern seen; // each run in them, by its job's id, submit and start
    bool has_slice;
};

// Call it when a slice's rows have been added to the history. sacct gives a job in every slice in
// which it waited or ran, so this drops the rows that a newer slice has had. `end` is the slice's,
// as sacct writes dates.
void history_join_slice(struct history_joiner *joiner, struct records *history, const char *end);

// Puts the rows in the order of their submits, whatever the slices were, and frees the joiner.
void history_finish(struct history_joiner *joiner, struct records *history);
