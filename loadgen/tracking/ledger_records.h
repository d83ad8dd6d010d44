// What the ledger's own files share. ledger.c has the jobs and their submits, ledger_records.c what
// is learnt of one record, and ledger_lists.c what a whole list or a watch shows.
#pragma once

#include "loadgen/tracking/ledger.h"

// It must follow any change to a job's record, its observed state, or whether it is closed or lost.
void ledger_update_awaiting(struct ledger *ledger, struct tracked_job *job);

// Returns the job's record with the id that `key` holds, and adds it if it is new. It changes the
// key.
uint32_t ledger_find_or_add_record(struct ledger *ledger, size_t job_index, byte_array *key);

// The head has answered the job's submit with this id.
void ledger_note_acknowledged(struct ledger *ledger, size_t job_index, struct span id, int64_t now);

// Applies what a list, a watch or a status call says of a record.
void ledger_note_seen(struct ledger *ledger, uint32_t index, const struct job_status *said,
                      struct call_times call);

void ledger_note_gone(struct ledger *ledger, uint32_t index, int64_t now);
